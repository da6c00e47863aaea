# Finds the libraries that kerntime is built with. One message names all that are missing.
set(missing_names "")
set(missing_packages "")
macro(kerntime_require found name debian_package)
  if(NOT ${found})
    list(APPEND missing_names ${name})
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

foreach(package PkgConfig CLI11 fmt nlohmann_json simdjson SQLite3 ZLIB)
  find_package(${package} QUIET)
endforeach()
kerntime_require(PKG_CONFIG_FOUND pkg-config pkg-config)
kerntime_require(CLI11_FOUND CLI11 libcli11-dev)
kerntime_require(fmt_FOUND fmt libfmt-dev)
kerntime_require(nlohmann_json_FOUND nlohmann/json nlohmann-json3-dev)
kerntime_require(simdjson_FOUND simdjson libsimdjson-dev)
kerntime_require(SQLite3_FOUND SQLite libsqlite3-dev)
kerntime_require(ZLIB_FOUND zlib zlib1g-dev)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(compression QUIET IMPORTED_TARGET liblz4 libzstd)
  pkg_check_modules(libdw QUIET IMPORTED_TARGET libdw)
endif()
kerntime_require(compression_FOUND "LZ4 and zstd" "liblz4-dev libzstd-dev")
kerntime_require(libdw_FOUND elfutils libdw-dev)

if(SQLite3_FOUND AND NOT TARGET SQLite3::SQLite3)
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)  # a newer CMake has this name, and warns of the other
endif()

if(missing_names)
  list(JOIN missing_names ", " missing_names)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "Building kerntime needs the development files of: ${missing_names}. On Debian or Ubuntu, run\n"
    "  sudo apt-get install ${missing_packages}\n"
    "Without root, scripts/package builds with conda-forge's packages. See docs/install.md.")
endif()
