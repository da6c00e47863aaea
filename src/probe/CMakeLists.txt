# Loaded into programs that we know nothing about, so it needs only the C library and exports only what it wraps.
# The extended probe also wraps signals, input and output. Only --watch-memory and reruns load it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../cupti/*.cpp)
file(GLOB extension CONFIGURE_DEPENDS extended/*.cpp)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_SKIP_BUILD_RPATH ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kerntime)
include_directories(${PROJECT_SOURCE_DIR}/src)
include_directories(SYSTEM ${KERNTIME_CUDA_INCLUDE_DIRS})
add_compile_options(-fno-exceptions -fno-rtti -fasynchronous-unwind-tables -ftls-model=initial-exec
  ${KERNTIME_PROBE_OPTIONS})
add_link_options(-static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-Bsymbolic,--no-undefined,--gc-sections,--as-needed,-z,now,-z,nodelete)
# The driver evicts us from the caches between launches, so a launch's path through the probe must be short and close
# together. One partition keeps the assembly stubs with the symbols that they name.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-flto)
  add_link_options(-flto -flto-partition=one)
endif()

add_library(kerntime_probe_objects OBJECT ${sources})
add_library(kerntime_probe MODULE)
add_library(kerntime_probe_extended MODULE ${extension})
foreach(probe kerntime_probe kerntime_probe_extended)
  target_link_libraries(${probe} PRIVATE kerntime_probe_objects Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${probe} PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  install(TARGETS ${probe} LIBRARY DESTINATION lib/kerntime)
endforeach()
