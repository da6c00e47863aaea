#include "base/command_line.hpp"

#include <algorithm>
#include <cctype>

#include "base/names.hpp"
#include "base/secrets.hpp"

namespace kerntime {
namespace {

bool needs_no_quotes(unsigned char c) {
  return c > 127 || std::isalnum(c) != 0 ||
         std::string_view("_-./+,=:@%").find(static_cast<char>(c)) != std::string::npos;
}

std::string for_a_shell(const std::string& word) {
  if (!word.empty() && std::ranges::all_of(word, needs_no_quotes)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
  return quoted + "'";
}

// A word as a shell would pass it on, and where it is written. A sign that parts commands is a word too.
struct ShellWord {
  std::string text;
  std::size_t start = 0, end = 0;
};

constexpr std::string_view kSpaces = " \t\r\n", kShellSigns = ";&|";

std::vector<ShellWord> shell_words(std::string_view line) {
  const auto ends_word = [&](std::size_t at) {
    return contains(kSpaces, line.substr(at, 1)) || contains(kShellSigns, line.substr(at, 1));
  };
  std::vector<ShellWord> words;
  for (std::size_t at = 0; (at = line.find_first_not_of(kSpaces, at)) != kNowhere;) {
    ShellWord& word = words.emplace_back(ShellWord{.start = at});
    if (ends_word(at)) {
      word.text = line[at++];
    } else {
      for (char quote = 0; at < line.size() && (quote != 0 || !ends_word(at)); ++at) {
        if (quote == 0 ? line[at] == '\'' || line[at] == '"' : line[at] == quote) {
          quote = quote == 0 ? line[at] : '\0';
          continue;
        }
        if (quote != '\'' && line[at] == '\\' && at + 1 < line.size()) ++at;
        word.text += line[at];
      }
    }
    word.end = at;
  }
  return words;
}

bool is_option(std::string_view word) { return word.starts_with("--") || (word.size() == 2 && word.front() == '-'); }

// As after sh's -c or -lc, and Python's -c.
bool takes_a_script(std::string_view word) { return word.starts_with('-') && word.size() <= 5 && word.ends_with('c'); }

// An argument may be a command itself, so words and text are searched in turn.
class Redactor {
 public:
  std::vector<std::string> in_words(const std::vector<std::string>& words, int depth = 0) {
    std::vector<std::string> shown;
    std::string_view client;
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::string& word = words[at];
      const std::string_view before = at > 0 ? std::string_view(words[at - 1]) : "";
      if (contains(kShellSigns, word) && !word.empty()) client = {};
      if (const std::size_t start = start_of_secret(client, before, word); start < word.size()) {
        shown.push_back(replaced(word, {std::string_view(word).substr(start)}));
      } else {
        shown.push_back(replaced(word, secrets_within(word, !takes_a_script(before))));
        if (word.find_first_of(kSpaces) != kNowhere) shown.back() = in_text(shown.back(), depth + 1);
      }
      if (is_any_of(file_name(word), {"sshpass", "mysql", "login", "wandb"}) && client != "wandb")
        client = file_name(word);
      if (client == "sshpass" && before == "-p") client = {};  // the rest is another program's
    }
    return shown;
  }

  std::string in_text(std::string_view line, int depth = 0) {
    constexpr int kDeepestQuoting = 8;
    if (depth > kDeepestQuoting) return std::string(kRedacted);
    const std::string text = replaced(line, secrets_within(line, false));
    const std::vector<ShellWord> written = shell_words(text);
    std::vector<std::string> words(written.size());
    std::ranges::transform(written, words.begin(), &ShellWord::text);
    words = in_words(words, depth);
    std::string shown;
    std::size_t copied = 0;
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (words[at] == written[at].text) continue;
      shown += text.substr(copied, written[at].start - copied) + for_a_shell(words[at]);
      copied = written[at].end;
    }
    return shown + text.substr(copied);
  }

  [[nodiscard]] const std::vector<std::string>& secrets() const { return secrets_; }

 private:
  // Of a secret that only the words before it give away. `client` is the last of them to name a program that logs in.
  static std::size_t start_of_secret(std::string_view client, std::string_view before, std::string_view word) {
    const bool has_short_option = !client.empty() && client != "wandb";  // elsewhere, -p is a port or a count
    if (has_short_option && word.starts_with("-p")) return 2;
    if (is_option(word) || contains(kShellSigns, word)) return kNowhere;
    if (before == "-p" ? has_short_option : before == "login" && client == "wandb") return 0;
    const std::string_view option = before.substr(before.rfind('=') + 1);
    if (option.starts_with('-') && names_a_secret(option, word)) return 0;
    const std::size_t colon = word.find(':');
    const bool is_login = is_any_of(option, {"-u", "--user", "--proxy-user"}) && colon != kNowhere &&
                          !contains(word, "://") && word.find_first_not_of("0123456789:") != kNowhere;
    return is_login ? colon + 1 : kNowhere;
  }

  std::string replaced(std::string_view text, const std::vector<std::string_view>& secrets) {
    std::string shown;
    for (const std::string_view secret : secrets) {
      shown.append(text.data(), secret.data()).append(kRedacted);
      text = {secret.data() + secret.size(), text.data() + text.size()};
      secrets_.emplace_back(secret);
    }
    return shown.append(text);
  }

  std::vector<std::string> secrets_;
};

}  // namespace

std::string command_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : Redactor().in_words(words)) line += (line.empty() ? "" : " ") + for_a_shell(word);
  return line;
}

std::string without_secrets(std::string_view line) { return Redactor().in_text(line); }

std::string without_secrets_of(const std::vector<std::string>& command, std::string text) {
  constexpr std::size_t kShortest = 4;  // a shorter one would be found in any number or word
  Redactor redactor;
  redactor.in_words(command);
  for (const std::string& secret : redactor.secrets()) {
    if (secret.size() < kShortest) continue;
    for (std::size_t at = 0; (at = text.find(secret, at)) != kNowhere; at += kRedacted.size())
      text.replace(at, secret.size(), kRedacted);
  }
  return text;
}

std::vector<std::string> command_words(std::string_view line) {
  std::vector<std::string> words;
  for (std::size_t at = line.find_first_not_of(' '); at < line.size(); at = line.find_first_not_of(' ', at)) {
    std::string& word = words.emplace_back();
    for (bool quoted = false; at < line.size() && (quoted || line[at] != ' '); ++at) {
      if (line[at] == '\'') {
        quoted = !quoted;
        continue;
      }
      if (!quoted && line[at] == '\\' && at + 1 < line.size()) ++at;
      word += line[at];
    }
  }
  return words;
}

}  // namespace kerntime
