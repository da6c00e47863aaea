# -O3 would only lengthen the build. The probe, whose time is the program's, keeps it.
add_compile_options($<$<CONFIG:Release>:-O2>)

# One library for each folder. The links are the only dependencies allowed between them.
function(kerntime_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(kerntime_${name} STATIC ${sources})
  target_include_directories(kerntime_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(kerntime_${name} PUBLIC ${ARGN})
  kerntime_compile_by_folder(kerntime_${name})
endfunction()

kerntime_library(trace ${KERNTIME_DEMANGLER})
kerntime_library(measure kerntime_trace)
set_target_properties(kerntime_trace kerntime_measure PROPERTIES POSITION_INDEPENDENT_CODE ON VISIBILITY_INLINES_HIDDEN ON)
kerntime_library(formats kerntime_trace fmt::fmt nlohmann_json::nlohmann_json simdjson::simdjson SQLite3::SQLite3 ZLIB::ZLIB
  Threads::Threads)
kerntime_library(analysis kerntime_measure fmt::fmt)
kerntime_library(gpu kerntime_measure fmt::fmt PkgConfig::compression)
kerntime_library(report kerntime_analysis kerntime_gpu nlohmann_json::nlohmann_json)
kerntime_library(runner kerntime_analysis PkgConfig::libdw Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(kerntime_runner PUBLIC KERNTIME_VERSION="${PROJECT_VERSION}")

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(kerntime ${cli_sources})
kerntime_compile_by_folder(kerntime)
target_link_libraries(kerntime PRIVATE kerntime_runner kerntime_formats kerntime_report CLI11::CLI11 Threads::Threads)
set_target_properties(kerntime PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(KERNTIME_HAS_PROBE)
  add_subdirectory(sampling)
  add_dependencies(kerntime kerntime_probe kerntime_probe_extended kerntime_replay kerntime_known_kernel)
endif()
