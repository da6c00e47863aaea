# The program behind `kerntime study` and `kerntime devices`. It is a user of the public library.
file(GLOB experiments CONFIGURE_DEPENDS *.cu)

# They are compiled as one file, since nvcc parses the headers again for each architecture.
list(TRANSFORM experiments REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE lines)
list(JOIN lines "" lines)
file(CONFIGURE OUTPUT experiments.cu CONTENT "${lines}")
set(object ${CMAKE_CURRENT_BINARY_DIR}/experiments.o)
add_custom_command(OUTPUT ${object} DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/experiments.cu DEPFILE ${object}.d VERBATIM
  COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${KERNTIME_NVCC} ${KERNTIME_NVCC_FLAGS} -std=c++20 -I${PROJECT_SOURCE_DIR}/include
          -Xcompiler -fPIE -MD -MF ${object}.d -c ${CMAKE_CURRENT_BINARY_DIR}/experiments.cu -o ${object})
add_custom_target(kerntime_study_kernels DEPENDS ${object})  # which need not wait for the libraries

add_executable(kerntime_studies main.cpp ${object})
add_dependencies(kerntime_studies kerntime_study_kernels)
target_link_libraries(kerntime_studies PRIVATE kerntime::kerntime kerntime_report CUDA::cudart_static)
target_link_options(kerntime_studies PRIVATE LINKER:--as-needed,--disable-new-dtags)
set_target_properties(kerntime_studies PROPERTIES OUTPUT_NAME kerntime-studies
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kerntime INSTALL_RPATH "$ORIGIN:$ORIGIN/..")
install(TARGETS kerntime_studies RUNTIME DESTINATION lib/kerntime)
