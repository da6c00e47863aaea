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
