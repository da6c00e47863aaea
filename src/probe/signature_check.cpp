// Holds no code: it fails to compile if a row's describer does not take the arguments that the toolkit declares.
#define __CUDA_API_VERSION_INTERNAL  // NOLINT(bugprone-reserved-identifier): the toolkit's switch for old versions
#include <cudaTypedefs.h>
#if __has_include(<cudaProfilerTypedefs.h>)
#include <cudaProfilerTypedefs.h>
#endif

#include <type_traits>

#include "probe/describe.hpp"

// An older toolkit lacks some rows. A test gives it a table without them.
#if (CUDA_VERSION >= 13000 || defined(EVERY_ROW_IS_DECLARED)) && defined(CUDAPROFILERTYPEDEFS_H)
namespace kerntime::probe::describe {

template <class... Ours, class... Theirs>
constexpr bool same_arguments(void (* /*ours*/)(Call&, Ours...), CUresult (* /*theirs*/)(Theirs...)) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are compared by size on purpose
  return ((sizeof(Ours) == sizeof(Theirs) && !std::is_floating_point_v<Theirs>)&&...);
}

#define ONLY_DECLARED_ROWS
#define CHECK_ROW(Typedef, ...) static_assert(same_arguments(&__VA_ARGS__, Typedef{}));
#define PLAIN(name, tail, since, ...) CHECK_ROW(PFN_##name##_v##since, __VA_ARGS__)
#define STREAMED(name, tail, since, form, form_since, ...) \
  CHECK_ROW(PFN_##name##_v##since, __VA_ARGS__) CHECK_ROW(PFN_##name##_v##form_since##form, __VA_ARGS__)
#include "probe/entry_points.def"

}  // namespace kerntime::probe::describe
#endif
