# The installed tree can be copied to a GPU machine that has none of the packages it was built with: the libraries
# that it needs, apart from the C and C++ runtimes, go into lib/kerntime.
option(KERNTIME_BUNDLE_LIBRARIES "Install copies of the shared libraries that kerntime needs" ON)

if(KERNTIME_BUNDLE_LIBRARIES)
  set_target_properties(kerntime PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/kerntime")
  target_link_options(kerntime PRIVATE LINKER:--disable-new-dtags)  # RPATH, unlike RUNPATH, also serves their needs
  install(TARGETS kerntime RUNTIME_DEPENDENCY_SET needed RUNTIME DESTINATION bin)
  install(RUNTIME_DEPENDENCY_SET needed
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so"
    LIBRARY DESTINATION lib/kerntime)
else()
  install(TARGETS kerntime RUNTIME DESTINATION bin)
endif()
install(FILES LICENSE DESTINATION share/doc/kerntime)

# The man page and completions. A wheel has them among its data, which pip puts in the environment's own share folder.
set(forms man bash zsh fish)
set(paths man/man1/kerntime.1 bash-completion/completions/kerntime zsh/site-functions/_kerntime
  fish/vendor_completions.d/kerntime.fish)
set(references "")
foreach(form path IN ZIP_LISTS forms paths)
  cmake_path(GET path PARENT_PATH folder)
  set(file ${PROJECT_BINARY_DIR}/share/${path})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT ${file} COMMAND kerntime --generate ${form} > ${file} DEPENDS kerntime VERBATIM)
  list(APPEND references ${file})
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/share DESTINATION .)
if(SKBUILD_DATA_DIR)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share DESTINATION ${SKBUILD_DATA_DIR} COMPONENT wheel EXCLUDE_FROM_ALL)
endif()
add_custom_target(kerntime_references ALL DEPENDS ${references})
