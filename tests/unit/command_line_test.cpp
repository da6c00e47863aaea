#include "base/command_line.hpp"

#include <gmock/gmock.h>

#include <random>

namespace kerntime::test {
namespace {

using testing::ElementsAre;

TEST(CommandLine, QuotesOnlyWhatAShellWouldChange) {
  EXPECT_EQ(command_line({"./größe", "--size=1,2", "5%"}), "./größe --size=1,2 5%");
  EXPECT_EQ(command_line({"a b", "", "~", "#1", "`id`", "x[0]", "{a,b}"}), "'a b' '' '~' '#1' '`id`' 'x[0]' '{a,b}'");
  EXPECT_EQ(command_line({"python", "-c", "print('a')"}), R"sh(python -c 'print('\''a'\'')')sh");
}

TEST(CommandLine, GivesBackItsWords) {
  constexpr std::string_view kCharacters = "a-' \"\\\n$";
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> words(random() % 5);
    for (std::string& word : words) {
      for (std::size_t left = random() % 6; left > 0; --left) word += kCharacters[random() % kCharacters.size()];
    }
    ASSERT_EQ(command_words(command_line(words)), words) << command_line(words);
  }
}

TEST(CommandLine, ReadsTextThatStopsHalfWay) {
  EXPECT_THAT(command_words("  a  'b c"), ElementsAre("a", "b c"));
  EXPECT_THAT(command_words("a\\"), ElementsAre("a\\"));
}

}  // namespace
}  // namespace kerntime::test
