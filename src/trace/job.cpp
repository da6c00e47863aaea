#include "trace/job.hpp"

#include <charconv>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "base/command_line.hpp"
#include "base/names.hpp"

namespace kerntime {
namespace {

using Words = std::span<const std::string_view>;
using Options = std::map<std::string, std::string_view, std::less<>>;

// For options whose value need not be a number.
std::size_t values_of(std::string_view option) {
  if (is_any_of(option, {"mca", "gmca", "genv", "env"})) return 2;
  const bool has_one =
      is_any_of(option,
                {"host", "hosts", "hostfile", "machinefile", "f", "x", "map-by", "bind-to", "rank-by", "wdir"}) ||
      is_any_of(option, {"p", "partition", "A", "account", "t", "time", "w", "nodelist", "gres", "mpi", "J"}) ||
      is_any_of(option, {"nnodes", "nproc-per-node", "master-addr"}) || option.starts_with("rdzv-");
  return has_one ? 1 : 0;
}

// By name, with no leading dashes.
Options options_in(Words words, bool is_slurm) {
  Options options;
  while (!words.empty() && words.front().size() > 1 && words.front().starts_with('-')) {
    const std::string_view word = words.front().substr(words.front().starts_with("--") ? 2 : 1);
    words = words.subspan(1);
    const bool joined = word.size() > 1 && count_in(word.substr(1));  // as in -n4
    const std::size_t end = joined ? 1 : std::min(word.find('='), word.size());
    std::string name(word.substr(0, end));
    std::ranges::replace(name, '_', '-');
    if (name == "H" && !is_slurm) name = "host";
    std::string_view value = word.substr(std::min(end + (joined ? 0 : 1), word.size()));
    if (end == word.size() && !words.empty()) {
      const std::size_t values = std::min(words.size(), count_in(words.front()) ? 1 : values_of(name));
      if (values != 0) value = words.front();
      words = words.subspan(values);
    }
    options.try_emplace(name, value);
  }
  return options;
}

std::optional<std::string_view> value_of(const Options& options, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const auto found = options.find(name); found != options.end()) return found->second;
  }
  return std::nullopt;
}

std::optional<std::int32_t> count_of(const Options& options, std::initializer_list<std::string_view> names) {
  return count_in(value_of(options, names).value_or(""));
}

Launcher torchrun(Words arguments) {
  const Options options = options_in(arguments, false);
  const std::int64_t ranks = std::int64_t{count_in(value_of(options, {"nnodes"}).value_or("1")).value_or(0)} *
                             count_of(options, {"nproc-per-node"}).value_or(0);
  const bool known = ranks > 0 && ranks <= std::numeric_limits<std::int32_t>::max();
  return {"torchrun", known ? std::optional(static_cast<std::int32_t>(ranks)) : std::nullopt};
}

Launcher mpirun(std::string_view name, Words arguments) {
  const Options options = options_in(arguments, false);
  const std::string_view hosts = value_of(options, {"host", "hosts"}).value_or("localhost");
  const bool only_here = hosts.substr(0, hosts.find(':')) == "localhost" && !contains(hosts, ",");
  return {std::string(name), count_of(options, {"np", "n", "c"}), true,
          !only_here || value_of(options, {"hostfile", "machinefile", "f"})};
}

}  // namespace

std::optional<std::int32_t> count_in(std::string_view text) {
  std::int32_t count = 0;
  const std::from_chars_result read = std::from_chars(text.begin(), text.end(), count);
  return read.ec == std::errc{} && read.ptr == text.end() && count >= 0 ? std::optional(count) : std::nullopt;
}

std::optional<Launcher> launcher_of(std::string_view command) {
  const std::vector<std::string> words = command_words(command);
  const std::vector<std::string_view> all(words.begin(), words.end());
  if (all.empty()) return std::nullopt;
  const std::string_view name = file_name(all.front());
  const Words arguments = Words(all).subspan(1);
  if (name == "torchrun") return torchrun(arguments);
  if (name.starts_with("python") && arguments.size() >= 2 && arguments[0] == "-m" &&
      is_any_of(arguments[1], {"torch.distributed.run", "torch.distributed.launch"})) {
    return torchrun(arguments.subspan(2));
  }
  if (is_any_of(name.substr(0, name.find('.')), {"mpirun", "mpiexec", "orterun", "prterun"}))
    return mpirun(name, arguments);
  if (name != "srun") return std::nullopt;
  // Even a step of one node may run far from where srun was typed.
  return Launcher{"srun", count_of(options_in(arguments, true), {"n", "ntasks"}), true, true};
}

}  // namespace kerntime
