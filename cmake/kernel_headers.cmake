# NVRTC compiles the project's own kernels at run time, so the program carries their headers.
# As a script, this file writes them into OUTPUT.

if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(path IN LISTS HEADERS)
    file(READ ${path} text)
    string(APPEND entries "{\"${path}\", R\"file(${text})file\"},\n")
  endforeach()
  file(WRITE ${OUTPUT} "#include \"physics/jit/nvrtc.hpp\"

std::span<const dispatch::SourceFile> dispatch::kernel_headers() {
  static constexpr SourceFile kFiles[] = {${entries}};
  return kFiles;
}
")
  return()
endif()

# Older runtimes cannot load code without the driver's own library.
if(NOT DISPATCH_HAS_CUDA OR NOT CUDA_nvrtc_LIBRARY OR CUDAToolkit_VERSION VERSION_LESS 12.8)
  return()
endif()

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     patches/*.hpp physics/*.hpp physics/*.cuh)
set(generated ${PROJECT_BINARY_DIR}/kernel_headers.cpp)
add_custom_command(OUTPUT ${generated} DEPENDS ${headers} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND ${CMAKE_COMMAND} "-DHEADERS=${headers}" -DOUTPUT=${generated} -P ${CMAKE_CURRENT_LIST_FILE}
  VERBATIM)
target_sources(dispatch_physics PRIVATE ${generated})
target_compile_definitions(dispatch_physics PRIVATE
  DISPATCH_NVRTC_LIBRARY="${CUDA_nvrtc_LIBRARY}.${CUDAToolkit_VERSION_MAJOR}")
target_link_libraries(dispatch_physics PRIVATE ${CMAKE_DL_LIBS})
