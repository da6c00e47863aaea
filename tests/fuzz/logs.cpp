// The probe's logs, which a program's stray pointer can reach. The input is the process's log and its threads', with
// a separator between them. The first also serves as the log of samples, whose records have tags of their own.
#include "harness.hpp"
#include "runner/logs/collect.hpp"
#include "wire/samples.hpp"

void kerntime::fuzz::try_input(std::string_view input) {
  constexpr std::string_view kSeparator = "next log";
  constexpr int kMostThreads = 4;
  const std::filesystem::path folder = "1.1";
  remove_all(scratch() / folder);
  create_directory(scratch() / folder);
  for (int thread = 0; thread <= kMostThreads && !input.empty(); ++thread) {
    const std::string_view log = input.substr(0, input.find(kSeparator));
    as_file(log, folder / (thread == 0 ? wire::kProcessLog : wire::kThreadLogPrefix + std::to_string(thread)));
    if (thread == 0) as_file(log, folder / wire::kSampleLog);
    input.remove_prefix(std::min(log.size() + kSeparator.size(), input.size()));
  }
  Recording recording;
  collect(scratch(), Time(0), recording);
  if (recording.processes.empty()) return report_on(std::move(recording));
  const Table<Call>& calls = recording.processes.front().calls;
  Recording block;
  ElfFiles files;
  collect_block(scratch() / folder, Time(0), calls[CallId(calls.size() / 2)].enter, calls.back().exit, files, block);
  report_on(std::move(recording));
  report_on(std::move(block));
}
