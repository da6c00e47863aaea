#include "measure/sass.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "base/limits.hpp"
#include "runner/device_lines.hpp"

namespace kerntime::measure {
namespace {

class MachineCode : public testing::TestWithParam<unsigned> {
 protected:
  void SetUp() override {
    const std::string path = KERNTIME_INSTRUCTIONS + std::to_string(GetParam()) + ".cubin";
    if (!std::filesystem::exists(path)) GTEST_SKIP() << "there is no nvcc for this architecture";
    cubin = read_file(path, limits::kTextFile);
  }

  [[nodiscard]] std::vector<Instruction> kernel(const char* name) const {
    return decode(code_of(cubin, name), GetParam());
  }

  static auto count(const std::vector<Instruction>& code, Opcode opcode) {
    return std::ranges::count(code, opcode, &Instruction::opcode);
  }

  std::string cubin;
};

TEST_P(MachineCode, ALoopEndsInABranchBackRoundItsArithmetic) {
  const std::vector code = kernel("loops");
  const auto back =
      std::ranges::find_if(code, [&](const Instruction& each) { return each.target && &code[*each.target] < &each; });
  ASSERT_NE(back, code.end());
  EXPECT_TRUE(back->is_conditional);
  const std::vector loop(code.begin() + static_cast<std::ptrdiff_t>(back->target.value_or(0)), back);
  EXPECT_EQ(count(loop, Opcode::fp32), 1);
  EXPECT_EQ(count(loop, Opcode::fp64), 1);
  EXPECT_TRUE(std::ranges::none_of(loop, &Instruction::is_reported));
  EXPECT_EQ(count(code, Opcode::global_load) + count(code, Opcode::global_store), 4);
  EXPECT_EQ(std::ranges::count(code, 8, &Instruction::bytes), 2);
  EXPECT_TRUE(std::ranges::none_of(code, &Instruction::is_strong));
}

TEST_P(MachineCode, SomeInstructionWaitsForEachLoad) {
  const std::vector code = kernel("loops");
  for (auto load = code.begin(); load != code.end(); ++load) {
    if (load->opcode != Opcode::global_load) continue;
    EXPECT_TRUE(
        std::any_of(load + 1, code.end(), [&](const Instruction& each) { return (each.awaits & load->sets) != 0; }));
  }
}

TEST_P(MachineCode, ShowsTheMeansToSignal) {
  const std::vector code = kernel("signals");
  EXPECT_EQ(std::ranges::count_if(code, &Instruction::is_strong), 2);
  EXPECT_TRUE(std::ranges::any_of(code, &Instruction::compares));
  for (const Opcode opcode : {Opcode::global_atomic, Opcode::fence, Opcode::barrier, Opcode::shared})
    EXPECT_GE(count(code, opcode), 1);
  EXPECT_EQ(count(code, Opcode::unseen_access), 0);
  EXPECT_EQ(count(kernel("textured"), Opcode::unseen_access), 1);
}

TEST_P(MachineCode, CountsAProductOnTheTensorCores) {
  double flops = 0;
  for (const Instruction& each : kernel("multiplies")) flops += each.flops;
  EXPECT_EQ(flops, 2 * 16 * 16 * 16);
}

TEST_P(MachineCode, InlinedHeadersHaveTheUsersLines) {
  for (const auto& [name, opcode, line] : {std::tuple("signals", Opcode::global_atomic, 15U),
                                           {"signals", Opcode::shared_atomic, 17},
                                           {"multiplies", Opcode::tensor, 32}}) {
    const std::vector code = kernel(name);
    const std::vector lines = device_lines(cubin, name);
    const auto index = static_cast<std::size_t>(std::ranges::find(code, opcode, &Instruction::opcode) - code.begin());
    const auto after = std::ranges::upper_bound(lines, index * kInstructionBytes, {}, &DeviceLine::offset);
    ASSERT_NE(after, lines.begin());
    EXPECT_TRUE(std::prev(after)->file.ends_with("instructions.cu")) << std::prev(after)->file;
    EXPECT_EQ(std::prev(after)->line, line);
  }
}

INSTANTIATE_TEST_SUITE_P(Architectures, MachineCode, testing::Values(75, 86, 90, 120));

}  // namespace
}  // namespace kerntime::measure
