# Whole runs of kerntime with no GPU: small driver-API programs on top of a stand-in driver and a stand-in CUPTI.
set(CMAKE_SKIP_BUILD_RPATH ON)  # each test decides, through LD_LIBRARY_PATH, whether there is a driver
include_directories(SYSTEM ${KERNTIME_CUDA_INCLUDE_DIRS})
add_compile_options(-g)
link_libraries(Threads::Threads ${CMAKE_DL_LIBS})
add_custom_target(live_programs)

function(live_library name file source)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file STEM stem)
  add_library(live_${name} SHARED ${source})
  target_link_libraries(live_${name} PRIVATE ${ARGN})
  set_target_properties(live_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${stem} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  add_dependencies(live_programs live_${name})
endfunction()

function(live_program name source)
  cmake_parse_arguments(PARSE_ARGV 2 the "" "" "FLAGS;LINK")
  add_executable(live_${name} programs/${source}.cpp)
  target_compile_options(live_${name} PRIVATE ${the_FLAGS})
  target_link_libraries(live_${name} PRIVATE ${the_LINK})
  set_target_properties(live_${name} PROPERTIES OUTPUT_NAME ${name})
  if(NOT name STREQUAL source)
    set_target_properties(live_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # lint each source once
  endif()
  add_dependencies(live_programs live_${name})
endfunction()

live_library(driver driver/libcuda.so stand_ins/driver.cpp)
target_sources(live_driver PRIVATE stand_ins/memory.cpp stand_ins/queue.cpp)
set_target_properties(live_driver PROPERTIES SOVERSION 1)
target_link_options(live_driver PRIVATE LINKER:-Bsymbolic)  # like the real one, it hands out its own addresses
live_library(cupti cupti/libcupti.so stand_ins/cupti.cpp live_driver)

live_library(simulator simulator/libcuda.so stand_ins/simulator.cpp)
target_sources(live_simulator PRIVATE stand_ins/simulated_kernels.cpp)
target_include_directories(live_simulator PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(live_simulator PRIVATE -O2)
set_target_properties(live_simulator PROPERTIES SOVERSION 1)
target_link_options(live_simulator PRIVATE LINKER:-Bsymbolic)

live_library(own_plugin plugins/libown.so programs/plugin.cpp live_driver)
live_library(installed_plugin site-packages/libinstalled.so programs/plugin.cpp live_driver)
live_library(torch site-packages/torch/lib/libtorch_cpu.so stand_ins/torch.cpp live_driver)
live_library(interposer plugins/libinterposer.so programs/interposer.cpp)

live_program(timed timed LINK live_driver)
live_program(timed_per_thread timed FLAGS -DCUDA_API_PER_THREAD_DEFAULT_STREAM LINK live_driver)
live_program(timed_without_lines timed FLAGS -g0 LINK live_driver)
live_program(timed_stripped timed LINK live_driver -s)
live_program(timed_asan timed FLAGS -fsanitize=address LINK live_driver -fsanitize=address)
live_program(lookup lookup)
live_program(clocks clocks LINK live_driver gomp)
live_program(stamps stamps FLAGS -g0 LINK live_driver)
live_program(stacks stacks FLAGS -O1 -fno-optimize-sibling-calls LINK live_driver)
live_program(long_job long_job LINK live_driver)
live_program(work work LINK live_driver)
live_program(profiler profiler LINK live_driver)
live_program(process process LINK live_driver)
live_program(threads threads LINK live_driver)
live_program(errors errors LINK live_driver)
live_program(loading loading LINK live_driver)
set_target_properties(live_loading PROPERTIES SKIP_BUILD_RPATH OFF BUILD_RPATH $ORIGIN/plugins)
live_program(endings endings LINK live_driver)
live_program(accesses accesses LINK live_driver)
live_program(guarded guarded LINK live_driver)
live_program(faults faults LINK live_driver)
live_program(trials trials LINK live_driver)
live_program(replays replays LINK live_simulator)
live_program(library_user library_user LINK live_simulator kerntime::kerntime)
live_program(accepted accepted LINK live_driver)
live_program(ranks ranks LINK live_driver)

# The probe once more, under TSan, with programs that bring TSan's runtime.
get_target_property(probe_sources kerntime_probe_objects SOURCES)
live_library(probe_tsan tsan/lib/kerntime/libkerntime_probe.so "${probe_sources}" -fsanitize=thread)
add_library(live_loader_names OBJECT stand_ins/loader_names.cpp)
set_target_properties(live_loader_names PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(live_probe_tsan PRIVATE live_loader_names)
target_include_directories(live_probe_tsan PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(live_probe_tsan PRIVATE -O1 -fsanitize=thread -fno-exceptions -fno-rtti -ftls-model=initial-exec
  -fvisibility=hidden -fvisibility-inlines-hidden -fdebug-prefix-map=${PROJECT_SOURCE_DIR}=.)
target_link_options(live_probe_tsan PRIVATE -static-libstdc++
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/probe/exports.map,-Bsymbolic,-z,now,--wrap=dl_iterate_phdr)
set_target_properties(live_probe_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
foreach(name threads process profiler)
  live_program(${name}_tsan ${name} FLAGS -fsanitize=thread LINK live_driver -fsanitize=thread)
endforeach()

# What the tests of the entry-point table compare it with.
file(GENERATE OUTPUT toolkit.json CONTENT
  "{\"include\": \"${CUDAToolkit_INCLUDE_DIRS}\", \"driver\": \"${CUDA_cuda_driver_LIBRARY}\"}\n")

cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
kerntime_pytest(live --numprocesses auto)
set_tests_properties(live PROPERTIES PROCESSORS ${cores})

foreach(part reruns run growth lead)
  include(${CMAKE_CURRENT_SOURCE_DIR}/${part}.cmake OPTIONAL)
endforeach()
