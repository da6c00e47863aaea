# Compiles the files of the HTML report into kerntime_report. An edit to one of them runs CMake again.

# Joins files of src/report/html into `variable`, with the digest that the page's security policy needs.
function(kerntime_html_asset variable)
  set(all "")
  foreach(name IN LISTS ARGN)
    set(path ${PROJECT_SOURCE_DIR}/src/report/html/${name})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    string(APPEND all "${text}")
  endforeach()
  string(SHA256 digest "${all}")
  set(${variable} "${all}" PARENT_SCOPE)
  set(${variable}_sha256 ${digest} PARENT_SCOPE)
endfunction()

kerntime_html_asset(html_skeleton page.html)
kerntime_html_asset(html_style page.css)
kerntime_html_asset(html_script
  elements.js words.js table.js bars.js view.js painter.js overview.js timeline_input.js inspector.js timeline.js
  findings.js plots.js step_plot.js gpu_use.js account.js flame_tree.js flame.js listing.js run_tables.js run_page.js
  heat_map.js timing_pages.js main.js)
configure_file(${CMAKE_CURRENT_LIST_DIR}/html_assets.cpp.in html_assets.cpp @ONLY)
target_sources(kerntime_report PRIVATE ${PROJECT_BINARY_DIR}/html_assets.cpp)
