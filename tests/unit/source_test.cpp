#include <gmock/gmock.h>

#include "source/flow.hpp"
#include "source/macros.hpp"
#include "source/queries.hpp"

namespace kerntime::source {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

constexpr std::string_view kScript = R"py(start = time.time()
@torch.no_grad()
def step(
    x,
):
    def inner():
        return x.item()
    """x.item()"""
    # x.item()
    y = x.getitem(0)
    return y.item()
class Model:
    def step(self):
        self.loss.item()
print(time.time() - start))py";

TEST(SourceQueries, TheLinesThatCallAreThoseOfTheFunctionItself) {
  const Tree tree(Grammar::python, kScript);
  for (const std::uint32_t near : {2, 3, 10}) EXPECT_THAT(lines_that_call(tree, "step", near, "item"), ElementsAre(11));
  EXPECT_THAT(lines_that_call(tree, "step", 13, "item"), ElementsAre(14));
  EXPECT_THAT(lines_that_call(tree, "<module>", 0, "time"), ElementsAre(1, 15));
  EXPECT_THAT(lines_that_call(tree, "<module>", 0, "item"), IsEmpty());
}

TEST(SourceQueries, NoLineCallsIfTheSourceHasChanged) {
  const Tree tree(Grammar::python, kScript);
  for (const std::uint32_t near : {0, 1, 15, 99}) EXPECT_THAT(lines_that_call(tree, "step", near, "item"), IsEmpty());
}

TEST(SourceQueries, ALineCallsNothingInItsCommentsOrItsText) {
  const Line line(Grammar::python, R"py(if f(x).item() > float(f"{a.b.cpu()} c.get()"):  # d.set())py");
  EXPECT_THAT(line.callees, ElementsAre("f", ".item", "float", "a.b.cpu"));
  EXPECT_TRUE(line.is_condition);
}

TEST(SourceQueries, ANameMatchesWholePartsOfACallee) {
  EXPECT_TRUE(is_call_of("a.b.cpu", ".cpu") && is_call_of(".item", "item") && is_call_of("float", "float"));
  EXPECT_FALSE(is_call_of("float", ".float") || is_call_of(".item", "tem"));
}

TEST(SourceQueries, ALoopIsEmptyIfItOpensNoBlock) {
  EXPECT_TRUE(Line(Grammar::cpp, "while (!*done) {}  // {").is_empty_loop);
  EXPECT_FALSE(Line(Grammar::cpp, "while (!*done) {").is_empty_loop);
  EXPECT_FALSE(Line(Grammar::cpp, "// while (!*done);").is_loop);
}

TEST(SourceQueries, IncludesAndImportsNameFiles) {
  EXPECT_THAT(files_named_in(Grammar::cpp, "#if A\n#include \"a/b.h\"\n#endif\n// #include \"c.h\""),
              ElementsAre("a/b.h"));
  EXPECT_THAT(files_named_in(Grammar::python, "from .a import b as c"),
              UnorderedElementsAre("a.py", "a/__init__.py", "a/b.py", "a/b/__init__.py"));
}

std::string expanded(const std::string& text) {
  Macros macros;
  macros.define(text);
  std::string result = macros.expand(text);
  std::erase(result, ' ');
  return result;
}

TEST(Macros, KeepEveryLineWhereItWas) {
  EXPECT_EQ(expanded("#define A(x, ...) \\\n f(#x, t_##x, __VA_ARGS__)\nA(b,\n1, (2, 3)); c;"),
            "\n\nf(\"b\",t_b,1,(2,3))\n;c;\n\n");
}

TEST(Macros, ThatUseThemselvesOrExplodeComeToAnEnd) {
  EXPECT_EQ(expanded("#define A B + A\n#define B A\nA;"), "\n\nA+A;\n\n");
  std::string text;
  for (char name = 'B'; name < 'P'; ++name) {
    text += std::string("#define ") + name;
    for (int copy = 0; copy < 8; ++copy) text += std::string(" ") + static_cast<char>(name + 1);
    text += '\n';
  }
  EXPECT_LT(expanded(text + "B;").size(), 1'000'000U);
}

// The script reads a clock on its first and last lines.
Flow flow_in(Grammar grammar, const std::string& text) {
  const auto last = static_cast<std::uint32_t>(std::ranges::count(text, '\n') + 1);
  const std::vector<ClockSite> sites = {{{{0, "file", "<module>", "", 1}}}, {{{1, "file", "<module>", "", last}}}};
  return follow_clocks(Code({{"file", {grammar, {{1, text}}}}}), sites, {{0}, {1}});
}

TEST(Flow, GoesOnPastSyntaxErrorsAndStrayBytes) {
  EXPECT_EQ(flow_in(Grammar::python, "a = time()\nx = = 1\n\xFF\x01 ?\ny = 2\nprint(time() - a)").meetings.size(), 1U);
  EXPECT_EQ(flow_in(Grammar::cpp, "auto \xE9 = now();\nint @ = ) 1;\n} x;\nf(now() - \xE9);").meetings.size(), 1U);
}

TEST(Flow, LeavesOutWhatIsNestedTooDeeply) {
  const std::string deep = std::string(20'000, '(') + "a" + std::string(20'000, ')');
  EXPECT_EQ(flow_in(Grammar::python, "a = time()\nb = " + deep + "\nprint(time() - a)").meetings.size(), 1U);
}

TEST(Flow, ThatRunsOutOfStepsSaysThatItLostTheReads) {
  std::string text = "a = time()\ndef f(t):\n";
  for (int call = 0; call < 20; ++call) text += " f(t)\n";
  const Flow flow = flow_in(Grammar::python, text + "f(a)\nprint(time() - a)");
  EXPECT_THAT(flow.fates, ElementsAre(Fate::lost, Fate::lost));
}

}  // namespace
}  // namespace kerntime::source
