# Compiler flags, the optional CUDA compiler, and the rule that makes a library of a folder.

set(DISPATCH_HAS_CUDA OFF)
if(DISPATCH_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(DISPATCH_HAS_CUDA ON)
  else()
    message(STATUS "No CUDA compiler found: building for the CPU only")
  endif()
endif()

if(DISPATCH_HAS_CUDA)
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for this machine's card, and sm_75 PTX that the driver compiles for any other.
    execute_process(COMMAND nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE card ERROR_QUIET)
    set(architectures 75-virtual)
    if(card MATCHES "^(7\\.5|([89]|[1-9][0-9])\\.[0-9])")
      string(REPLACE "." "" card ${CMAKE_MATCH_1})
      list(APPEND architectures ${card}-real)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures")
    if(architectures STREQUAL 75-virtual)
      # Hopper's machine code costs little if it is made from that same PTX.
      set(DISPATCH_HOPPER_FLAG --generate-code=arch=compute_75,code=sm_90 CACHE INTERNAL "")
    endif()
  endif()
  if(CMAKE_CUDA_ARCHITECTURES STREQUAL 75-virtual)
    set(hopper_from_ptx ${DISPATCH_HOPPER_FLAG})
  endif()
  enable_language(CUDA)
  string(REPLACE "-O3" "-O2" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")  # For the host.
  find_package(CUDAToolkit REQUIRED)
  # CMake before 3.25.2 does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION "-std=c++20")
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION "-std=c++20")
  set(CMAKE_CUDA_STANDARD 20)
endif()

# Contraction would break the exact symmetry between axes, and fast math would hide NaN.
set(host_flags -Wall -Wextra -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(DISPATCH_NATIVE)
  list(APPEND host_flags -march=native)
endif()
if(NOT DISPATCH_VECTORISE)
  list(APPEND host_flags -fno-tree-vectorize)
endif()
string(REPLACE ";" "," nvcc_host_flags "${host_flags};-Wno-unknown-pragmas")

add_library(dispatch_options INTERFACE)
target_include_directories(dispatch_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(dispatch_options INTERFACE
  DISPATCH_VERSION="${PROJECT_VERSION}"
  DISPATCH_CUDA=$<BOOL:${DISPATCH_HAS_CUDA}>
  DISPATCH_VECTORISE=$<BOOL:${DISPATCH_VECTORISE}>)
target_compile_options(dispatch_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${host_flags}>"
  "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-pass-failed>"  # Not every `omp simd` loop can be one.
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--ftz=true;${hopper_from_ptx}>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--diag-suppress=1675>"  # It hands `GCC unroll` on, but warns of it.
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${nvcc_host_flags}>")
if(DISPATCH_HAS_CUDA)
  # The static runtime loads the driver on demand, so the program starts where there is none.
  target_link_libraries(dispatch_options INTERFACE CUDA::cudart_static)
endif()

# Most of a small file's compile time goes into the libraries' headers, so each folder is one unit.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${DISPATCH_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    string(REGEX REPLACE "/[^/]*$" "" path ${path})
    string(REPLACE "/" "_" group ${path})
    # These stay apart, so that a build can make other copies of them.
    if(NOT source MATCHES "(_sweeps|physics/packages|gas/integrators)\\.cpp$")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# Likewise for .cu files, each of which would also compile the interpreter of formulas anew. CMake
# joins those only from version 3.31 on. Those of a set of equations are large enough alone.
function(join_kernels folder list)
  set(apart ${${list}})
  list(FILTER apart INCLUDE REGEX "/physics/(gas|heat)/")
  set(joined ${${list}})
  list(FILTER joined EXCLUDE REGEX "/physics/(gas|heat)/")
  if(NOT DISPATCH_UNITY OR NOT joined)
    return()
  endif()
  list(TRANSFORM joined REPLACE "(.+)" "#include \"\\1\"\n")
  string(JOIN "" text ${joined})
  set(unit ${PROJECT_BINARY_DIR}/${folder}_kernels.cu)
  file(CONFIGURE OUTPUT ${unit} CONTENT "${text}")
  set(${list} ${unit} ${apart} PARENT_SCOPE)
endfunction()

# A .cu file holds loops that run on either processor; without CUDA it is compiled as C++.
function(dispatch_library folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS ${folder}/*.cu)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  join_kernels(${folder} kernels)
  if(NOT DISPATCH_HAS_CUDA)
    set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
  endif()
  add_library(dispatch_${folder} STATIC ${kernels} ${sources})
  compile_by_folder(dispatch_${folder} ${sources})
  target_link_libraries(dispatch_${folder} PUBLIC dispatch_options ${ARGN})
endfunction()
