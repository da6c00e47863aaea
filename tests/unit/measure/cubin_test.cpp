#include "measure/cubin.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "measure/noise.hpp"
#include "probe/device_code.hpp"

namespace kerntime::measure {
namespace {

class CubinTest : public testing::Test {
  void SetUp() override {
    image = (std::ostringstream() << std::ifstream(KERNTIME_SAMPLE_CUBIN).rdbuf()).str();
    if (image.empty()) GTEST_SKIP() << "needs nvcc";
  }

 protected:
  std::string image;
};

TEST_F(CubinTest, NamesEveryVariableThatAKernelCanWrite) {
  using testing::HasSubstr;
  EXPECT_THAT(read_cubin(image).variables, testing::IsSupersetOf({HasSubstr("zeroed"), HasSubstr("with_value"),
                                                                  HasSubstr("managed"), HasSubstr("calls")}));
  EXPECT_THAT(read_cubin(image).variables, testing::Not(testing::Contains(HasSubstr("constant"))));
}

TEST_F(CubinTest, KnowsWhichKernelsUseTheHeap) {
  for (const auto& [name, code] : read_cubin(image).kernels) {
    EXPECT_EQ(code.uses_heap, name.starts_with("allocates")) << name;
    EXPECT_FALSE(code.calls_driver) << name;
  }
}

TEST_F(CubinTest, KnowsCodeThatLaunchesKernels) {
  const std::string launching = (std::ostringstream() << std::ifstream(KERNTIME_CHILDREN_CUBIN).rdbuf()).str();
  const Cubin cubin = read_cubin(launching);
  EXPECT_TRUE(cubin.kernels.at("parent").has_children && !cubin.kernels.at("parent").calls_driver);
  EXPECT_FALSE(cubin.kernels.at("child").has_children);
  EXPECT_TRUE(probe::DeviceCode(launching).launches_from_gpu());
  EXPECT_FALSE(probe::DeviceCode(image).launches_from_gpu());
  EXPECT_FALSE(probe::DeviceCode(launching.substr(0, 100)).launches_from_gpu());
}

TEST_F(CubinTest, KnowsCodeThatLaunchesKernelsByTheNamesOfCuda11) {
  std::string launching = (std::ostringstream() << std::ifstream(KERNTIME_CHILDREN_CUBIN).rdbuf()).str();
  constexpr std::string_view kNow = "__cuda_syscall_cnp", kThen("cnpLaunchDeviceV2\0", kNow.size());
  ASSERT_NE(launching.find(kNow), std::string::npos);
  for (std::size_t at = 0; (at = launching.find(kNow, at)) != std::string::npos;)
    launching.replace(at, kNow.size(), kThen);
  const KernelCode parent = read_cubin(launching).kernels.at("parent");
  EXPECT_TRUE(parent.has_children && !parent.calls_driver);
}

TEST_F(CubinTest, GivesEqualCodeEqualDigests) {
  const Cubin cubin = read_cubin(image);
  EXPECT_EQ(cubin.kernels.at("doubles").digest, cubin.kernels.at("doubles_too").digest);
  EXPECT_NE(cubin.kernels.at("doubles").digest, cubin.kernels.at("counts").digest);
}

TEST_F(CubinTest, ReadsNoMoreThanWasThereFromADamagedImage) {
  const std::size_t kernels = read_cubin(image).kernels.size();
  test::Noise noise(5);
  const auto anywhere = [&] { return static_cast<std::size_t>(noise.uniform() * static_cast<double>(image.size())); };
  for (int run = 0; run < 500; ++run) {
    std::string damaged = image;
    for (int i = 0; i < 40; ++i) damaged[anywhere()] = static_cast<char>(anywhere());
    EXPECT_LE(read_cubin(damaged).kernels.size(), 3 * kernels);
    EXPECT_LE(read_cubin(image.substr(0, anywhere())).kernels.size(), kernels);
  }
}

}  // namespace
}  // namespace kerntime::measure
