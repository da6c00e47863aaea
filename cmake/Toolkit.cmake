# Finds the CUDA headers that the probe is compiled against. Only the studies link anything from the toolkit.
# Sets KERNTIME_HAS_PROBE, KERNTIME_CUDA_INCLUDE_DIRS, KERNTIME_NVCC and KERNTIME_NVCC_FLAGS.
set(KERNTIME_HAS_PROBE OFF)
find_package(CUDAToolkit 12.0 QUIET)
if(CUDAToolkit_FOUND)
  find_path(KERNTIME_CUPTI_INCLUDE_DIR cupti.h
    HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
  if(KERNTIME_CUPTI_INCLUDE_DIR)
    set(KERNTIME_HAS_PROBE ON)
    set(KERNTIME_CUDA_INCLUDE_DIRS ${CUDAToolkit_INCLUDE_DIRS} ${KERNTIME_CUPTI_INCLUDE_DIR})
    set(KERNTIME_NVCC ${CUDAToolkit_NVCC_EXECUTABLE})
    set(KERNTIME_NVCC_FLAGS -arch=all-major -O2 -Wno-deprecated-gpu-targets --allow-unsupported-compiler
      -I${PROJECT_SOURCE_DIR}/src)
  endif()
endif()
if(NOT KERNTIME_HAS_PROBE)
  message(STATUS "No CUDA toolkit (12.0 or later, with CUPTI): `kerntime report` will work, `kerntime run` will not")
endif()
