cmake_minimum_required(VERSION 3.22)
file(STRINGS python/kerntime/__init__.py version REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" version "${version}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS python/kerntime/__init__.py)
project(kerntime VERSION ${version} DESCRIPTION "The honest stopwatch for CUDA" LANGUAGES C CXX)

option(KERNTIME_TESTS "Build the tests" OFF)
option(KERNTIME_SANITIZE "Build with ASan, UBSan and libFuzzer; needs Clang" OFF)
option(KERNTIME_UNITY "Compile the sources a folder at a time" ON)
option(KERNTIME_WERROR "Treat warnings as errors" $ENV{KERNTIME_WERROR})

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)  # not in the cache, which a project that fetches this one shares
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers $<$<BOOL:${KERNTIME_WERROR}>:-Werror>)
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)  # so that checkouts can share a compiler cache

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  set(CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS} -Wno-restrict -Wno-stringop-overflow")  # false alarms inside libstdc++
endif()

if(KERNTIME_SANITIZE)
  set(CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit ON)  # what goes into another program cannot bring ASan along
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(Threads REQUIRED)
include(cmake/Processor.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Demangler.cmake)
include(cmake/TreeSitter.cmake)
include(cmake/Toolkit.cmake)
include(cmake/Unity.cmake)

if(KERNTIME_HAS_PROBE)
  add_subdirectory(studies)  # first, so that its one long compilation runs beside the others
  add_subdirectory(src/probe)
endif()
add_subdirectory(src)
include(cmake/Html.cmake)
include(cmake/Python.cmake)
include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()

if(KERNTIME_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
