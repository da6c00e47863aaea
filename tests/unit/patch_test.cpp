// Edits of source. tests/recorded applies and compiles the patches for real programs.
#include <gtest/gtest.h>

#include <random>

#include "patch/diff.hpp"
#include "patch/edits.hpp"

namespace kerntime::patch {
namespace {

using source::Grammar;
constexpr std::string_view kDeclined = "declined";

std::string with_changes(std::string_view text, const TextEdits& edits) {
  std::string result;
  std::size_t line = 1;
  const auto take_line = [&] {
    const std::string_view taken = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(taken.size());
    ++line;
    return taken;
  };
  for (const LineEdit& change : as_lines(text, edits)) {
    while (line < change.line) result += take_line();
    for (std::size_t i = 0; i < change.removed; ++i) take_line();
    result += change.text;
  }
  return result.append(text);
}

// The line to edit has an @ in front. C++ is the body of a function.
std::string edited(Grammar grammar, std::string text,
                   const std::function<TextEdits(const SourceText&, std::uint32_t)>& edit) {
  const std::string head = grammar == Grammar::cpp ? "__global__ void k() {} int main() { k<<<1, 1>>>();\n" : "";
  const std::string tail = grammar == Grammar::cpp ? "\n}" : "";
  text = head + text + tail;
  const auto line = static_cast<std::uint32_t>(std::ranges::count(text.substr(0, text.find('@')), '\n') + 1);
  std::erase(text, '@');
  try {
    const std::string result = with_changes(text, edit(SourceText(grammar, text), line));
    return result.substr(head.size(), result.size() - head.size() - tail.size());
  } catch (const Declined&) {
    return std::string(kDeclined);
  }
}

using Examples = std::vector<std::pair<std::string, std::string_view>>;

void expect_edits(Grammar grammar, const Examples& examples,
                  const std::function<TextEdits(const SourceText&, std::uint32_t)>& edit) {
  for (const auto& [before, after] : examples) EXPECT_EQ(edited(grammar, before, edit), after) << before;
}

TextEdits remove_before_copy(const SourceText& file, std::uint32_t line) {
  const CallName cover{.called = {Called::Kind::function, "cudaMemcpy"}, .line = line + 1};
  return remove_wait(file, line, &cover);
}

TEST(Patch, PinsABufferRoundALoopThatKeepsIt) {
  const std::string copy = "  @cudaMemcpy(d, h.data(), n * sizeof(int), cudaMemcpyHostToDevice);\n";
  const auto loop = [&](const char* more) { return "for (int i = 0; i < 9; ++i) {\n" + copy + more + "}"; };
  expect_edits(
      Grammar::cpp,
      {{loop("  h[0] = i;\n"),
        "cudaHostRegister((void*)h.data(), n * sizeof(int), cudaHostRegisterDefault);\nfor (int i = 0; i < 9; ++i) {\n"
        "  cudaMemcpy(d, h.data(), n * sizeof(int), cudaMemcpyHostToDevice);\n  h[0] = "
        "i;\n}\ncudaHostUnregister((void*)h.data());"},
       {loop("  h.resize(i);\n"), kDeclined},
       {loop("  n *= 2;\n"), kDeclined},
       {loop("  read_next(h);\n"), kDeclined},
       {loop("  std::swap(h, g);\n"), kDeclined},
       {loop("  if (i) return 1;\n"), kDeclined},
       {loop("  cudaMemcpyAsync(e, h.data(), 4, cudaMemcpyHostToDevice);\n"), kDeclined},
       {"for (int i = 0; i < 9; ++i) {\n  std::vector<int> h(n);\n" + copy + "}", kDeclined},
       {"for (int i = 0; i < 9; ++i) {\n  @cudaMemcpy(d, h + i, 4, cudaMemcpyHostToDevice);\n}", kDeclined},
       {copy, kDeclined}},
      pin_round_loop);
}

TEST(Patch, PrefetchesTheArgumentsWhoseSizeTheFunctionShows) {
  const std::string made = "cudaMallocManaged(&a, n * 4);\n";
  expect_edits(Grammar::cpp,
               {{made + "@k<<<1, 1, 0, s>>>(a, n);",
                 "cudaMallocManaged(&a, n * 4);\n#if CUDART_VERSION >= 13000\ncudaMemPrefetchAsync(a, n * 4, "
                 "{cudaMemLocationTypeDevice, 0}, 0, s);\n"
                 "#else\ncudaMemPrefetchAsync(a, n * 4, 0, s);\n#endif\nk<<<1, 1, 0, s>>>(a, n);"},
                {made + "n *= 2;\n@k<<<1, 1>>>(a);", kDeclined},
                {made + "a = b;\n@k<<<1, 1>>>(a);", kDeclined},
                {made + "cudaSetDevice(1);\n@k<<<1, 1>>>(a);", kDeclined},
                {made + "@if (n) k<<<1, 1>>>(a);", kDeclined},
                {"{ int n = 1; " + made + "}\n@k<<<1, 1>>>(a);", kDeclined},
                {"@k<<<1, 1>>>(a);", kDeclined}},
               [](const SourceText& file, std::uint32_t line) { return prefetch_before_launch(file, line, true); });
}

// What becomes of a launch of a kernel with this body.
std::string reshaped(const std::string& body, const std::string& launch, const Reshaping& change) {
  const std::string head = "template <class T> __global__ void k() { " + body + " }\nvoid f(int n, dim3 grid) {\n";
  const std::string text = head + launch + "\n}";
  try {
    const std::string result = with_changes(text, reshape_launch(SourceText(Grammar::cpp, text), 3, change));
    return result.substr(head.size(), result.size() - head.size() - 2);
  } catch (const Declined&) {
    return std::string(kDeclined);
  }
}

Reshaping flat(std::uint32_t blocks, std::uint32_t threads, bool checks_bounds = true) {
  return {{{1000, 1, 1}, {32, 1, 1}}, {{blocks, 1, 1}, {threads, 1, 1}}, {checks_bounds}};
}

TEST(Patch, ANewShapeCoversAnyInputThatTheOldOneDid) {
  EXPECT_EQ(reshaped("", "k<<<1000, 32>>>();", flat(125, 256)), "k<<<125, 256>>>();");
  EXPECT_EQ(reshaped("", "k<<<(n + 31) / 32, 32, 0, s>>>();", flat(125, 256)),
            "k<<<(unsigned)((dim3((n + 31) / 32).x * 1ull * 32 + 255) / 256), 256, 0, s>>>();");
  EXPECT_EQ(reshaped("", "k<<<grid, n>>>();", flat(125, 256)),
            "k<<<dim3((unsigned)((grid.x * 1ull * n + 255) / 256), grid.y, grid.z), 256>>>();");
  EXPECT_EQ(reshaped("", "k<<<grid, dim3(32, 32)>>>();", {{{8, 4, 1}, {32, 32, 1}}, {{8, 32, 1}, {32, 4, 1}}}),
            "k<<<dim3(grid.x, (unsigned)((grid.y * 1ull * dim3(32, 32).y + 3) / 4), grid.z), dim3(32, 4)>>>();");
  EXPECT_EQ(reshaped("", "k<<<n, 32>>>();", flat(32000, 1)), "k<<<(unsigned)(n * 1ull * 32), 1>>>();");
  EXPECT_EQ(reshaped("", "k<<<grid, block>>>();", flat(100, 256)), kDeclined);
  EXPECT_EQ(reshaped("", "k<<<n++, 32>>>();", flat(125, 256)), kDeclined);
}

TEST(Patch, AGridIsRoundedUpOnlyForAKernelThatChecksItsBounds) {
  EXPECT_EQ(reshaped("", "k<<<n / 32, 32>>>();", flat(125, 256, false)), kDeclined);
  EXPECT_EQ(reshaped("", "k<<<n, 32>>>();", flat(2000, 16, false)),
            "k<<<(unsigned)((n * 1ull * 32 + 15) / 16), 16>>>();");
}

TEST(Patch, AGridIsFixedOnlyForAKernelThatStridesByIt) {
  for (const char* body : {"for (int i = t; i < n; i += blockDim.x * gridDim.x) {}",
                           "int all = gridDim.x, step = all * blockDim.x; while (i < n) i += step;"})
    EXPECT_EQ(reshaped(body, "k<float><<<n, 32>>>();", flat(16, 256)), "k<float><<<16, 256>>>();") << body;
  for (const char* body : {"if (i < n) a[i] = 0;", "for (int i = 0; i < n; ++i) sum += a[i * gridDim.x];",
                           "for (int i = t; i < n; i += gridDim.y) {}"}) {
    for (const char* launch : {"k<<<n, 32>>>();", "k<<<1000, 32>>>();", "elsewhere<<<n, 32>>>();"})
      EXPECT_EQ(reshaped(body, launch, flat(16, 256)), kDeclined) << body << launch;
  }
}

TEST(Patch, ABlockForEachRowKeepsItsGrid) {
  const std::string over_a_row = "for (int i = threadIdx.x; i < n; i += blockDim.x) {}";
  EXPECT_EQ(reshaped(over_a_row, "k<<<grid, 32>>>();", flat(1000, 256)), "k<<<grid, 256>>>();");
  EXPECT_EQ(reshaped(over_a_row, "k<<<n, 32>>>();", flat(1000, 8)), "k<<<n, 8>>>();");
  EXPECT_EQ(reshaped(over_a_row, "k<<<grid, 256>>>();", {{{1, 1, 1}, {256, 1, 1}}, {{1, 1, 1}, {128, 1, 1}}}),
            kDeclined);
  EXPECT_EQ(reshaped("a[threadIdx.x] = 0;", "k<<<grid, n>>>();", flat(1000, 64)), kDeclined);
}

TEST(Patch, SharedMemoryGrowsWithTheBlockAndStillFollowsTheInput) {
  const Reshaping change{{{9, 1, 1}, {64, 1, 1}, 256}, {{6, 1, 1}, {96, 1, 1}, 384}};
  EXPECT_EQ(reshaped("", "k<<<9, 64, 64 * sizeof(int)>>>();", change), "k<<<6, 96, 384>>>();");
  EXPECT_EQ(reshaped("", "k<<<9, 64, n + 4>>>();", change), "k<<<6, 96, (n + 4) * 3 / 2>>>();");
}

TEST(Patch, RemovesAWaitAndNothingElse) {
  expect_edits(Grammar::cpp,
               {{"a();\n@  cudaDeviceSynchronize();  // wait\nb();", "a();\nb();"},
                {"@a(); cudaStreamSynchronize(s[i]); b();", "a(); b();"},
                {"@a(); cudaDeviceSynchronize();  // both", "a();  // both"},
                {"@if (x) cudaDeviceSynchronize();\nb();", "if (x) {}\nb();"},
                {"#ifdef X\n@cudaDeviceSynchronize();\n#endif\nb();", "#ifdef X\n#endif\nb();"},
                {"@cudaDeviceSynchronize(); /* a\nb */", "/* a\nb */"},
                {"@cudaStreamSynchronize(s[i++]);", kDeclined},
                {"@cudaStreamSynchronize(next());", kDeclined},
                {"@cudaStreamSynchronize(a); cudaStreamSynchronize(b);", kDeclined},
                {"@WAIT();", kDeclined},
                {"#pragma omp single\n@cudaDeviceSynchronize();\nb();", kDeclined},
                {"@check(cuCtxSynchronize());", kDeclined}},
               remove_before_copy);
  expect_edits(Grammar::python,
               {{"if a:\n@    torch.cuda.synchronize()\nb()\n", "if a:\n    pass\nb()\n"},
                {"@a(); torch.cuda.current_stream().synchronize()\n", "a()\n"},
                {"@launch().synchronize()\n", kDeclined},
                {"@timeit(lambda: torch.cuda.synchronize())\n", kDeclined}},
               remove_before_copy);
}

TEST(Patch, KeepsTheCheckThatAWaitCarried) {
  expect_edits(Grammar::cpp,
               {{"@OK(cudaDeviceSynchronize());\ncudaMemcpy(a, b);", "OK(cudaGetLastError());\nOK(cudaMemcpy(a, b));"},
                {"OK(cudaGetLastError());\n@OK(cudaDeviceSynchronize());\nOK(cudaMemcpy(a));",
                 "OK(cudaGetLastError());\nOK(cudaMemcpy(a));"},
                {"@e = cudaDeviceSynchronize();\ne = cudaMemcpy(a);", "e = cudaGetLastError();\ne = cudaMemcpy(a);"},
                {"@if (cudaDeviceSynchronize()) return 1;\ncudaMemcpy(a);", kDeclined},
                {"@OK(cudaDeviceSynchronize());\nelsewhere();", kDeclined}},
               remove_before_copy);
}

TEST(Patch, MovesAWaitOnlyWhereItMeansTheSame) {
  const auto loop = [](const std::string& body) { return "for (int i = 0; i < n; ++i) {\n" + body + "\n}\nb();"; };
  expect_edits(Grammar::cpp,
               {{loop("  a(s);\n@  OK(cudaStreamSynchronize(s));\n  std::swap(x, y);"),
                 "for (int i = 0; i < n; ++i) {\n  a(s);\n  std::swap(x, y);\n}\nOK(cudaStreamSynchronize(s));\nb();"},
                {"while (x) {\n  do {\n    a();\n@    cudaDeviceSynchronize();\n  } while (y);\n}\nb();",
                 "while (x) {\n  do {\n    a();\n  } while (y);\n}\ncudaDeviceSynchronize();\nb();"},
                {loop("@cudaStreamSynchronize(s[i]);"), kDeclined},
                {loop("auto s = t;\n@cudaStreamSynchronize(s);"), kDeclined},
                {loop("make(&s);\n@cudaStreamSynchronize(s);"), kDeclined},
                {loop("@cudaStreamSynchronize(s);\ncudaStreamDestroy(s);"), kDeclined},
                {loop("@cudaDeviceSynchronize();\nif (i == n - 1) print(x);"), kDeclined},
                {loop("@cudaDeviceSynchronize();\nreport(i);"), kDeclined},
                {loop("@cudaDeviceSynchronize();\ncudaEventElapsedTime(t, a, b);"), kDeclined},
                {loop("if (x) return 1;\n@cudaDeviceSynchronize();"), kDeclined},
                {loop("if (x) {\n@cudaDeviceSynchronize();\n}"), kDeclined},
                {"if (x)\n" + loop("@cudaDeviceSynchronize();"), kDeclined},
                {"@cudaDeviceSynchronize();", kDeclined}},
               move_wait_after_loop);
  expect_edits(Grammar::python,
               {{"def f():\n\tfor i in r:\n\t\ta()\n@\t\ttorch.cuda.synchronize()\n\tb()\n",
                 "def f():\n\tfor i in r:\n\t\ta()\n\ttorch.cuda.synchronize()\n\tb()\n"},
                {"for s in r:\n  a()\n@  s.synchronize()\n", kDeclined},
                {"for i in r:\n  with Stream() as s:\n    a()\n@  s.synchronize()\n", kDeclined},
                {"for i in r:\n  a()\n@  s.synchronize()\nelse:\n  b()\n", kDeclined}},
               move_wait_after_loop);
}

TEST(Patch, InsertsAWaitInTheFilesOwnStyle) {
  const auto before_now = [](Framework framework) {
    return [=](const SourceText& file, std::uint32_t line) {
      return wait_before_call(file, {line, "now", true}, framework);
    };
  };
  expect_edits(Grammar::cpp,
               {{"OK(cudaFree(0));\n\tt = f(a,\n@\t  Clock::now());",
                 "OK(cudaFree(0));\n\tOK(cudaDeviceSynchronize());\n\tt = f(a,\n\t  Clock::now());"},
                {"@k<<<1, 1>>>(); t = now();", "k<<<1, 1>>>(); cudaDeviceSynchronize(); t = now();"},
                {"@if (x) t = now();", "if (x) { cudaDeviceSynchronize(); t = now(); }"},
                {"cudaCheck(cudaFree(0));\n@t = now();",
                 "cudaCheck(cudaFree(0));\ncudaCheck(cudaDeviceSynchronize());\nt = now();"},
                {"@TOC(t);", "cudaDeviceSynchronize();\nTOC(t);"},
                {"@TIME(run(x));", kDeclined},
                {"@print(run(x), now());", kDeclined},
                {"@print(run(), now());", kDeclined},
                {"@a = now(); b = now();", kDeclined},
                {"@while (now() < end) a();", kDeclined},
                {"@for (auto t = now();;) a();", kDeclined}},
               before_now(Framework::cuda));
  expect_edits(
      Grammar::python,
      {{"import torch.nn\r\n@t = now()\r\n", "import torch.nn\r\ntorch.cuda.synchronize()\r\nt = now()\r\n"},
       {"import torch as th\n@if a: t = now()\n", "import torch as th\nif a: th.cuda.synchronize(); t = now()\n"},
       {"import torch\n@t = now('cpu')\n",
        "import torch\nif torch.cuda.is_available(): torch.cuda.synchronize()\nt = now('cpu')\n"},
       {"import torch\n@a('cpu'); t = now()\n", kDeclined},
       {"from torch import nn\n@t = now()\n", kDeclined},
       {"import torch\n@t = (model(x), now())\n", kDeclined},
       {"import torch\n@t = run(), now()\n", kDeclined},
       {"import torch\n@t = dict(y=x * x, t=now())\n", kDeclined},
       {"import torch\n@t += 2 * (now() - s)\n", "import torch\ntorch.cuda.synchronize()\nt += 2 * (now() - s)\n"},
       {"import torch\ndef f():\n@  t = now()\n  import torch.cuda\n", kDeclined},
       {"import torch\ndef f(torch):\n  def g():\n@    t = now()\n", kDeclined},
       {"import torch\ndef f():\n  torch.mm(a, b)\n@  t = now()\n",
        "import torch\ndef f():\n  torch.mm(a, b)\n  torch.cuda.synchronize()\n  t = now()\n"},
       {"import torch\n@t = [now() for _ in r]\n", kDeclined}},
      before_now(Framework::torch));
}

TEST(Patch, WarmsUpWithoutRunningAnything) {
  const auto timed = [](const std::string& work) { return "@a = now();\n" + work + "\nb = now();"; };
  expect_edits(Grammar::cpp,
               {{timed("k<<<1, 1>>>();"),
                 "cudaFree(0);\n{ cudaFuncAttributes loaded; cudaFuncGetAttributes(&loaded, k); }\na = now();\nk<<<1, "
                 "1>>>();\nb = now();"},
                {timed("other<<<1, 1>>>();"), kDeclined},
                {timed("solve(x);"), kDeclined},
                {timed("cudaSetDevice(1);"), kDeclined}},
               [](const SourceText& file, std::uint32_t line) {
                 return load_before_timer(file, {line, "now"}, line + 2, true);
               });
}

TEST(Patch, EditsAsLinesGiveTheSameText) {
  std::minstd_rand random(1);
  const auto any_text = [&](std::size_t most) {
    std::string text(random() % most, 'a');
    for (char& c : text) c = "ab\n"[random() % 3];
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::string text = any_text(30) + "c";
    std::string expected;
    TextEdits edits;
    std::size_t done = 0;
    for (std::size_t from = random() % 8; from < text.size(); from = done + 1 + random() % 8) {
      edits.push_back({from, std::min(from + random() % 4, text.size()), any_text(4)});
      expected += text.substr(done, from - done) + edits.back().text;
      done = edits.back().to;
    }
    EXPECT_EQ(with_changes(text, edits), expected + text.substr(done)) << text;
  }
}

}  // namespace
}  // namespace kerntime::patch
