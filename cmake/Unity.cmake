# Compiles a target's sources a folder at a time, since most of a file's time goes into the headers that all share.
# So a name in an anonymous namespace must be unique within its folder.
function(kerntime_compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${KERNTIME_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
