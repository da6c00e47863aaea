// Where the windows are cut, and how many threads parse them, must not change what is read.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "base/error.hpp"
#include "formats/kineto/reader.hpp"

namespace kerntime {
namespace {

struct Sample {
  std::string text;
  std::size_t kernels = 0, mended = 0, skipped = 0;
};

Sample random_trace(std::mt19937& random, bool broken) {
  constexpr std::array kNames = {"plain", R"(},{\"ph\": \"X\"},{)", R"(],\"traceEvents\": [\\)", "}, {"};
  constexpr std::array kBrokenNames = {R"(C:\Users\me)", R"(one " quote)", "two\nlines", "\xFF"};
  constexpr std::array kArguments = {"", R"("shapes": [{"a": 1}, {"ph": "X", "cat": "kernel", "ts": 1, "dur": 1}], )"};
  Sample sample{R"({"deviceProperties": [{"id": 0}, {"id": 1}], "traceEvents": [)"};
  const char* gap = random() % 2 == 0 ? "," : ",\r\n  ";
  for (int event = 0; event < 60; ++event) {
    const bool mended = broken && random() % 8 == 0;
    if (broken && random() % 16 == 0) {
      sample.text += fmt::format(R"({{"ph": "X", "cat": "kernel", "args": [[[}}{})", gap);
      ++sample.skipped;
    }
    sample.text += fmt::format(R"({{"ph": "X", "cat": "kernel", "name": "{}", "ts": {}, "dur": 1.5, )"
                               R"("args": {{{}"stream": 7}}}}{})",
                               (mended ? kBrokenNames : kNames).at(random() % 4), 10 * event,
                               kArguments.at(broken ? 0 : random() % 2), event < 59 ? gap : "");
    ++sample.kernels;
    sample.mended += mended ? 1 : 0;
  }
  sample.text += R"(], "after": [{"id": 0}, {"id": 1}], "distributedInfo": {"rank": 3}})";
  return sample;
}

class KinetoWindows : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  Recording read(const std::string& text, KinetoOptions options) {
    std::ofstream(path_, std::ios::binary) << text;
    return read_kineto(path_, options);
  }

 private:
  std::filesystem::path path_ = testing::TempDir() + fmt::format("kineto-{}.json", getpid());
};

TEST_F(KinetoWindows, GiveEveryEventAtAnySize) {
  std::mt19937 random(7);
  for (int round = 0; round < 400; ++round) {
    const Sample sample = random_trace(random, round % 2 == 1);
    const Recording recording = read(sample.text, {.threads = 1 + random() % 3, .window_bytes = 1 + random() % 900});
    SCOPED_TRACE(round);
    ASSERT_EQ(recording.processes.at(0).activities.size(), sample.kernels);
    ASSERT_EQ(recording.processes.at(0).rank, 3);
    ASSERT_EQ(recording.source->mended, sample.mended);
    ASSERT_EQ(recording.source->skipped, sample.skipped);
    ASSERT_FALSE(recording.source->cut_short);
  }
}

TEST_F(KinetoWindows, GiveTheWholeEventsOfAFileCutAnywhere) {
  std::mt19937 random(8);
  const std::string text = random_trace(random, false).text;
  constexpr std::string_view kEnd = R"("stream": 7}})";
  for (std::size_t length = text.find(kEnd) + kEnd.size(); length < text.size(); length += 1 + random() % 16) {
    std::size_t whole = 0;
    for (std::size_t at = 0; (at = text.find(kEnd, at + 1)) <= length - kEnd.size();) ++whole;
    const Recording recording = read(text.substr(0, length), {.threads = 2, .window_bytes = 500});
    ASSERT_EQ(recording.processes.at(0).activities.size(), whole) << length;
    ASSERT_TRUE(recording.source->cut_short) << length;
  }
}

TEST_F(KinetoWindows, LoseLittleToAChangedByte) {
  std::mt19937 random(9);
  for (int round = 0; round < 600; ++round) {
    Sample sample = random_trace(random, true);
    const std::size_t first = sample.text.find("kernel");
    const std::size_t at = first + random() % (sample.text.rfind("kernel") - first);
    sample.text[at] = "\"{}[],:\\ \n0"[random() % 11];
    const Recording recording = read(sample.text, {.threads = 2, .window_bytes = 700});
    ASSERT_GE(recording.processes.at(0).activities.size() + 2, sample.kernels)
        << sample.text.substr(at - std::min<std::size_t>(at, 80), 160);
  }
}

}  // namespace
}  // namespace kerntime
