#include "formats/kineto/document.hpp"

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"
#include "formats/json/text.hpp"

namespace kerntime::kineto {
namespace {

using Kind = json::Extent::Kind;

constexpr std::string_view kEventsKey = R"("traceEvents")", kDevicesKey = R"("deviceProperties")",
                           kRankKey = R"("distributedInfo")";

// The next seam that starts an event, and not an object inside one.
std::size_t next_event(std::string_view text) {
  std::size_t seam = json::next_seam(text, 1);
  while (seam != kNowhere) {
    const std::size_t next = json::next_seam(text, seam + 1);
    const json::Extent extent = json::extent_of(text.substr(seam));
    if (extent.kind != Kind::whole || contains(text.substr(seam, extent.length), R"("ph")")) break;
    seam = next;
  }
  return seam;
}

// After a closing bracket: the end of the file, or another property.
bool can_follow_the_events(std::string_view text) {
  text = json::after_space(text);
  const std::string_view then = json::after_space(text.substr(std::min<std::size_t>(text.size(), 1)));
  if (text.starts_with(',')) return then.find_first_of("{[\\-0123456789") != 0;
  return text.empty() || (text.front() == '}' && !starts_with_any(then, {",", "}"}));
}

// In the text from the last event on, where that event is broken.
std::size_t end_of_events(std::string_view text) {
  for (std::size_t at = text.find(']', 1); at != kNowhere; at = text.find(']', at + 1)) {
    const bool after_an_event = text[text.find_last_not_of(json::kSpace, at - 1)] == '}';
    if (after_an_event && can_follow_the_events(text.substr(at + 1))) return at;
  }
  return kNowhere;
}

}  // namespace

void Document::feed(const json::Window& window) {
  last_ = window.last;
  held_ += window.text();
  if (held_.size() < retry_at_ && !last_) return;
  rest_ = held_;
  for (bool goes_on = true; goes_on && !(rest_ = json::after_space(rest_)).empty();) {
    switch (part_) {
      case Part::start: goes_on = read_start(); break;
      case Part::properties: goes_on = read_property(); break;
      case Part::events: goes_on = read_event(); break;
      case Part::end:
        if (!had_events_) throw NotATrace("it is JSON, but has no traceEvents");
        throw Error("more text follows the end of its JSON");
    }
  }
  if (rest_.size() > limits::kJsonValue) throw NotATrace("it holds a single value of more than 256 MiB");
  held_.erase(0, held_.size() - rest_.size());
  retry_at_ = 2 * held_.size();  // so that a long value is scanned a few times only

  if (!last_) return;
  if (part_ == Part::start) throw NotATrace("it holds nothing");
  if (!had_events_ && part_ == Part::end) throw NotATrace("it is JSON, but has no traceEvents");
  if (!had_events_) throw NotATrace("its JSON breaks off before any traceEvents");
  source_.cut_short |= part_ != Part::end;
  source_.skipped += part_ == Part::events && !held_.empty() ? 1 : 0;
}

bool Document::read_start() {
  if (rest_.size() < 3 && !last_) return false;
  if (rest_.starts_with("\xEF\xBB\xBF")) return rest_.remove_prefix(3), true;
  if (starts_with_any(rest_, {"\xFF\xFE", "\xFE\xFF"})) throw NotATrace("it is UTF-16 text; save it as UTF-8");
  if (!starts_with_any(rest_, {"{", "["})) throw NotATrace("");
  had_events_ = bare_ = rest_.front() == '[';
  part_ = bare_ ? Part::events : Part::properties;
  return rest_.remove_prefix(1), true;
}

bool Document::read_property() {
  if (rest_.front() == ',') return rest_.remove_prefix(1), true;
  if (rest_.front() == '}') {
    const std::string_view after = json::after_space(rest_.substr(1));
    if (after.empty() && !last_) return false;
    if (!after.empty() && !starts_with_any(after, {"{", "["})) return skip_broken_property();
    part_ = Part::end;
    return rest_ = after, true;
  }
  const json::Extent key = json::extent_of(rest_);
  const std::string_view colon = key.kind == Kind::whole ? json::after_space(rest_.substr(key.length)) : "";
  if (key.kind != Kind::broken && colon.empty()) return false;
  if (rest_.front() != '"' || !colon.starts_with(':')) return skip_broken_property();
  const std::string_view value = json::after_space(colon.substr(1));
  if (value.empty()) return false;
  if (!rest_.starts_with(kEventsKey)) return read_value(rest_.substr(1, key.length - 2), value);
  if (!value.starts_with('[')) throw Error("its traceEvents is not a list");
  had_events_ = true;
  part_ = Part::events;
  return rest_ = value.substr(1), true;
}

bool Document::read_value(std::string_view key, std::string_view text) {
  const json::Extent extent = json::extent_of(text);
  const std::string_view after = extent.kind == Kind::whole ? json::after_space(text.substr(extent.length)) : "";
  if (starts_with_any(after, {",", "}"})) {
    visitor_.property(key, text.substr(0, extent.length));
    return rest_ = after, true;
  }
  const bool is_unfinished = extent.kind != Kind::broken && after.empty();
  if (is_unfinished && !(last_ && !had_events_ && contains(text, kEventsKey))) return false;
  if (!skip_broken_property()) return false;
  visitor_.property(key, text.substr(0, text.size() - std::min(text.size(), rest_.size())));
  return true;
}

// Metadata that the user added is written as it came, so nothing shows where it ends. Go on at the next key that
// matters.
bool Document::skip_broken_property() {
  std::size_t next = kNowhere;
  for (const std::string_view key : {kEventsKey, kDevicesKey, kRankKey}) next = std::min(next, rest_.find(key, 1));
  const bool is_the_last = last_ && had_events_ && rest_[rest_.find_last_not_of(json::kSpace)] == '}';
  if (next == kNowhere && !is_the_last) return false;
  ++source_.mended;
  if (next == kNowhere) part_ = Part::end;
  return rest_.remove_prefix(std::min(next, rest_.size())), true;
}

bool Document::take(std::string_view event) {
  const Batch* batch = parser_.parse(event);
  if (batch != nullptr) visitor_.events(*batch);
  return batch != nullptr;
}

bool Document::read_event() {
  constexpr std::size_t kLookAhead = 200;
  if (rest_.front() == ',') return rest_.remove_prefix(1), true;
  if (rest_.front() == ']') {
    if (rest_.size() < kLookAhead && !last_) return false;
    if (!can_follow_the_events(rest_.substr(1))) return read_broken_event();
    part_ = bare_ ? Part::end : Part::properties;
    return rest_.remove_prefix(1), true;
  }
  const json::Extent extent = json::extent_of(rest_);
  if (extent.kind == Kind::partial) return false;
  const std::string_view after = extent.kind == Kind::whole ? json::after_space(rest_.substr(extent.length)) : "";
  if (extent.kind == Kind::whole && after.empty() && !last_) return false;
  const bool taken = extent.kind == Kind::whole && (after.empty() || starts_with_any(after, {",", "]", "{"})) &&
                     rest_.front() == '{' && take(rest_.substr(0, extent.length));
  return taken ? (rest_.remove_prefix(extent.length), true) : read_broken_event();
}

bool Document::read_broken_event() {
  const std::size_t next = next_event(rest_);
  if (next == kNowhere && !last_) return false;
  const std::optional<json::Mended> mended = rest_.front() == '{' ? json::mend(rest_.substr(0, next)) : std::nullopt;
  if (mended && take(mended->text)) {
    ++source_.mended;
    return rest_.remove_prefix(mended->length), true;
  }
  const std::size_t end = next != kNowhere ? next : end_of_events(rest_);
  if (end == kNowhere) return false;
  ++source_.skipped;
  return rest_.remove_prefix(end), true;
}

}  // namespace kerntime::kineto
