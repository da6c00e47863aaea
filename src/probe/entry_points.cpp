#include "probe/entry_points.hpp"

#include <cuda.h>

#include <type_traits>

#include "probe/describe.hpp"
#include "probe/driver.hpp"
#include "probe/observe.hpp"

namespace kerntime::probe {

void* linked_target(const char* symbol) {
  if (void* next = real_dlsym()(RTLD_NEXT, symbol)) return next;
  dlerror();
  return driver_symbol(symbol);  // the driver was opened with RTLD_LOCAL
}

namespace describe {

template <class Row, class Describer = std::remove_const_t<decltype(Row::kDescribe)>>
struct Wrapper;

template <class Row, class... Parameters>
struct Wrapper<Row, void (*)(Call&, Parameters...)> {
  using Function = CUresult (*)(std::remove_reference_t<Parameters>...);

  static inline constinit std::array<std::atomic<void*>, kRoutes> targets{};

  template <Route kRoute>
  static CUresult enter(std::remove_reference_t<Parameters>... arguments) {
    void* target = targets[kRoute].load(std::memory_order_relaxed);
    if (kRoute == kLinked && target == nullptr) {
      start_process();
      targets[kRoute] = target = linked_target(Row::kSymbol);
      if (target == nullptr) return CUDA_ERROR_NOT_INITIALIZED;
    }
    const auto invoke = [&] { return reinterpret_cast<Function>(target)(arguments...); };
    if (!observing()) return invoke();

    const Inside inside;
    Call call{.name = Row::kName, .caller = KERNTIME_RETURN_SLOT(), .per_thread_form = Row::kPerThreadForm};
    Row::kDescribe(call, arguments...);
    return observe(call, invoke);
  }

  static EntryPoint entry() {
    return {Row::kSymbol,
            Row::kName,
            Row::kSince,
            Row::kPerThreadForm,
            {reinterpret_cast<void*>(&enter<kLinked>), reinterpret_cast<void*>(&enter<kDlsym>),
             reinterpret_cast<void*>(&enter<kProcAddress>)},
            &targets};
  }
};

#define PLAIN(name, tail, since, ...) ROW(name##tail##_row, #name #tail, #name, since, false, __VA_ARGS__)
#define STREAMED(name, tail, since, form, form_since, ...)             \
  ROW(name##tail##_row, #name #tail, #name, since, false, __VA_ARGS__) \
  ROW(name##tail##form##_row, #name #tail #form, #name, since, true, __VA_ARGS__)

// Each row becomes a type that describes it, and an exported symbol that jumps to its wrapper.
#define ROW(Row, symbol, name, since, per_thread_form, ...)                                 \
  struct Row {                                                                              \
    static constexpr const char* kSymbol = symbol;                                          \
    static constexpr const char* kName = name;                                              \
    static constexpr int kSince = since;                                                    \
    static constexpr bool kPerThreadForm = per_thread_form;                                 \
    static constexpr auto kDescribe = &__VA_ARGS__;                                         \
  };                                                                                        \
  extern "C" __attribute__((used)) const auto Row##_linked = &Wrapper<Row>::enter<kLinked>; \
  KERNTIME_EXPORT_THROUGH(symbol, #Row "_linked");
#include "probe/entry_points.def"
#undef ROW

static std::span<const EntryPoint> table() {
#define ROW(Row, ...) Wrapper<Row>::entry(),
  static const std::array rows = std::to_array<EntryPoint>({
#include "probe/entry_points.def"
  });
#undef ROW
  return rows;
}

#undef PLAIN
#undef STREAMED

}  // namespace describe

std::span<const EntryPoint> entry_points() { return describe::table(); }

}  // namespace kerntime::probe
