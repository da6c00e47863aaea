// The events of a PyTorch trace, parsed with simdjson.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "formats/json/windows.hpp"
#include "trace/trace.hpp"

namespace kerntime::kineto {

// Those up to `operation` have arguments that matter.
enum class Category : std::uint8_t { kernel, copy, memset, sync, call, operation, range, function, overhead, other };

struct Event {
  static constexpr std::int64_t kAbsent = -1;

  Category category = Category::other;
  std::string_view name;
  Time start{}, end{};
  std::int64_t pid = 0, tid = 0;
  std::int64_t correlation = kAbsent, device = kAbsent, context = 0, stream = kAbsent, callback = kAbsent;
  std::int64_t record = kAbsent, record_stream = kAbsent;  // of the event that a wait is for
  std::int64_t sequence = kAbsent, forward_thread = 0;     // autograd's; the second is 0 in a forward pass
  std::int64_t bytes = kAbsent, shared_bytes = 0;
  Dimensions grid{}, block{};
};

struct Batch {
  std::vector<Event> events;  // their names last until the parser's next use
  std::size_t unusable = 0;   // events that lack a time
};

class EventParser {
 public:
  EventParser();
  EventParser(const EventParser&) = delete;
  EventParser& operator=(const EventParser&) = delete;
  ~EventParser();

  // Each gives null unless all of its text parses: a run of whole events, or one event.
  const Batch* parse(json::Window& window);
  const Batch* parse(std::string_view event);

 private:
  const Batch* parse_array(const std::string& buffer, std::size_t length);

  struct Simdjson;
  std::unique_ptr<Simdjson> simdjson_;
  std::string copy_;
  Batch batch_;
  std::size_t elements_ = 0;  // of the last array, the dull events too
};

}  // namespace kerntime::kineto
