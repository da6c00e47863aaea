// Every sentence about a run's results, and the names of their verdicts. All the outputs take them from here.
#pragma once

#include <span>
#include <string>

#include "analysis/results.hpp"
#include "report/sentences/places.hpp"

namespace kerntime {

// These names are a promise to scripts.
const char* name_of(Severity severity);
const char* name_of(TimerVerdict verdict);
const char* name_of(WaitVerdict verdict);
const char* name_of(NoteKind kind);  // several kinds share one

struct Wording {
  std::string message, detail, fix;
  bool gives_count = false;    // the detail says how often it happened
  bool reads_at_most = false;  // what the timer would read is an upper bound
  std::string effect;          // to follow the fix: what it would do, and what it did in a trial
};

Wording wording_of(const Finding& finding);
std::string trial_remark_on(const Finding& finding);  // empty, or sentences after a space
std::string why_withdrawn(const Finding& finding);

std::string with_interval(const Estimate& estimate);
std::string floor_in_words();  // "under 2% or 100 µs"

// Names the processes with the finding. It is empty if the report has only one.
std::string who_has(const Finding& finding, const Results& results);

// Says what part is the recorder's, if that shows.
std::string reading_in_words(Time reading, Time recorders_part, RecordedBy recorder);

std::string explanation_of(const TimerSummary& timer);  // empty if it is plainly right
std::string explanation_of(const WaitSummary& wait);
std::string awaited_in_words(const WaitSummary& wait);  // empty for nothing
std::string clause_of(const Difference& difference);    // "the program exited with status 3"

std::string sentence_of(const RunNote& note, const Results& results);
std::string sentence_of(const Arrival& arrival, const Results& results);
std::string other_hosts_warning(std::string_view launcher);

// "rank 3", or "ranks 0-2, 7".
std::string ranks_in_words(const std::set<std::int32_t>& ranks);
std::string missing_ranks_in_words(const Job& job);
// The same for processes, any of which may have no rank.
std::string processes_in_words(const Results& results, std::span<const std::size_t> processes);

// Whether a place has the call's own line, and not only its function's.
inline bool is_exact(const Place& place) { return place.has_line() && !place.stack[place.key_frame].whole_function; }

}  // namespace kerntime
