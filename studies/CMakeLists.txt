# The program behind `kerntime study` and `kerntime devices`. It is a user of the public library.
file(GLOB experiments CONFIGURE_DEPENDS *.cu)
foreach(source ${experiments})
  cmake_path(GET source STEM name)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM
    COMMAND ${KERNTIME_NVCC} ${KERNTIME_NVCC_FLAGS} -std=c++20 -I${PROJECT_SOURCE_DIR}/include -Xcompiler -fPIE
            -MD -MF ${object}.d -c ${source} -o ${object})
  list(APPEND objects ${object})
endforeach()

add_executable(kerntime_studies main.cpp ${objects})
target_link_libraries(kerntime_studies PRIVATE kerntime::kerntime kerntime_report CUDA::cudart_static)
target_link_options(kerntime_studies PRIVATE LINKER:--as-needed,--disable-new-dtags)
set_target_properties(kerntime_studies PROPERTIES OUTPUT_NAME kerntime-studies
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kerntime INSTALL_RPATH "$ORIGIN:$ORIGIN/..")
install(TARGETS kerntime_studies RUNTIME DESTINATION lib/kerntime)
