# The measuring core, and the shared libraries round it: the one that replays launches inside a program, the public
# one, and the Python module's.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_SKIP_BUILD_RPATH ON)

set(fat_binary ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
add_custom_command(OUTPUT ${fat_binary}
  COMMAND ${KERNTIME_NVCC} ${KERNTIME_NVCC_FLAGS} --fatbin ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${fat_binary}
  DEPENDS kernels.cu kernels.hpp VERBATIM)
set_source_files_properties(gpu.cpp PROPERTIES
  OBJECT_DEPENDS ${fat_binary} COMPILE_DEFINITIONS KERNTIME_FAT_BINARY="${fat_binary}")

file(GLOB sources CONFIGURE_DEPENDS *.cpp ../cupti/*.cpp)
add_library(kerntime_sampling STATIC ${sources})
kerntime_compile_by_folder(kerntime_sampling)
target_include_directories(kerntime_sampling SYSTEM PUBLIC ${KERNTIME_CUDA_INCLUDE_DIRS})
target_link_libraries(kerntime_sampling PUBLIC kerntime_measure Threads::Threads ${CMAKE_DL_LIBS})

function(export_only target folder)
  set(map ${PROJECT_SOURCE_DIR}/src/${folder}/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${map},--no-undefined,--as-needed,-z,nodelete)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${map})
endfunction()

# Like the probe that opens it, it needs only the C library.
set(patches ${CMAKE_CURRENT_BINARY_DIR}/patches.fatbin)
set(patching ${PROJECT_SOURCE_DIR}/src/replay/patching)
add_custom_command(OUTPUT ${patches}
  COMMAND ${KERNTIME_NVCC} ${KERNTIME_NVCC_FLAGS} -std=c++17 --fatbin --compile-as-tools-patch ${patching}/patches.cu -o ${patches}
  DEPENDS ${patching}/patches.cu ${patching}/tables.hpp ../wire/profile.hpp VERBATIM)
set_source_files_properties(${patching}/patcher.cpp PROPERTIES
  OBJECT_DEPENDS ${patches} COMPILE_DEFINITIONS KERNTIME_PATCHES="${patches}")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ../replay/*.cpp)
add_library(kerntime_replay MODULE ${sources})
kerntime_compile_by_folder(kerntime_replay)
target_link_libraries(kerntime_replay PRIVATE kerntime_sampling -static-libstdc++ -static-libgcc)
export_only(kerntime_replay replay)
set_target_properties(kerntime_replay PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kerntime)
install(TARGETS kerntime_replay LIBRARY DESTINATION lib/kerntime)

add_executable(kerntime_known_kernel known_kernel/main.cpp)
target_link_libraries(kerntime_known_kernel PRIVATE kerntime_sampling -static-libstdc++ -static-libgcc)
target_link_options(kerntime_known_kernel PRIVATE LINKER:--gc-sections)
set_target_properties(kerntime_known_kernel PROPERTIES
  OUTPUT_NAME kerntime-known-kernel RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kerntime)
install(TARGETS kerntime_known_kernel RUNTIME DESTINATION lib/kerntime)

# It has its own copy of the report's few helpers, so that it needs no library that its user might have another of.
file(GLOB sources CONFIGURE_DEPENDS ../library/*.cpp)
add_library(kerntime_api_objects OBJECT ${sources} ../report/page.cpp ../report/timing_words.cpp)
kerntime_compile_by_folder(kerntime_api_objects)
target_include_directories(kerntime_api_objects PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(kerntime_api_objects PUBLIC kerntime_sampling fmt::fmt-header-only nlohmann_json::nlohmann_json)
add_library(kerntime_api SHARED)
target_link_libraries(kerntime_api PRIVATE kerntime_api_objects)
target_include_directories(kerntime_api PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(kerntime_api INTERFACE cxx_std_17)
export_only(kerntime_api library)
set_target_properties(kerntime_api PROPERTIES
  OUTPUT_NAME kerntime EXPORT_NAME kerntime SOVERSION 2 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_library(kerntime::kerntime ALIAS kerntime_api)

# It has a C++ runtime of its own, whichever one Python or a framework has loaded. The few functions of Python that it
# calls come from the interpreter that opens it.
add_library(kerntime_python MODULE ../library/python/binding.cpp ../library/python/arrays.cpp
  ../library/python/interpreter.cpp)
set_source_files_properties(../library/python/interpreter.cpp PROPERTIES COMPILE_OPTIONS -fno-exceptions)
target_link_libraries(kerntime_python PRIVATE kerntime_api_objects -static-libstdc++ -static-libgcc)
export_only(kerntime_python library/python)
target_link_options(kerntime_python PRIVATE LINKER:--gc-sections,-z,undefs)
set_target_properties(kerntime_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kerntime)
install(TARGETS kerntime_python LIBRARY DESTINATION lib/kerntime)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(kerntime-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS kerntime_api EXPORT kerntime LIBRARY DESTINATION lib)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/kerntime DESTINATION include)
install(EXPORT kerntime NAMESPACE kerntime:: FILE kerntime-config.cmake DESTINATION lib/cmake/kerntime)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kerntime-config-version.cmake DESTINATION lib/cmake/kerntime)
