# What other projects use, whether they fetch dispatch or find it installed; and the CPack package.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(internal_headers ${CMAKE_INSTALL_INCLUDEDIR}/dispatch/internal)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/dispatch)

set_target_properties(dispatch_options PROPERTIES INTERFACE_INCLUDE_DIRECTORIES
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>;$<INSTALL_INTERFACE:${internal_headers}>")

add_library(dispatch_framework INTERFACE)
add_library(dispatch::dispatch_framework ALIAS dispatch_framework)
target_include_directories(dispatch_framework INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(dispatch_framework INTERFACE dispatch_src)

configure_file(cmake/install_program.cmake.in dispatch-program.cmake @ONLY)
include(${PROJECT_BINARY_DIR}/dispatch-program.cmake)
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set_target_properties(dispatch PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS dispatch)
install(DIRECTORY inputs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/dispatch)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

# An outside project compiles the kernels for its own equations, so it needs their headers.
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY patches physics DESTINATION ${internal_headers} FILES_MATCHING PATTERN *.hpp)
install(FILES src/program.hpp DESTINATION ${internal_headers}/src)
install(TARGETS dispatch_framework dispatch_options dispatch_patches dispatch_physics
                dispatch_scheduler dispatch_io dispatch_src EXPORT dispatch-targets)
install(EXPORT dispatch-targets NAMESPACE dispatch:: DESTINATION ${package_folder})
configure_file(cmake/install_config.cmake.in package/dispatch-config.cmake @ONLY)
write_basic_package_version_file(package/dispatch-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_folder})
install(FILES cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/dispatch-program.cmake
        DESTINATION ${package_folder})

# The name says where the package runs: `native` needs a processor like the one that built it.
set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
if(DISPATCH_NATIVE)
  string(APPEND CPACK_SYSTEM_NAME -native)
endif()
if(DISPATCH_HAS_CUDA)
  string(APPEND CPACK_SYSTEM_NAME -cuda)
endif()
set(CPACK_GENERATOR TGZ)
include(CPack)
