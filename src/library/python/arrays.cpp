// The work on whole arrays for python/kerntime/_arrays.py, which has no NumPy to do it.
#include <cstring>

#include "library/output_comparison.hpp"
#include "report/json_parts.hpp"
#include "report/timing_words.hpp"

namespace {

using kerntime::measure::Element;
using kerntime::measure::Values;

// Mirrored in Python.
struct Packed {
  std::byte* bytes;
  std::uint64_t size;
  std::uint8_t kind, width;

  [[nodiscard]] Values values() const { return {{bytes, size}, {static_cast<Element::Kind>(kind), width}}; }
};

// It lasts until the thread's next call.
const char* kept(std::string text) {
  static thread_local std::string last;
  return (last = std::move(text)).c_str();
}

// Taking a constant from a number's bits shrinks it by a factor that depends on its fraction, and keeps the order.
template <class Bits>
void shrink(const Packed& array, int fraction_bits, unsigned sixty_fourths) {
  constexpr Bits kSize = static_cast<Bits>(~Bits()) >> 1U;
  const auto step = static_cast<Bits>((std::uint64_t{1} << fraction_bits) / 64 * sixty_fourths);
  for (std::size_t at = 0; at + sizeof(Bits) <= array.size; at += sizeof(Bits)) {
    Bits bits{};
    std::memcpy(&bits, array.bytes + at, sizeof bits);
    const Bits exponent = (bits & kSize) >> fraction_bits;
    if (exponent > 1 && exponent != kSize >> fraction_bits) bits -= step;
    std::memcpy(array.bytes + at, &bits, sizeof bits);
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// Null, or why it failed.
const char* kerntime_copy(void* to, const void* from, std::uint64_t bytes, bool to_gpu) try {
  to_gpu ? kerntime::library::upload(to, from, bytes) : kerntime::library::download(to, from, bytes);
  return nullptr;
} catch (const std::exception& error) {
  return kept(error.what());
}

// Packs the elements in row-major order. Strides are in bytes, and there is at least one axis.
void kerntime_gather(const Packed* to, const std::byte* first, const std::int64_t* shape, const std::int64_t* strides,
                     std::uint64_t axes) {
  for (std::uint64_t at = 0; at < to->size; at += to->width) {
    std::int64_t offset = 0;
    auto rest = static_cast<std::int64_t>(at / to->width);
    for (std::uint64_t axis = axes; axis-- > 0; rest /= shape[axis]) offset += rest % shape[axis] * strides[axis];
    std::memcpy(to->bytes + at, first + offset, to->width);
  }
}

// Makes other, valid input of floating-point numbers: each keeps its sign, and more than half its size.
void kerntime_shrink(const Packed* array, unsigned sixty_fourths) {
  const bool is_bfloat = array->values().element.kind == Element::Kind::bfloat;
  if (array->width == 2) shrink<std::uint16_t>(*array, is_bfloat ? 7 : 10, sixty_fourths);
  if (array->width == 4) shrink<std::uint32_t>(*array, 23, sixty_fourths);
  if (array->width == 8) shrink<std::uint64_t>(*array, 52, sixty_fourths);
}

// Gives JSON. `repeat` may be null, and a negative tolerance stands for the type's own.
const char* kerntime_judge(const Packed* a, const Packed* b, const Packed* repeat, double tolerance) {
  using namespace kerntime;
  const Values again = repeat != nullptr ? repeat->values() : Values();
  const measure::Agreement found = measure::judge_output(a->values(), b->values(), repeat != nullptr ? &again : nullptr,
                                                         tolerance < 0 ? std::nullopt : std::optional(tolerance));
  return kept(Json{{"rank", found.kind},
                   {"same", if_given(found.is_same())},
                   {"largest_error", if_known(std::isfinite(found.largest_error), found.largest_error)},
                   {"words", agreement_in_words(found)}}
                  .dump());
}
}
#pragma GCC visibility pop
