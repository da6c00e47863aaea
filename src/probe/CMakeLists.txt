# Loaded into programs that we know nothing about, so it needs only the C library and exports only what it wraps.
add_library(kerntime_probe MODULE
  activity_log.cpp clocks.cpp cupti_library.cpp describe.cpp device_printf.cpp driver.cpp entry_points.cpp gpu_records.cpp graphs.cpp
  kernels.cpp log_file.cpp lookup.cpp modules.cpp nvtx.cpp process.cpp recorder.cpp signature_check.cpp
  stack_cache.cpp stopwatch.cpp system.cpp thread_log.cpp threads.cpp)
target_include_directories(kerntime_probe PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(kerntime_probe SYSTEM PRIVATE ${KERNTIME_CUDA_INCLUDE_DIRS})
target_compile_options(kerntime_probe PRIVATE
  -fno-exceptions -fno-rtti -fasynchronous-unwind-tables -ftls-model=initial-exec)
# The driver evicts us from the caches between launches, so a launch's path through the probe must be short and close
# together. One partition keeps the assembly stubs with the symbols that they name.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(kerntime_probe PRIVATE -flto)
  target_link_options(kerntime_probe PRIVATE -flto -flto-partition=one)
endif()
target_link_options(kerntime_probe PRIVATE
  -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-Bsymbolic,--no-undefined,--gc-sections,--as-needed,-z,now,-z,nodelete)
target_link_libraries(kerntime_probe PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(kerntime_probe PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  SKIP_BUILD_RPATH ON
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kerntime)
install(TARGETS kerntime_probe LIBRARY DESTINATION lib/kerntime)
