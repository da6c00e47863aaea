# Sets KERNTIME_DEMANGLER to the object that src/base/demangle.cpp wants, or to nothing. It comes out of its archive
# because linking all of that would also replace the shared C++ runtime's exceptions.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libsupc++.a
  OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE)
set(KERNTIME_DEMANGLER ${PROJECT_BINARY_DIR}/cp-demangle.o)
if(NOT EXISTS ${KERNTIME_DEMANGLER})
  execute_process(COMMAND ${CMAKE_AR} x ${archive} cp-demangle.o WORKING_DIRECTORY ${PROJECT_BINARY_DIR} ERROR_QUIET)
endif()
if(NOT EXISTS ${KERNTIME_DEMANGLER})
  message(STATUS "No libsupc++: the length of a demangled name will have no limit")
  set(KERNTIME_DEMANGLER "")
endif()
