// A command as a recording holds it: text that can be pasted into a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kerntime {

// Passwords and tokens are left out, so it is for people to read, and never to be run.
std::string command_line(const std::vector<std::string>& words);

// The same for a command that is text already, or a message that quotes one. All else stays as it was written.
std::string without_secrets(std::string_view line);

// `text`, such as a program's output, without the secrets that `command` holds.
std::string without_secrets_of(const std::vector<std::string>& command, std::string text);

// The inverse of command_line. It takes any text: a quote that is left open ends with it.
std::vector<std::string> command_words(std::string_view line);

}  // namespace kerntime
