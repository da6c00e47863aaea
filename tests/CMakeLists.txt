find_program(KERNTIME_PYTEST NAMES pytest-3 pytest REQUIRED)

# Runs a folder of Python tests against the build. pytest's own skips cover a missing GPU. Further arguments go to pytest.
function(kerntime_pytest name)
  add_test(NAME ${name}
    COMMAND ${KERNTIME_PYTEST} -q -p no:cacheprovider ${PROJECT_SOURCE_DIR}/tests/${name} --build-dir ${PROJECT_BINARY_DIR}
            ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PYTHONDONTWRITEBYTECODE=1)
endfunction()

# Optimising the tests' own code takes longer than it saves.
add_compile_options(-O0)

add_subdirectory(unit)
if(KERNTIME_HAS_PROBE)
  add_subdirectory(live)
  add_subdirectory(live/python)
endif()
add_subdirectory(fuzz)
kerntime_pytest(structure)
kerntime_pytest(recorded)
kerntime_pytest(traces)
kerntime_pytest(packages)
kerntime_pytest(bench)

add_executable(kerntime_samples samples/samples.cpp unit/program.cpp)
target_include_directories(kerntime_samples PRIVATE unit)
target_link_libraries(kerntime_samples PRIVATE kerntime_formats kerntime_report)
kerntime_pytest(outputs)
kerntime_pytest(browser)
set_tests_properties(browser PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")

kerntime_pytest(gpu)
set_tests_properties(gpu PROPERTIES LABELS gpu RUN_SERIAL ON TIMEOUT 3600 SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
