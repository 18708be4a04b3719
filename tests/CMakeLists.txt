find_package(GTest REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(dispatch_tests ${unit_sources})
compile_by_folder(dispatch_tests ${unit_sources})
target_link_libraries(dispatch_tests PRIVATE dispatch_src GTest::gtest_main)
target_compile_definitions(dispatch_tests PRIVATE DISPATCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(dispatch_tests PRIVATE -O1)
add_test(NAME unit COMMAND dispatch_tests)

# The program again, with one more line in its list of packages.
file(READ ${PROJECT_SOURCE_DIR}/physics/packages.cpp packages)
string(REPLACE "//\n};" "//\n    &kind_of<struct DragSettings>,\n};" packages "${packages}")
file(GENERATE OUTPUT packages_with_drag.cpp CONTENT "${packages}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../physics/packages.cpp)
add_executable(dispatch_with_drag ../src/main.cpp ../examples/drag/drag.cu
               ${CMAKE_CURRENT_BINARY_DIR}/packages_with_drag.cpp)
if(NOT DISPATCH_HAS_CUDA)
  set_source_files_properties(../examples/drag/drag.cu PROPERTIES LANGUAGE CXX)
endif()
target_link_libraries(dispatch_with_drag PRIVATE dispatch_src)

# tools/test makes .venv before it configures.
set(python ${PROJECT_SOURCE_DIR}/.venv/bin/python)
if(NOT EXISTS ${python})
  set(python python3)
endif()
add_test(NAME tools COMMAND ${python} -m pytest tests/tools WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME system COMMAND ${python} -m pytest tests/system --numprocesses=auto --maxprocesses=8
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(system PROPERTIES ENVIRONMENT DISPATCH_PROGRAM=$<TARGET_FILE:dispatch>)
