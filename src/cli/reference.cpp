#include "cli/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <regex>

#include "base/error.hpp"

namespace kerntime {
namespace {

struct Entry {
  std::vector<std::string> flags;  // none for a positional argument
  std::string value, help;         // no value for a switch
  std::string choices;             // with spaces between them
};

std::string with(const std::string& text, const char* pattern, const char* replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

std::vector<Entry> entries_of(const CLI::App& command) {
  std::vector<Entry> entries;
  for (const CLI::Option* option : command.get_options()) {
    Entry& entry = entries.emplace_back(Entry{.help = option->get_description()});
    for (const std::string& name : option->get_snames()) entry.flags.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) entry.flags.push_back("--" + name);
    if (entry.flags.empty()) {
      entry.value = option->get_name();
    } else if (option->get_expected() != 0) {
      entry.value = option->get_option_text().empty() ? option->get_type_name() : option->get_option_text();
    }
    if (std::regex_match(entry.value, std::regex("[a-z|]+"))) entry.choices = with(entry.value, R"(\|)", " ");
  }
  return entries;
}

std::vector<const CLI::App*> commands_of(const CLI::App& app) { return app.get_subcommands({}); }

std::string roff(const std::string& text) {
  return "\\&" + with(with(with(with(text, R"(\\)", R"(\e)"), "-", R"(\-)"), "'", R"(\(aq)"), "\n", "\n.br\n\\&");
}

std::string man_section(const CLI::App& command) {
  std::string text = roff(command.get_description()) + "\n";
  for (const Entry& entry : entries_of(command)) {
    const std::string flags = fmt::format("{}{}", fmt::join(entry.flags, ", "), entry.flags.empty() ? "" : " ");
    text += fmt::format(".TP\n\\fB{}\\fI{}\\fR\n{}\n", roff(flags), roff(entry.value), roff(entry.help));
  }
  return text + ".PP\n" + roff(command.get_footer()) + "\n";
}

std::string man_page(const CLI::App& app) {
  std::string text =
      ".TH KERNTIME 1 \"\" \"kerntime " KERNTIME_VERSION
      "\"\n.SH NAME\nkerntime \\- the honest stopwatch for CUDA\n.SH SYNOPSIS\n"
      "\\fBkerntime\\fI COMMAND \\fR[\\fIOPTIONS\\fR] [\\fB\\-\\- \\fIPROGRAM\\fR...]\n.SH DESCRIPTION\n" +
      man_section(app) + ".SH COMMANDS\n";
  for (const CLI::App* command : commands_of(app))
    text += fmt::format(".SS {}\n{}", command->get_name(), man_section(*command));
  return text;
}

std::string bash_cases(const std::string& name, const CLI::App& command) {
  std::string cases;
  std::string words;
  for (const CLI::App* each : commands_of(command)) words += each->get_name() + " ";
  for (const Entry& entry : entries_of(command)) {
    for (const std::string& flag : entry.flags) {
      words += flag + " ";
      if (!entry.choices.empty()) cases += fmt::format("    {}:{}:*) words='{}' ;;\n", name, flag, entry.choices);
    }
  }
  return cases + fmt::format("    {}:*:{}) words='{}' ;;\n", name, name.empty() ? "*" : "-*", words);
}

std::string bash_completions(const CLI::App& app) {
  std::string cases = bash_cases("", app);
  for (const CLI::App* command : commands_of(app)) cases += bash_cases(command->get_name(), *command);
  return R"(_kerntime() {
  local command= words= at
  for ((at = 1; at < COMP_CWORD; at++)); do
    [[ ${COMP_WORDS[at]} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then _command_offset $((at + 1)); fi
    return
  done
  [[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} != -* ]] && command=${COMP_WORDS[1]}
  case "$command:$3:$2" in
)" + cases +
         R"(  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _kerntime kerntime
)";
}

std::string zsh_arguments(const CLI::App& command) {
  std::string text = "_arguments";
  for (const Entry& entry : entries_of(command)) {
    const std::string help = with(with(entry.help, R"([\[\]:\\])", R"(\$&)"), "'", R"('\'')");
    const std::string values = entry.choices.empty() ? "_files" : "(" + entry.choices + ")";
    for (const std::string& flag : entry.flags)
      text +=
          fmt::format(" \\\n    '*{}[{}]{}'", flag, help, entry.value.empty() ? "" : ":" + entry.value + ":" + values);
  }
  return text;
}

std::string zsh_completions(const CLI::App& app) {
  std::string cases;
  std::string names;
  for (const CLI::App* command : commands_of(app)) {
    names += command->get_name() + " ";
    cases += fmt::format("  {}) shift words; ((CURRENT--)); {} '*:file:_files' ;;\n", command->get_name(),
                         zsh_arguments(*command));
  }
  return fmt::format(R"zsh(#compdef kerntime
local dashes=${{words[(i)--]}}
if ((dashes < CURRENT)); then
  shift $dashes words; ((CURRENT -= dashes)); _normal
  return
fi
case ${{${{words[2,CURRENT-1]}}[1]}} in
{}  *) {} '1:command:({})' ;;
esac
)zsh",
                     cases, zsh_arguments(app), names);
}

std::string fish_lines(const CLI::App& command, const std::string& condition) {
  const auto quoted = [](const std::string& text) { return "'" + with(text, R"(['\\])", R"(\$&)") + "'"; };
  const std::string start = fmt::format("complete -c kerntime -n '{}'", condition);
  std::string text;
  for (const CLI::App* each : commands_of(command)) {
    text += fmt::format("{} -f -a {} -d {}\n", start, each->get_name(), quoted(each->get_description()));
    text += fish_lines(*each, "__fish_seen_subcommand_from " + each->get_name());
  }
  for (const Entry& entry : entries_of(command)) {
    if (entry.flags.empty()) continue;
    text += start;
    for (const std::string& flag : entry.flags)
      text += flag.starts_with("--") ? " -l " + flag.substr(2) : " -s " + flag.substr(1);
    if (!entry.value.empty()) text += entry.choices.empty() ? " -r" : " -x -a " + quoted(entry.choices);
    text += " -d " + quoted(entry.help) + "\n";
  }
  return text;
}

}  // namespace

int print_reference(const CLI::App& app, std::string_view form) {
  const std::string text = form == "man"    ? man_page(app)
                           : form == "bash" ? bash_completions(app)
                           : form == "zsh"  ? zsh_completions(app)
                                            : fish_lines(app, "__fish_use_subcommand");
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) throw Error("cannot write to stdout");
  return 0;
}

}  // namespace kerntime
