# The libraries that dispatch links to. The installed package finds them with this file too.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.1 REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
find_package(yaml-cpp 0.7 REQUIRED)
find_package(fmt 8.1 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)

# Before 0.8, its target has no namespace.
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp INTERFACE IMPORTED)
  target_link_libraries(yaml-cpp::yaml-cpp INTERFACE yaml-cpp)
endif()

# Distributions ship FFTW without a CMake package.
find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED)
find_library(FFTW_LIBRARY fftw3 REQUIRED)
find_library(FFTW_OMP_LIBRARY fftw3_omp REQUIRED)
if(NOT TARGET dispatch::fftw)
  add_library(dispatch::fftw INTERFACE IMPORTED)
  target_include_directories(dispatch::fftw INTERFACE ${FFTW_INCLUDE_DIR})
  target_link_libraries(dispatch::fftw INTERFACE ${FFTW_OMP_LIBRARY} ${FFTW_LIBRARY})
endif()
