// What the rules on timers have in common.
#pragma once

#include "analysis/rules/shared.hpp"

namespace kerntime::rules {

inline TimerReading reading_of(const Facts& facts, const Timer& timer) {
  return {timer.reading.value_or(Time(0)), timer.probe_time, facts.visibility.recorded_by()};
}

// A helper in another file serves many timers, so the line to mend is the one that calls it. With `any_helper`
// that is so in the same file too, for a fix that cannot go in a helper.
inline Place heading_of(const Facts& facts, const Timer& timer, CallId end, bool any_helper = false) {
  Place place = timer.place_of(facts.sites, end);
  for (; place.has_line() && place.key_frame > 0; --place.key_frame) {
    if (!any_helper && place.stack.front().file == place.stack[place.key_frame].file) break;
    place.helpers.push_back(std::move(place.stack.front()));
    place.stack.erase(place.stack.begin());
  }
  return place;
}

inline WaitBeforeRead wait_for(const Facts& facts, CallId read, CallId work) {
  const FrameId reader =
      facts.sites.origin(read).through_framework ? python_reader_of(facts.trace, facts.trace.calls[read]) : FrameId();
  return {facts.sites.framework(read, work), reader && reader != facts.sites.origin(read).frames.front()};
}

// The fix for a timer that needs a wait before one of its ends.
inline Edit wait_before(const TimerRuns& runs, CallId Timer::*end) {
  Edit edit;
  for (const Timer* timer : runs) edit.waited_reads.push_back(timer->*end);
  return edit;
}

}  // namespace kerntime::rules
