#include <gmock/gmock.h>

#include "resolve/python_files.hpp"
#include "source/python_lines.hpp"

namespace kerntime {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::array<std::string_view, 15> kSource = {
    "start = time.time()",
    "@torch.no_grad()",
    "def step(",
    "    x,",
    "):",
    "    def inner():",
    "        return x.item()",
    "",
    "    # x.item()",
    "    y = x.getitem(0)",
    "    return y.item()",
    "class Model:",
    "    def step(self):",
    "        self.loss.item()",
    "print(time.time() - start)",
};

TEST(PythonLines, AreThoseOfTheFunctionItself) {
  for (const std::uint32_t near : {2, 3, 10})
    EXPECT_THAT(lines_that_call(kSource, "step", near, "item"), ElementsAre(11));
  EXPECT_THAT(lines_that_call(kSource, "step", 13, "item"), ElementsAre(14));
  EXPECT_THAT(lines_that_call(kSource, "<module>", 0, "time"), ElementsAre(1, 15));
  EXPECT_THAT(lines_that_call(kSource, "<module>", 0, "item"), IsEmpty());
}

TEST(PythonLines, AreUnknownIfTheSourceHasChanged) {
  for (const std::uint32_t near : {0, 1, 15, 99})
    EXPECT_THAT(lines_that_call(kSource, "step", near, "item"), IsEmpty());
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
}  // namespace kerntime
