#include <fmt/format.h>

#include "base/error.hpp"
#include "base/names.hpp"
#include "cli/definitions.hpp"
#include "cli/reference.hpp"

namespace kerntime {
namespace {

const CLI::App* command_named(const CLI::App& app, const std::string& name) {
  const auto found = app.get_subcommands([&](const CLI::App* command) { return command->get_name() == name; });
  return found.empty() ? nullptr : found.front();
}

bool takes_program(const CLI::App* command) {
  return command != nullptr && command->get_option_no_throw("PROGRAM") != nullptr;
}

std::string value_in_words(const CLI::Option& option) {
  std::string text = option.get_option_text().empty() ? option.get_type_name() : option.get_option_text();
  if (text.starts_with("FILE")) return "a file name";
  if (contains(text, "|")) return text.replace(text.find('|'), 1, " or ");
  if (text.starts_with("DEVICE")) return "a card, an index or a file";
  if (text == "NAME") return "a name";
  if (text == "TYPE") return "a type";
  return text == "REGEX" ? "a pattern" : "a number";
}

bool is_trace_name(std::string_view word) {
  constexpr std::array kEndings = {".kt", ".json", ".json.gz", ".json.zst", ".sqlite", ".nsys-rep"};
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return word.ends_with(ending); });
}

// Slips that the parser would explain badly, or take for something else.
void refuse_slips(const CLI::App& app, const std::vector<std::string>& arguments) {
  if (arguments.empty() || arguments.front().starts_with('-')) return;
  const std::string& first = arguments.front();
  const CLI::App* command = command_named(app, first);
  if (command == nullptr) {
    const std::string meant = is_trace_name(first)   ? "report " + first
                              : contains(first, "/") ? "run -- " + first
                                                     : "--help";
    throw Error(fmt::format("{} is not a command. Try kerntime {}", first, meant));
  }
  for (auto at = arguments.begin() + 1; at != arguments.end(); ++at) {
    const std::string& word = *at;
    if (!word.starts_with('-') && takes_program(command)) return;  // the program, with no -- before it
    if (!word.starts_with('-')) continue;
    const CLI::Option* option = command->get_option_no_throw(word);
    const CLI::Option* of_run = command_named(app, "run")->get_option_no_throw(word);
    if (option == nullptr && first == "report" && of_run != nullptr && of_run->get_expected() == 0) {
      throw Error(fmt::format("{0} has to run the program: kerntime run {0} -- ./program", word));
    }
    if (option != nullptr && option->get_expected() != 0 && (++at == arguments.end() || at->starts_with("--"))) {
      throw Error(fmt::format("{} needs {} after it", word, value_in_words(*option)));
    }
  }
}

int dispatch(std::vector<std::string> arguments) {
  CLI::App app("kerntime names the timing and waiting mistakes in a CUDA program, and times its kernels.", "kerntime");
  app.set_version_flag("--version", "kerntime " KERNTIME_VERSION);
  app.footer("Example:\n  nvcc -g replace.cu -o replace && kerntime run -- ./replace");
  app.require_subcommand(0, 1);
  std::string generate;
  app.add_option("--generate", generate, "Print the man page, or a shell's completions")
      ->check(CLI::IsMember({"man", "bash", "zsh", "fish"}))
      ->option_text("man|bash|zsh|fish");
  RunOptions run;
  ReportOptions report;
  BenchOptions bench;
  BenchOptions tune{{}, true};
  CompareOptions compare;
  OccupancyOptions occupancy;
  StudyOptions study;
  std::string doctors_json;
  const CLI::App& run_app = add_run(app, run);
  const CLI::App& report_app = add_report(app, report);
  const CLI::App& bench_app = add_bench(app, bench);
  const CLI::App& tune_app = add_bench(app, tune);
  const CLI::App& compare_app = add_compare(app, compare);
  const CLI::App& explain_app = add_explain(app, occupancy);
  const CLI::App& occupancy_app = add_occupancy(app, occupancy);
  const CLI::App& devices_app = add_devices(app, study);
  const CLI::App& study_app = add_study(app, study);
  const CLI::App& doctor_app = add_doctor(app, doctors_json);

  // The parser never sees the program's arguments, so it cannot take any for its own.
  const std::string name = arguments.empty() ? "" : arguments.front();
  std::vector<std::string> program;
  if (const auto dashes = std::ranges::find(arguments, "--");
      dashes != arguments.end() && takes_program(command_named(app, name))) {
    program.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }
  refuse_slips(app, arguments);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    throw Error(std::string(error.what()) + ". See kerntime --help");
  }

  const auto with_program = [&](auto options) {
    if (!program.empty() && !options.command.empty()) {
      throw Error(options.command.front() + " stands before --, where only options belong");
    }
    if (!program.empty()) options.command = program;
    if (options.command.empty()) throw Error(fmt::format("give the program to run: kerntime {} -- ./program", name));
    return options;
  };
  if (!generate.empty()) return print_reference(app, generate);
  if (run_app.parsed()) return run_command(with_program(run));
  if (report_app.parsed()) return report_command(report);
  if (bench_app.parsed()) return bench_command(with_program(bench));
  if (tune_app.parsed()) return bench_command(with_program(tune));
  if (compare_app.parsed()) return compare_command(compare);
  if (explain_app.parsed()) return explain_command(occupancy);
  if (occupancy_app.parsed()) return occupancy_command(occupancy);
  if (devices_app.parsed()) return devices_command(study);
  if (study_app.parsed()) return study_command(study);
  if (doctor_app.parsed()) return doctor_command(doctors_json);
  throw Error("give a command, such as run or bench. See kerntime --help");
}

}  // namespace
}  // namespace kerntime

int main(int argc, char** argv) {
  try {
    return kerntime::dispatch({argv + 1, argv + argc});
  } catch (const std::bad_alloc&) {
    kerntime::print_line("out of memory");
  } catch (const std::exception& error) {
    kerntime::print_line(error.what());
  }
  return kerntime::kBadInput;
}
