find_package(GTest REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(dispatch_tests ${unit_sources})
target_link_libraries(dispatch_tests PRIVATE dispatch_src GTest::gtest_main)
target_compile_definitions(dispatch_tests PRIVATE DISPATCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(dispatch_tests PRIVATE -O1)
add_test(NAME unit COMMAND dispatch_tests)
