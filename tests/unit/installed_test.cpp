#include "wire/installed.hpp"

#include <gtest/gtest.h>

namespace kerntime::test {
namespace {

TEST(Installed, SourceIsToldFromTheUsers) {
  for (const char* path : {"/usr/include/c++/12/chrono", "/opt/env/include/thrust/fill.h", "/tmp/a.cudafe1.stub.c",
                           "/env/lib/site-packages/torch/x.py"}) {
    EXPECT_TRUE(is_installed_source(path)) << path;
  }
  for (const char* path : {"main.cu", "/home/user/thrust/main.cu", "/usr/src/app/include/timer.h"}) {
    EXPECT_FALSE(is_installed_source(path)) << path;
  }
}

TEST(Installed, LibrariesAreKnownByTheirFolderOrTheirName) {
  for (const char* path :
       {"/lib/x86_64-linux-gnu/libc.so.6", "/usr/lib64/libm.so", "/opt/conda/lib/libfaiss.so",
        "/home/a/miniforge3/envs/x/lib/libfaiss.so", "/home/a/.conda/envs/x/bin/../lib/libfaiss.so",
        "/data/conda_envs/x/lib/ucx/libx.so", "/a/spack/opt/spack/linux/kokkos-4/lib64/libkokkoscore.so",
        "/opt/hpcx/ompi/lib/libmpi.so.40", "/apps/ucx/libuct_cuda.so", "/apps/cuda/libcublas.so.12",
        "/v/lib/python3.12/site-packages/cupy/_core/core.so"}) {
    EXPECT_TRUE(is_installed_module(path)) << path;
  }
}

TEST(Installed, ANameThatOnlyResemblesOneIsTheUsers) {
  for (const char* path : {"/mnt/secondary/app/lib/libsolver.so", "/home/a/conda-demo/build/libsolver.so",
                           "/home/a/lib/conda/libsolver.so", "/library/app/libsolver.so", "/home/a/libcustom.so",
                           "/home/a/libcuda_kernels.so", "/home/a/my-packages/libsolver.so"}) {
    EXPECT_FALSE(is_installed_module(path)) << path;
  }
  EXPECT_FALSE(is_installed_python("/home/a/my-packages/train.py"));
}

TEST(Installed, APackagesPathStartsAfterTheInnermostPackageFolder) {
  EXPECT_EQ(within_packages("/v/site-packages/a/_vendor/site-packages/torch/x.py"), "torch/x.py");
  EXPECT_EQ(within_packages("/usr/lib/python3/dist-packages/torch/x.py"), "torch/x.py");
  EXPECT_EQ(within_packages("/home/a/my-packages/torch/x.py"), "/home/a/my-packages/torch/x.py");
}

TEST(PythonFiles, OfLibrariesAreNotTheUsers) {
  for (const char* path :
       {"train.py", "/home/a/torch/train.py", "torchy/model.py", "<ipython-input-3-ab>", "/home/a/Lib/train.py"}) {
    EXPECT_TRUE(is_users_python(path)) << path;
  }
  for (const char* path : {"torch/cuda/__init__.py", "threading.py", "<frozen os>", "/v/site-packages/x/y.py",
                           "C:/Python312/Lib/timeit.py", "torchinductor_a/x.py", ""}) {
    EXPECT_FALSE(is_users_python(path)) << path;
  }
}

}  // namespace
}  // namespace kerntime::test
