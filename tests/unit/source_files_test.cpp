#include <gtest/gtest.h>

#include <unistd.h>

#include <fstream>

#include "base/files.hpp"
#include "program.hpp"
#include "resolve/pairing/pairing.hpp"
#include "runner/logs/excerpts.hpp"

namespace kerntime::test {
namespace {

TEST(SourceFiles, AreReadAgainOnlyWhileTheyHaveTheirDigests) {
  const std::string path = testing::TempDir() + "kerntime-source-" + std::to_string(getpid()) + ".cu";
  Trace trace;
  trace.source_files.add({path, digest_of("int a;")});
  EXPECT_FALSE(reload_sources(trace));
  std::ofstream(path) << "int b;";
  EXPECT_FALSE(reload_sources(trace));
  EXPECT_TRUE(trace.whole_sources.empty());
  std::ofstream(path) << "int a;";
  ASSERT_TRUE(reload_sources(trace));
  EXPECT_EQ(trace.whole_sources.at(0).text, "int a;");
  std::remove(path.c_str());
}

TEST(SourceFiles, GiveWayToWhatTheFlowFoundInThem) {
  Program p;
  const Step start = p.read_clock("");
  p.launch();
  const Step stop = p.read_clock("");
  Trace trace = p.trace();
  const std::string file(trace.text(trace.frames.front().file));
  const std::string text = "int main() {" + std::string(start.line - 1, '\n') + "auto a = now();" +
                           std::string(stop.line - start.line, '\n') + "show(now() - a); }";
  trace.whole_sources.push_back({file, file, text});
  keep_clock_flow(trace);
  EXPECT_TRUE(trace.whole_sources.empty());
  EXPECT_EQ(trace.source_files.at(0).digest, digest_of(text));
  ASSERT_EQ(trace.subtractions.size(), 1U);
  EXPECT_EQ(std::pair(trace.subtractions.at(0).start, trace.subtractions.at(0).stop), std::pair(start.id, stop.id));
}

}  // namespace
}  // namespace kerntime::test
