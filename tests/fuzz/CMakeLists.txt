# A project of its own, which compiles the readers and no solver. tools/fuzz builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(dispatch_fuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/dependencies.cmake)

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -O1 -gline-tables-only)
add_compile_definitions(DISPATCH_CUDA=0 _GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})
include_directories(${root})

file(GLOB sources CONFIGURE_DEPENDS ${root}/io/problem/*.cpp ${root}/physics/formula/*.cpp
     ${root}/physics/input/*.cpp ${root}/physics/*/keys.cpp)
foreach(name io/problem io/checkpoint/format io/checkpoint/reader io/files/file io/history io/units
             patches/mesh/curve patches/mesh/first_mesh patches/mesh/mesh patches/mesh/tree
             patches/mesh/tree_check patches/platform/poll patches/platform/ranks physics/models
             physics/packages physics/gas/models physics/driving/random_force
             patches/mesh/partition patches/platform/messages physics/sources/event_list
             scheduler/step_choice patches/grids/ladder io/files/hdf5 io/initial/file_kind
             io/initial/snapshot_grid io/initial/face_field io/initial/brick io/initial/arrays
             io/initial/initial_file io/initial/checkpoint_grid physics/sources/stiffness)
  list(APPEND sources ${root}/${name}.cpp)
endforeach()
# Clang and the GCC that built fmt give one of its templates different names.
set_source_files_properties(${root}/io/history.cpp PROPERTIES COMPILE_DEFINITIONS FMT_HEADER_ONLY)
add_library(readers STATIC ${sources} no_solvers.cpp)
target_link_libraries(readers PUBLIC MPI::MPI_CXX fmt::fmt yaml-cpp::yaml-cpp ZLIB::ZLIB HDF5::HDF5)

foreach(target problem formula table events checkpoint snapshot)
  add_executable(${target} ${target}.cpp)
  target_link_libraries(${target} PRIVATE readers)
endforeach()
