cmake_minimum_required(VERSION 3.22)
project(dispatch VERSION 0.1.0 LANGUAGES C CXX)

option(DISPATCH_CUDA "Build the GPU path if a CUDA compiler is found" ON)
option(DISPATCH_NATIVE "Use every instruction of this machine's processor" ON)
option(DISPATCH_VECTORISE "Run the CPU sweeps on SIMD packs" ON)
option(DISPATCH_UNITY "Compile each folder as one unit: faster from scratch, slower after an edit" ON)
option(DISPATCH_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

include(cmake/dependencies.cmake)
include(cmake/compilers.cmake)

dispatch_library(patches OpenMP::OpenMP_CXX MPI::MPI_CXX fmt::fmt)
dispatch_library(physics dispatch_patches Threads::Threads)
dispatch_library(scheduler dispatch_patches)
dispatch_library(io dispatch_physics dispatch_scheduler HDF5::HDF5 yaml-cpp::yaml-cpp
                 nlohmann_json::nlohmann_json PNG::PNG ZLIB::ZLIB Threads::Threads)
dispatch_library(src dispatch_io CLI11::CLI11 dispatch::fftw)
# It holds only the flux correction of the rarer schemes, which is seldom at work.
set_source_files_properties(physics/gas/integrators.cpp PROPERTIES
                            COMPILE_DEFINITIONS DISPATCH_SELDOM_RUN)
include(cmake/sweeps.cmake)
include(cmake/kernel_headers.cmake)
include(cmake/bench_inputs.cmake)

add_executable(dispatch src/main.cpp)
target_link_libraries(dispatch PRIVATE dispatch_src)

include(cmake/install.cmake)

if(DISPATCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
