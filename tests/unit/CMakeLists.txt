find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(kerntime_unit_tests ${sources})
target_include_directories(kerntime_unit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kerntime_unit_tests PRIVATE kerntime_formats kerntime_report GTest::gtest_main)
add_test(NAME unit COMMAND kerntime_unit_tests --gtest_brief=1)
