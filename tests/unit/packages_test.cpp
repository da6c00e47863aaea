#include "wire/packages.hpp"

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <random>

#include "resolve/program.hpp"

namespace kerntime::packages_test {
namespace {

TEST(Patterns, MatchAsTheShellsDo) {
  std::mt19937 random(19);
  const auto text_of = [&](std::string_view letters) {
    std::string text(random() % 7, ' ');
    for (char& letter : text) letter = letters[random() % letters.size()];
    return text;
  };
  for (int round = 0; round < 20'000; ++round) {
    const std::string pattern = text_of("ab**^");
    const std::string text = text_of("aabB");
    std::string for_shell;
    for (const char letter : pattern) for_shell += letter == '^' ? "[[:upper:]]" : std::string(1, letter);
    ASSERT_EQ(fits_pattern(pattern, text), fnmatch(for_shell.c_str(), text.c_str(), 0) == 0) << pattern << " " << text;
  }
}

TEST(KnownPackages, AreFoundByTheirFolderAndNotByAScriptsName) {
  EXPECT_EQ(traits_of(Code::package, "/v/site-packages/cupyx/profiler/_time.py"), trait::cupy);
  EXPECT_EQ(traits_of(Code::package, "/v/site-packages/jax_plugins/xla_cuda12/plugin.so"), trait::jax);
  EXPECT_EQ(traits_of(Code::package, "cupy_benchmark.py"), 0U);
  EXPECT_EQ(traits_of(Code::package, "/home/a/torch/train.py"), 0U);
}

// A script of one line, whose calls have the native frames and the package's functions that they are given.
class Script {
 public:
  explicit Script(std::string_view line) {
    trace_.threads.add({});
    const TextId file = intern_("/home/a/train.py");
    trace_.source_lines.add({file, 1, intern_(line)});
    line_ = on({}, {.language = Language::python, .function = intern_("<module>"), .file = file, .line = 1});
  }

  CallId call(CallKind kind, std::initializer_list<std::string_view> natives = {}, std::string_view file = "",
              std::string_view function = "") {
    StackId stack = line_;
    if (!file.empty())
      stack = on(stack, {.language = Language::python, .function = intern_(function), .file = intern_(file)});
    const ModuleId module = trace_.modules.add({.path = intern_("/v/site-packages/some/compiled.so")});
    stack = on(stack, {.module = module});
    for (const std::string_view native : natives) stack = on(stack, {.module = module, .function = intern_(native)});
    return trace_.calls.add({.kind = kind, .thread = ThreadId(0), .stack = stack});
  }

  [[nodiscard]] Origin origin(CallId call) const { return Program(trace_).sites.origin(call); }

 private:
  StackId on(StackId caller, Frame frame) { return trace_.stacks.add({trace_.frames.add(frame), caller}); }

  Trace trace_;
  Interner intern_{trace_};
  StackId line_;
};

TEST(ScriptsWaits, AreTheUsersByWhatIsCalledAndNotByAVariablesName) {
  for (const auto& [line, copies_first, is_users] : {std::tuple{"s.synchronize()", false, true},
                                                     {"a.get(blocking=False); s.synchronize()", true, true},
                                                     {"finish()", false, true},
                                                     {"sync = a.get()", true, false},
                                                     {"synchronize = float(sync)", true, false},
                                                     {"sync(a)", true, false}}) {
    Script script(line);
    if (copies_first) script.call(CallKind::copy);
    EXPECT_EQ(script.origin(script.call(CallKind::wait_stream)).direct, is_users) << line;
  }
}

TEST(ScriptsWaits, InsideAConvolutionAreCudnnsSearch) {
  Script script("y = model(x)");
  const auto free_in = [&](std::string_view function) {
    return script.origin(
        script.call(CallKind::free, {function}, "/v/site-packages/torch/nn/modules/conv.py", "forward"));
  };
  EXPECT_TRUE(free_in("at::_ops::cudnn_convolution::call(at::Tensor const&)").deliberate);
  EXPECT_TRUE(free_in("at::_ops::convolution_backward::call(at::Tensor const&)").deliberate);
  EXPECT_FALSE(free_in("at::_ops::nonzero::call(at::Tensor const&)").deliberate);
}

TEST(ScriptsCalls, AreNamedByTheirOperatorAndTheirLine) {
  for (const auto& [line, operation, name, request] :
       {std::tuple{"total += float(loss)  # loss.item()", "item", "float(tensor)", Request::value},
        {"x = table.get(key).cuda()", "to_device", ".cuda()", Request::copy},
        {"rows = x.tolist()", "_to_copy", ".tolist()", Request::value},
        {"best = x.topk(3)", "topk", "aten::topk", Request::value},
        {"while x:", "is_nonzero", "`if tensor:`", Request::branch}}) {
    Script script(line);
    const Origin origin =
        script.origin(script.call(CallKind::copy, {"at::_ops::" + std::string(operation) + "::call()"}));
    EXPECT_EQ(origin.api, name);
    EXPECT_EQ(origin.request, request) << line;
  }
}

}  // namespace
}  // namespace kerntime::packages_test
