// What the analysis concludes, in terms that need no trace to read. What is unknown is an empty optional.
// There is no sentence here: report/sentences writes them.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/account/account.hpp"
#include "resolve/place.hpp"

namespace kerntime {

enum class Severity : std::uint8_t { error, warning, note };

// These grow with each rule, so they have headers of their own, which only their writers and their sentences include.
struct Rule;                         // rules/rule.hpp
struct FindingEvidence;              // rules/evidence.hpp
struct TimerReason;                  // summaries/timer_reason.hpp
struct WaitReason;                   // summaries/wait_reason.hpp
enum class NoteKind : std::uint8_t;  // notes.hpp

enum class RecordedBy : std::uint8_t;

// A fix that a trial can make from outside the program, other than a change of its waits.
struct Remedy {
  enum class Kind : std::uint8_t { none, graph, pin, keep_memory, prefetch, own_stream, tf32 };
  Kind kind = Kind::none;
  std::vector<CallId> calls;  // none for TF32, which holds for the whole process
};

// A fix, as changes to the calls of the finding's process.
struct Edit {
  std::vector<CallId> skipped_waits;
  std::vector<CallId> unblocked;                   // made asynchronous, or moved out of the loop
  std::vector<std::pair<CallId, CallId>> graphed;  // the first and last launch of each run
  std::vector<CallId> waited_reads;                // clock reads that need a wait before them
  Remedy remedy;

  [[nodiscard]] bool saves_time() const { return !skipped_waits.empty() || !unblocked.empty() || !graphed.empty(); }
};

// With its 95% interval.
struct Estimate {
  Time value{}, low{}, high{};
};

// Time lost during a stretch of the run.
struct Loss {
  Time from{}, until{}, lost{};
};

// What a fix is worth, against the timer or the steady state that it would change most.
struct Stake {
  Time gain{}, whole{};
  bool of_timer = false;
  bool with_others = false;  // it gains this only once the other fixes are made
};

// How a rerun with fixes differed from the plain ones, or that it was no faster.
struct Difference {
  enum class Kind : std::uint8_t { status, hang, data, line_count, line, no_gain };
  Kind kind = Kind::status;
  int status = 0;
  std::string now, before;  // the line; or in `now`, the name of the data
};

// From a line on, some lines give way to others.
struct LineEdit {
  std::size_t line = 0, removed = 0;
  std::string text;
};

// A fix, as changes to one source file.
struct SourceFix {
  std::string path;  // from the checkout's root
  std::vector<LineEdit> changes;
  std::string diff;  // if it was asked for
};

struct Finding {
  const Rule* rule = nullptr;
  Severity severity = Severity::error;  // the rule's, or a note if too little is at stake
  std::shared_ptr<const FindingEvidence> evidence;
  bool certain = true;
  bool among_processes = false;  // which may exchange messages that no trace shows
  Place place;
  std::size_t process = 0;             // of all that were analysed, the one whose place and evidence these are
  std::vector<std::size_t> processes;  // all that have it
  std::size_t count = 1;
  std::optional<Time> cost;
  std::vector<Loss> losses;  // of a rule on lost time, in order. They are estimates where the cost is unknown
  Edit edit;
  std::optional<Time> would_read;  // a wrong timer, once mended
  std::optional<Time> predicted_gain;
  std::optional<Stake> stake;
  std::optional<Estimate> measured_gain;
  std::optional<double> largest_change;  // that TF32 made to the output, as a share
  bool is_untried = false;               // there was a trial, and it could not make this fix
  std::optional<Difference> withdrawn_because;
  std::optional<SourceFix> source_fix;
};

// A line in which the program prints a time.
struct TimingLine {
  std::string before, after;
};

// The reruns with every fix that was not withdrawn, beside the plain ones.
struct Trial {
  std::optional<bool> same_output;
  std::optional<Difference> difference;
  std::optional<Time> before, after;
  std::optional<Estimate> gain;
  std::size_t rounds = 0;
  std::uint64_t skipped = 0, inserted = 0;
  std::vector<TimingLine> lines;
  std::size_t remedies = 0;    // the other fixes that were made
  std::size_t plain_runs = 0;  // one more than `rounds`, if the trial stopped after one
};

enum class TimerVerdict : std::uint8_t { right, wrong, launching, unjudged };

// All the runs of one timer. Times are medians.
struct TimerSummary {
  bool by_events = false;
  Place start, stop;
  std::string range;
  std::size_t process = 0, count = 0, kernels = 0;
  std::optional<Time> reading, gpu_time;
  std::optional<Time> predicted;  // its reading with all the fixes, and without kerntime
  Time probe_time{};
  Time stretch{};  // the most that recording may have added to its GPU work
  RecordedBy recorder{};
  TimerVerdict verdict = TimerVerdict::right;
  std::shared_ptr<const TimerReason> reason;
  std::pair<Time, Time> typical_run;  // when the one with the middle reading began and ended
  std::optional<Account> account;     // of that run
};

enum class WaitVerdict : std::uint8_t { needed, redundant, sometimes, idle, unjudged, implied, hidden };
enum class Awaited : std::uint8_t { nothing, unknown, own_work, named };

// All the runs of one line that waits.
struct WaitSummary {
  Place place;
  bool is_explicit = false;
  std::size_t count = 0;
  Time blocked{};
  Awaited awaited = Awaited::nothing;
  CallName work;  // if it is named
  WaitVerdict verdict = WaitVerdict::implied;
  std::shared_ptr<const WaitReason> reason;
  std::size_t process = 0;
};

// All the runs of one kernel in one shape and NVTX range. Times are medians, but for the total.
struct KernelSummary {
  std::string name, full_name, range;
  std::string launched_by;  // the library function, if the user did not launch it
  Dimensions grid{}, block{};
  std::uint32_t shared_bytes = 0;
  std::size_t count = 0;
  std::optional<Time> launch, queue, execution, longest, total;
  std::size_t process = 0;
};

// The GPU's work from one call stack, and its idle time while the host was in that call or on its way there.
// Where samples show the way, it has stacks of its own, with no call.
struct StackTime {
  Place place;
  std::string within;  // the package's function that made the call
  bool by_library = false;
  std::size_t launches = 0;
  Time gpu{}, idle{};
  Time gpu_in_steps{}, in_steps{};  // the first of those, and both, in the steady steps
  std::size_t process = 0;
  SourceFrame package;  // the frame of `within`
  std::vector<std::string> modules;
  bool is_backward = false;  // the call is of a backward pass, and the frames are those of its forward pass
};

// All the nn.Modules of one class. `gpu` includes the modules inside them.
struct ModuleTime {
  std::string name;
  std::size_t launches = 0;
  Time gpu{}, own{}, backward{};
};

struct LineTime {
  SourceFrame frame;
  bool is_users = true;
  std::size_t launches = 0;
  Time gpu{}, idle{}, gpu_in_steps{}, in_steps{};
  Time backward{};                 // of `gpu`
  std::vector<LineTime> packages;  // its parts that are on lines of installed Python code, the costliest first
};

enum class Direction : std::uint8_t { unknown, upload, download, on_gpu, on_host };

// All the copies of one line that go one way, with one kind of memory.
struct CopySummary {
  Place place;
  Direction direction = Direction::unknown;
  Memory memory = Memory::unknown;
  std::size_t count = 0;
  std::optional<std::uint64_t> bytes;
  std::optional<Time> gpu;
  std::size_t process = 0;
  bool migrates = false;        // the driver moved pages for the line's kernels, or with no place, while none ran
  std::uint64_t link_rate = 0;  // of an upload's or a download's GPU, as in Device

  [[nodiscard]] std::optional<double> rate() const {
    if (bytes.value_or(0) == 0 || gpu.value_or(Time(0)) <= Time(0)) return std::nullopt;
    return static_cast<double>(bytes.value_or(0)) / std::chrono::duration<double>(gpu.value_or(Time(0))).count();
  }
  // None above the link's rate, which shows that the bytes took another way.
  [[nodiscard]] std::optional<double> of_link() const {
    const double share = link_rate == 0 ? 0 : rate().value_or(0) / static_cast<double>(link_rate);
    return share > 0 && share <= 1 ? std::optional(share) : std::nullopt;
  }
};

enum class Bound : std::uint8_t { gpu, launching, input, copies, compiling, waiting, allocation };

// The steady rounds of the program's main loop.
struct StepSummary {
  std::size_t count = 0, set_apart = 0;
  Time median{}, total{};
  std::vector<Time> lengths;  // in order; of a long loop, an even sample
  Account account;            // of a typical one
  Bound bound = Bound::gpu;
  Cost cost = Cost::kernels;   // that decides the bound
  std::optional<Place> place;  // with most of that cost
  std::string within;
  bool is_sampled = false;  // so the place is that of the host's work itself, and not of the call after it
  std::size_t spikes = 0;
  Time in_spikes{};           // beyond the median
  std::optional<Time> drift;  // from the first third of them to the last
  std::size_t process = 0;
};

// Something about the run that is no finding. Its kind says which of the other fields it has.
struct RunNote {
  NoteKind kind;
  std::vector<std::string> names;
  std::array<std::int64_t, 2> numbers{};
  std::set<std::int32_t> ranks;
  CallName call;
  bool operator==(const RunNote&) const = default;
};

// Where the GPUs' time went, from the first work of each to its last. All but `busy` are causes of idleness.
struct GpuUse {
  Time busy{}, launching{}, waiting{}, host_work{};
  Time other{};  // the recorder's own cost, or a launch that is not in the trace

  [[nodiscard]] Time total() const { return busy + launching + waiting + host_work + other; }
};

// A process's collective kernels beside its others. Kernels that overlap on one GPU count once.
struct CollectiveUse {
  std::size_t count = 0;
  Time time{}, compute{};
  Time exposed{};              // the part of `time` with no compute beside it
  std::optional<Time> waited;  // for later ranks, in the collectives that could be compared
};

// Who the others wait for in collectives.
struct Arrival {
  enum class Obstacle : std::uint8_t { none, one_rank, restart, several_gpus, no_meeting, no_repeat, out_of_step };
  Obstacle obstacle = Obstacle::none;
  std::optional<std::size_t> last;  // a process, if the evidence is clear
  std::size_t compared = 0, times_last = 0;
  Time delay{};  // by which it came after all the others, summed
};

struct Job {
  std::optional<std::int32_t> size;
  std::vector<std::pair<std::int32_t, std::int32_t>> missing;  // the first and last of each run of ranks
  std::optional<Arrival> arrival;                              // if any collective ran
};

struct ProcessSummary {
  std::string name;  // "rank 3", "pid 4711", or its file's name
  std::string file;  // of another profiler's trace
  std::int32_t pid = 0;
  std::optional<std::int32_t> rank;
  std::optional<GpuUse> gpu_use;
  std::string host;
  std::optional<CollectiveUse> collectives;
  std::optional<Account> account;
};

struct Summary {
  std::size_t kernels = 0, copies = 0, syncs = 0, gpu_records = 0, processes = 0, order_contradictions = 0;
  std::size_t host_samples = 0, page_faults = 0;
  std::optional<Time> kernel_time;
  std::optional<GpuUse> gpu_use;
  std::vector<std::string> devices;
  bool complete = true;  // every rule had all that it needs
};

struct Results {
  std::string command;
  std::int32_t exit_status = 0;
  Summary summary;
  std::vector<ProcessSummary> processes;
  Job job;
  std::vector<Finding> findings;  // costliest first
  std::vector<Finding> suppressed, withdrawn;
  std::vector<Finding> displaced;      // by another finding on the same loss, which a trial may yet overrule
  std::optional<Time> predicted_gain;  // of all the fixes together
  std::optional<Trial> trial;
  std::vector<TimerSummary> timers;
  std::vector<WaitSummary> waits;
  std::vector<KernelSummary> kernels;
  std::vector<RunNote> notes;
  std::optional<Account> account;    // from each process's first GPU work to its last
  std::optional<StepSummary> steps;  // of the process whose loop is longest
  std::vector<StackTime> stacks;     // these four have the costliest first
  std::vector<LineTime> lines;
  std::vector<ModuleTime> modules;
  std::vector<CopySummary> copies;
};

}  // namespace kerntime
