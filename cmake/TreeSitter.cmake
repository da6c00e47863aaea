# Builds tree-sitter and its grammars for CUDA C++ and Python as kerntime_tree_sitter. They come from their makers' source
# packages, which pip fetches once, from wherever it is configured to look.
set(packages tree-sitter tree-sitter-cuda tree-sitter-python)
set(versions 0.25.2 0.21.2 0.23.6)  # later packages of the Python grammar lack its scanner
set(archives tree-sitter-0.25.2 tree_sitter_cuda-0.21.2 tree_sitter_python-0.23.6)
set(hashes
  fe43c158555da46723b28b52e058ad444195afd1db3ca7720c59a254544e9c20
  40a5025e82819d351ffcf3daee5d11d1918147a2091d201685a391aa6f7442c4
  354bfa0a2f9217431764a631516f85173e9711af2c13dbd796a8815acfe505d9)
set(unpacked ${PROJECT_BINARY_DIR}/tree-sitter)

# The cache that scripts/common.sh also uses, or the build folder for a user who cannot write there.
function(kerntime_find_downloads result)
  set(cache "$ENV{HOME}/.cache/kerntime")
  if(NOT "$ENV{KERNTIME_CACHE}" STREQUAL "")
    get_filename_component(cache "$ENV{KERNTIME_CACHE}" ABSOLUTE BASE_DIR ${PROJECT_SOURCE_DIR})
  elseif(NOT "$ENV{XDG_CACHE_HOME}" STREQUAL "")
    set(cache "$ENV{XDG_CACHE_HOME}/kerntime")
  endif()
  execute_process(COMMAND ${CMAKE_COMMAND} -E make_directory "${cache}/downloads" ERROR_QUIET)
  execute_process(COMMAND test -w "${cache}/downloads" RESULT_VARIABLE read_only)
  if(read_only)
    set(cache ${PROJECT_BINARY_DIR})
  endif()
  set(${result} "${cache}/downloads" PARENT_SCOPE)
endfunction()

# Inside `pip install`, these variables hide pip itself.
set(outside_pip ${CMAKE_COMMAND} -E env --unset=PYTHONPATH --unset=PYTHONNOUSERSITE PIP_REQUIRE_VIRTUALENV=0)

# Sets `result` to what went wrong, if anything did.
function(kerntime_pip_download folder requirements result)
  set(${result} "No Python with pip was found. On Debian or Ubuntu: sudo apt-get install python3-pip" PARENT_SCOPE)
  file(WRITE ${unpacked}/requirements.txt "${requirements}")
  list(JOIN packages "," names)
  foreach(python IN ITEMS ${Python_EXECUTABLE} python3 /usr/bin/python3)
    execute_process(COMMAND ${outside_pip} ${python} -c "import pip" RESULT_VARIABLE no_pip ERROR_QUIET)
    if(NOT no_pip)
      message(STATUS "Fetching tree-sitter and its grammars into ${folder}")
      execute_process(COMMAND ${outside_pip} ${python} -m pip download --quiet --no-deps --no-binary ${names}
        --require-hashes --requirement ${unpacked}/requirements.txt --dest ${folder} ERROR_VARIABLE said)
      set(${result} "pip said: ${said}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# Unpacks those archives in `folder` that have the right hash. Sets `result` to pip's requirements for what is still missing.
function(kerntime_unpack folder result)
  set(missing "")
  foreach(package version archive hash IN ZIP_LISTS packages versions archives hashes)
    set(found "")
    if(NOT EXISTS ${unpacked}/${hash} AND EXISTS "${folder}/${archive}.tar.gz")
      file(SHA256 "${folder}/${archive}.tar.gz" found)
    endif()
    if(found STREQUAL hash)
      file(ARCHIVE_EXTRACT INPUT "${folder}/${archive}.tar.gz" DESTINATION ${unpacked})
      file(TOUCH ${unpacked}/${hash})
    elseif(NOT EXISTS ${unpacked}/${hash})
      string(APPEND missing "${package}==${version} --hash=sha256:${hash}\n")
    endif()
  endforeach()
  set(${result} "${missing}" PARENT_SCOPE)
endfunction()

kerntime_unpack("$ENV{KERNTIME_SOURCE_PACKAGES}" missing)
if(missing)
  kerntime_find_downloads(downloads)
  file(LOCK "${downloads}/tree-sitter.lock")
  kerntime_unpack("${downloads}/tree-sitter" missing)
  if(missing)
    kerntime_pip_download("${downloads}/tree-sitter" "${missing}" failure)
    kerntime_unpack("${downloads}/tree-sitter" missing)
  endif()
  file(LOCK "${downloads}/tree-sitter.lock" RELEASE)
endif()
if(missing)
  string(REPLACE "\n" "\n  " missing "  ${missing}")
  message(FATAL_ERROR "Building kerntime needs these source packages, which could not be fetched:\n${missing}\n${failure}\n"
    "To build offline, set KERNTIME_SOURCE_PACKAGES to a folder that has them. See docs/install.md.")
endif()

list(TRANSFORM archives PREPEND ${unpacked}/ OUTPUT_VARIABLE folders)
list(POP_FRONT folders runtime)
list(TRANSFORM folders APPEND /src/parser.c OUTPUT_VARIABLE tables)
list(TRANSFORM folders APPEND /src/scanner.c OUTPUT_VARIABLE scanners)
set(core ${runtime}/tree_sitter/core/lib)
add_library(kerntime_tree_sitter STATIC ${core}/src/lib.c ${tables} ${scanners})
target_include_directories(kerntime_tree_sitter SYSTEM PUBLIC ${core}/include PRIVATE ${core}/src)
target_compile_definitions(kerntime_tree_sitter PRIVATE _DEFAULT_SOURCE)
target_compile_options(kerntime_tree_sitter PRIVATE -w -O1 -fno-strict-aliasing -fno-sanitize=undefined)
set_target_properties(kerntime_tree_sitter PROPERTIES C_STANDARD 11 EXPORT_COMPILE_COMMANDS OFF)
# These are generated tables, which take far longer to compile if they are optimised or instrumented.
set_source_files_properties(${tables} PROPERTIES COMPILE_OPTIONS "-O0;-g0;-fno-sanitize=all;-Wno-incompatible-pointer-types")
# The Python grammar's package has no headers, so it takes the other's. Those are one ABI newer, with two names changed.
list(POP_FRONT folders cuda python)
set_source_files_properties(${python}/src/parser.c ${python}/src/scanner.c PROPERTIES
  INCLUDE_DIRECTORIES ${cuda}/src COMPILE_DEFINITIONS "version=abi_version;TSFieldMapSlice=TSMapSlice")

foreach(package archive IN ZIP_LISTS packages archives)
  install(FILES ${unpacked}/${archive}/LICENSE DESTINATION lib/kerntime/licenses/${package})
endforeach()
install(FILES ${core}/src/unicode/LICENSE DESTINATION lib/kerntime/licenses/tree-sitter RENAME LICENSE-ICU)
