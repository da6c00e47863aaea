// Real recordings, judged again with other names and another layout for their source.
#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <set>
#include <sstream>

#include "analysis/analyse.hpp"
#include "analysis/rules/rule.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"
#include "formats/kt.hpp"
#include "resolve/python_run.hpp"
#include "source/code.hpp"

namespace kerntime::test {
namespace {

namespace fs = std::filesystem;

void find_variables(const source::Node& node, std::set<std::string>& variables, std::set<std::string>& called) {
  if (node.kind == source::Kind::declare && node.name != "self") variables.insert(node.name);
  if (node.kind == source::Kind::assign && node.parts[0].kind == source::Kind::member)
    variables.insert(node.parts[0].name);
  if (node.kind == source::Kind::call || node.kind == source::Kind::function) called.insert(node.name);
  for (const source::Node& part : node.parts) find_variables(part, variables, called);
}

// Each variable gets a name that suggests what it is not. What is called keeps its name, as the frames do.
std::string renamed(const std::string& text, source::Grammar grammar, std::mt19937& random) {
  constexpr std::array kMisleading = {"seed", "deadline", "engine_start", "stop", "start", "log", "sync", "elapsed"};
  std::set<std::string> variables;
  std::set<std::string> called;
  const source::Code code({{"", {grammar, {{1, text}}}}});
  find_variables(code.files.at("").root, variables, called);
  std::map<std::string, std::string> names;
  for (const std::string& name : variables) {
    if (!called.contains(name) && !contains(text, name + "(") && !name.empty())
      names[name] = kMisleading.at(random() % kMisleading.size()) + ('_' + std::to_string(names.size()));
  }
  std::string result;
  std::string word;
  for (const char letter : text) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      word += letter;
      continue;
    }
    const bool is_prefix = letter == '"' || result.ends_with('\\');
    result += (names.contains(word) && !is_prefix ? names[word] : word) + letter;
    word.clear();
  }
  return result;
}

struct Layout {
  std::vector<std::string> lines;
  std::vector<std::uint32_t> moved = {0};  // where each line's calls now are
};

// Adds comments and long gaps, changes the indentation, and breaks assignments in two.
Layout laid_out(const std::string& text, bool is_python, std::mt19937& random) {
  Layout layout;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const bool is_continued = !layout.lines.empty() && layout.lines.back().ends_with('\\');
    if (!is_continued && random() % 4 == 0) {
      layout.lines.emplace_back(is_python ? "# stop - start" : "/* stop - start */");
      layout.lines.resize(layout.lines.size() + (random() % 8 == 0 ? 70 : 1));
    }
    const std::size_t indent = std::min(line.find_first_not_of(' '), line.size());
    line.replace(0, indent, is_python ? indent : random() % 3, '\t');
    const std::size_t equals = line.find(" = ");
    if (!is_continued && equals < line.find_first_of("(#\"/{[") && random() % 2 == 0) {
      layout.lines.push_back(line.substr(0, equals) + (is_python ? "=\\" : "="));
      line.erase(0, equals + 2);
    }
    layout.lines.push_back(line);
    layout.moved.push_back(static_cast<std::uint32_t>(layout.lines.size()));
  }
  return layout;
}

void put_source(Trace& trace, const fs::path& program, const Layout& layout) {
  trace.source_lines.clear();
  std::set<TextId> files;
  for (Frame& frame : trace.frames) {
    if (file_name(trace.text(frame.file)) != program.filename().native()) continue;
    frame.line = layout.moved.at(frame.line);
    if (frame.line != 0)
      trace.source_lines.add({frame.file, frame.line, trace.texts.add({layout.lines[frame.line - 1]})});
    files.insert(frame.file);
  }
  std::string whole;
  for (const std::string& line : layout.lines) whole += line + "\r\n";
  for (const TextId file : files)
    trace.whole_sources.push_back({std::string(trace.text(file)), program, whole, program.extension() == ".py"});
}

std::multiset<std::string> verdicts_on(Recording recording, const fs::path& program, const Layout* to_move) {
  prepare_python_runs(recording);
  const Results results = analyse({&recording, 1});
  const auto at = [&](const Place& place) {
    if (!place.has_line()) return std::string(" nowhere");
    const SourceFrame& frame = place.stack[place.key_frame];
    const bool moves = to_move != nullptr && file_name(frame.file) == program.filename().native();
    return " " + std::to_string(moves ? to_move->moved.at(frame.line) : frame.line);
  };
  const auto number = [](auto verdict) { return " " + std::to_string(static_cast<int>(verdict)); };
  std::multiset<std::string> all = {results.summary.complete ? "complete" : "incomplete"};
  for (const Finding& each : results.findings)
    all.insert(std::string(each.rule->name) + at(each.place) + number(each.certain));
  for (const TimerSummary& each : results.timers)
    all.insert("timer" + at(each.start) + at(each.stop) + number(each.verdict) + number(each.count));
  for (const WaitSummary& each : results.waits) all.insert("wait" + at(each.place) + number(each.verdict));
  return all;
}

TEST(Renaming, AndReformattingALabelledProgramChangesNoVerdict) {
  const fs::path root = KERNTIME_CHECKOUT;
  std::set<fs::path> programs;
  for (const char* folder : {"tests/cases", "examples"})
    programs.insert(fs::recursive_directory_iterator(root / folder), {});
  std::size_t tried = 0;
  for (const fs::path& program : programs) {
    const fs::path kept = root / "tests/recordings" / program.filename().replace_extension(".kt");
    if (!is_regular_file(program) || !exists(kept)) continue;
    const Recording recorded = read_kt(kept);
    std::mt19937 random(digest_of(program.filename().native()));
    const bool is_python = program.extension() == ".py";
    const std::string text = read_file(program, limits::kTextFile);
    const std::string other = renamed(text, is_python ? source::Grammar::python : source::Grammar::cpp, random);
    ASSERT_NE(other, text) << program;
    const Layout layout = laid_out(other, is_python, random);
    Recording changed = recorded;
    for (Trace& trace : changed.processes) put_source(trace, program, layout);
    EXPECT_EQ(verdicts_on(changed, program, nullptr), verdicts_on(recorded, program, &layout)) << program;
    ++tried;
  }
  EXPECT_GT(tried, 130U);
}

}  // namespace
}  // namespace kerntime::test
