cmake_minimum_required(VERSION 3.22)
project(dispatch VERSION 0.1.0 LANGUAGES C CXX)

option(DISPATCH_CUDA "Build the GPU path if a CUDA compiler is found" ON)
option(DISPATCH_NATIVE "Use every instruction of this machine's processor" ON)
option(DISPATCH_VECTORISE "Run the CPU sweeps on SIMD packs" ON)
option(DISPATCH_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(yaml-cpp REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)

include(cmake/compilers.cmake)

dispatch_library(patches OpenMP::OpenMP_CXX MPI::MPI_CXX fmt::fmt)
dispatch_library(physics dispatch_patches)
dispatch_library(scheduler dispatch_patches)
dispatch_library(io dispatch_physics dispatch_scheduler HDF5::HDF5 yaml-cpp
                 nlohmann_json::nlohmann_json PNG::PNG Threads::Threads)
dispatch_library(src dispatch_io CLI11::CLI11)

add_executable(dispatch src/main.cpp)
target_link_libraries(dispatch PRIVATE dispatch_src)

if(DISPATCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
