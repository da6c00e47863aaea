#include "formats/kineto/event.hpp"

#include <simdjson.h>

#include <charconv>
#include <cmath>
#include <cstring>

#include "formats/json/text.hpp"
#include "formats/profile/profile.hpp"

namespace kerntime::kineto {
namespace {

namespace ondemand = simdjson::ondemand;
using namespace std::string_view_literals;

static_assert(simdjson::SIMDJSON_PADDING <= json::Window::kPadding);

// Whether the raw text of a string, from after its opening quote, is `word`. The buffer's padding makes the read safe.
template <std::size_t kSize>
bool is(const char* raw, const char (&word)[kSize]) {  // NOLINT(modernize-avoid-c-arrays): a literal's length
  return raw[kSize - 1] == '"' && std::memcmp(raw, word, kSize - 1) == 0;
}

Category category_named(const char* raw) {
  if (is(raw, "cuda_runtime") || is(raw, "cuda_driver") || is(raw, "Runtime")) return Category::call;
  if (is(raw, "cpu_op") || is(raw, "Operator")) return Category::operation;
  if (is(raw, "python_function")) return Category::function;
  if (is(raw, "kernel") || is(raw, "Kernel")) return Category::kernel;
  if (is(raw, "gpu_memcpy") || is(raw, "Memcpy")) return Category::copy;
  if (is(raw, "gpu_memset") || is(raw, "Memset")) return Category::memset;
  if (is(raw, "user_annotation")) return Category::range;
  if (is(raw, "cuda_sync")) return Category::sync;
  return is(raw, "overhead") ? Category::overhead : Category::other;
}

// A value's own text. Some writers put numbers in quotes.
std::string_view token_of(ondemand::value& value) {
  std::string_view token = value.raw_json_token();
  if (token.starts_with('"')) token.remove_prefix(1);
  return token;
}

void read_integer(ondemand::value& value, std::int64_t& number) {
  const std::string_view token = token_of(value);
  std::from_chars(token.begin(), token.end(), number);
}

// A process or a thread: a number, "stream 7", or any other word.
std::int64_t identity_of(ondemand::value& value) {
  std::string_view token = token_of(value);
  if (token.starts_with("stream ")) token.remove_prefix("stream "sv.size());
  std::int64_t number = 0;
  if (std::from_chars(token.begin(), token.end(), number).ec == std::errc()) return number;
  return static_cast<std::int64_t>(std::hash<std::string_view>()(token.substr(0, token.find_first_of("\" \r\n"))));
}

// Microseconds, read digit by digit: a double rounds a time since 1970 to 250 ns.
std::optional<Time> time_of(ondemand::value& value) {
  constexpr std::int64_t kMost = Profile::kLatest / std::chrono::microseconds(1);
  const std::string_view token = token_of(value);
  std::int64_t whole = 0;
  auto [at, error] = std::from_chars(token.begin(), token.end(), whole);
  if (error != std::errc() || whole > kMost || whole < -kMost) return std::nullopt;
  std::int64_t tenths_of_ns = 0;
  if (at != token.end() && *at == '.') {
    for (std::int64_t unit = 1000; ++at != token.end() && *at >= '0' && *at <= '9'; unit /= 10) {
      tenths_of_ns += (*at - '0') * unit;
    }
  }
  if (at == token.end() || (*at != 'e' && *at != 'E')) {
    return Time(whole * 1000 + (token.front() == '-' ? -1 : 1) * ((tenths_of_ns + 5) / 10));
  }
  const long double exact = std::strtold(std::string(token).c_str(), nullptr);
  return std::abs(exact) <= kMost ? std::optional(Time(std::llround(exact * 1000))) : std::nullopt;
}

bool read_dimensions(ondemand::value& value, Dimensions& dimensions) {
  ondemand::array array;
  if (value.get_array().get(array) != simdjson::SUCCESS) return true;
  std::size_t axis = 0;
  for (auto element : array) {
    if (element.error() != simdjson::SUCCESS) return false;
    std::int64_t size = 0;
    ondemand::value number = element.value_unsafe();
    read_integer(number, size);
    if (axis < dimensions.size()) dimensions.at(axis++) = static_cast<std::uint32_t>(size);
  }
  return true;
}

std::int64_t* integer_argument(const char* key, Event& event) {
  if (is(key, "Sequence number")) return &event.sequence;
  if (is(key, "Fwd thread id")) return &event.forward_thread;
  if (is(key, "correlation")) return &event.correlation;
  if (is(key, "cbid")) return &event.callback;
  if (is(key, "device")) return &event.device;
  if (is(key, "context")) return &event.context;
  if (is(key, "stream")) return &event.stream;
  if (is(key, "bytes")) return &event.bytes;
  if (is(key, "shared memory")) return &event.shared_bytes;
  if (is(key, "wait_on_stream")) return &event.record_stream;
  return is(key, "wait_on_cuda_event_record_corr_id") ? &event.record : nullptr;
}

bool read_arguments(ondemand::value& value, Event& event) {
  ondemand::object arguments;
  if (value.get_object().get(arguments) != simdjson::SUCCESS) return true;
  for (auto result : arguments) {
    ondemand::field field;
    if (std::move(result).get(field) != simdjson::SUCCESS) return false;
    const char* key = field.key().raw();
    if (std::int64_t* number = integer_argument(key, event)) {
      read_integer(field.value(), *number);
    } else if (is(key, "grid") || is(key, "block")) {
      if (!read_dimensions(field.value(), key[0] == 'g' ? event.grid : event.block)) return false;
    }
  }
  return true;
}

// Returns false if the text is not JSON. The keys may come in any order, and the rest of a dull event is skipped.
bool read_event(ondemand::object& object, Batch& batch) {
  Event event;
  std::optional<Time> start;
  std::optional<Time> length;
  bool is_span = false;
  for (auto result : object) {
    ondemand::field field;
    if (std::move(result).get(field) != simdjson::SUCCESS) return false;
    const char* key = field.key().raw();
    ondemand::value& value = field.value();
    if (is(key, "ph")) {
      if (!(is_span = is(token_of(value).data(), "X"))) return true;
    } else if (is(key, "cat")) {
      if ((event.category = category_named(token_of(value).data())) == Category::other) return true;
    } else if (is(key, "name")) {
      if (value.get_string().get(event.name) != simdjson::SUCCESS) return false;
    } else if (is(key, "pid") || is(key, "tid")) {
      (key[0] == 'p' ? event.pid : event.tid) = identity_of(value);
    } else if (is(key, "ts") || is(key, "dur")) {
      (key[0] == 't' ? start : length) = time_of(value);
    } else if (is(key, "args") && (event.category <= Category::operation || event.category == Category::other)) {
      if (!read_arguments(value, event)) return false;
    }
  }
  if (!is_span || event.category == Category::other) return true;
  if (!start || !length || *length > Profile::kLongest) return ++batch.unusable, true;
  event.start = *start;
  event.end = *start + std::max(*length, Time(0));
  batch.events.push_back(event);
  return true;
}

}  // namespace

struct EventParser::Simdjson {
  ondemand::parser parser;
};

EventParser::EventParser() : simdjson_(std::make_unique<Simdjson>()) {}
EventParser::~EventParser() = default;

const Batch* EventParser::parse_array(const std::string& buffer, std::size_t length) {
  batch_.events.clear();
  batch_.unusable = 0;
  ondemand::parser& parser = simdjson_->parser;
  // With room to spare, since the next window may be a little longer.
  if (parser.capacity() < length && parser.allocate(length + length / 16) != simdjson::SUCCESS) return nullptr;
  ondemand::document document;
  ondemand::array array;
  if (parser.iterate(buffer.data(), length, buffer.size()).get(document) != simdjson::SUCCESS ||
      document.get_array().get(array) != simdjson::SUCCESS) {
    return nullptr;
  }
  elements_ = 0;
  for (auto element : array) {
    ++elements_;
    ondemand::object object;
    if (element.get_object().get(object) != simdjson::SUCCESS || !read_event(object, batch_)) return nullptr;
  }
  const bool at_end = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
  return at_end ? &batch_ : nullptr;
}

const Batch* EventParser::parse(json::Window& window) {
  if (!window.ends_at_seam) return nullptr;
  const std::size_t comma = 1 + window.text().rfind(',');
  window.buffer.front() = '[';
  window.buffer[comma] = ']';
  const Batch* batch = parse_array(window.buffer, comma + 1);
  window.buffer[comma] = ',';
  // What is skipped is not checked, so between two stray quotes whole events could pass for one string.
  std::size_t seams = 0;
  for (std::size_t at = 0; (at = json::next_seam(window.text(), at + 1)) != std::string_view::npos;) ++seams;
  return seams + 1 == elements_ ? batch : nullptr;
}

const Batch* EventParser::parse(std::string_view event) {
  copy_.assign("[").append(event).append("]").append(json::Window::kPadding, ' ');
  return parse_array(copy_, event.size() + 2);
}

}  // namespace kerntime::kineto
