# What the compiler must be told for each processor. Sets KERNTIME_PROBE_OPTIONS.
set(KERNTIME_PROBE_OPTIONS "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  # As on x86-64, so that one recording gives one report: a char has a sign, and a product is rounded before it is added.
  add_compile_options(-fsigned-char -ffp-contract=off)
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)  # notes on how GCC before 10 passed arguments
  # A hook's return address lies in the hook's own frame, which must therefore last, and not be split in two.
  set(KERNTIME_PROBE_OPTIONS -fno-optimize-sibling-calls $<$<CXX_COMPILER_ID:GNU>:-fno-partial-inlining>)
elseif(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  message(FATAL_ERROR "kerntime builds for x86-64 and aarch64, and this is ${CMAKE_SYSTEM_PROCESSOR}")
endif()
