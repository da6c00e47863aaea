find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(kerntime_unit_tests ${sources})
kerntime_compile_by_folder(kerntime_unit_tests)
target_include_directories(kerntime_unit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kerntime_unit_tests PRIVATE kerntime_formats kerntime_patch kerntime_experiments GTest::gmock GTest::gtest_main)
add_test(NAME unit COMMAND kerntime_unit_tests --gtest_brief=1)

set_source_files_properties(version_1_test.cpp PROPERTIES
  COMPILE_DEFINITIONS KERNTIME_VERSION_1="${PROJECT_SOURCE_DIR}/tests/version_1")

set_source_files_properties(rule_table_test.cpp PROPERTIES
  COMPILE_DEFINITIONS KERNTIME_RULES_PAGE="${PROJECT_SOURCE_DIR}/docs/rules.md")

set_source_files_properties(renaming_test.cpp PROPERTIES COMPILE_DEFINITIONS KERNTIME_CHECKOUT="${PROJECT_SOURCE_DIR}")

set_source_files_properties(why_test.cpp PROPERTIES
  COMPILE_DEFINITIONS KERNTIME_PROFILES="${PROJECT_SOURCE_DIR}/tests/recordings/profiles")

set(cubin ${CMAKE_CURRENT_BINARY_DIR}/sample.cubin)
set(children ${CMAKE_CURRENT_BINARY_DIR}/children.cubin)
set_source_files_properties(measure/cubin_test.cpp PROPERTIES
  COMPILE_DEFINITIONS "KERNTIME_SAMPLE_CUBIN=\"${cubin}\";KERNTIME_CHILDREN_CUBIN=\"${children}\"")
set(instructions ${CMAKE_CURRENT_BINARY_DIR}/instructions_)
set_source_files_properties(measure/sass_test.cpp PROPERTIES COMPILE_DEFINITIONS KERNTIME_INSTRUCTIONS="${instructions}")
if(KERNTIME_HAS_PROBE)
  set(architectures 75 86 90)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 120)
  endif()
  foreach(each IN LISTS architectures)
    add_custom_command(OUTPUT ${instructions}${each}.cubin DEPENDS measure/instructions.cu VERBATIM
      COMMAND ${KERNTIME_NVCC} --cubin -lineinfo -arch=sm_${each} ${CMAKE_CURRENT_SOURCE_DIR}/measure/instructions.cu
        -o ${instructions}${each}.cubin)
    target_sources(kerntime_unit_tests PRIVATE ${instructions}${each}.cubin)
  endforeach()
  add_custom_command(OUTPUT ${cubin} DEPENDS measure/sample.cu VERBATIM
    COMMAND ${KERNTIME_NVCC} --cubin -arch=sm_90 ${CMAKE_CURRENT_SOURCE_DIR}/measure/sample.cu -o ${cubin})
  add_custom_command(OUTPUT ${children} DEPENDS measure/children.cu VERBATIM
    COMMAND ${KERNTIME_NVCC} --cubin -dlink -rdc=true -arch=sm_90 ${CMAKE_CURRENT_SOURCE_DIR}/measure/children.cu -o ${children})
  target_sources(kerntime_unit_tests PRIVATE ${cubin} ${children})
  target_include_directories(kerntime_unit_tests SYSTEM PRIVATE ${KERNTIME_CUDA_INCLUDE_DIRS})
endif()
