// Built with -O2, so each of these functions leaves the stack before its last call.
#include "gpu.hpp"

#define OUT_OF_LINE __attribute__((noipa))  // NOLINT(clang-diagnostic-unknown-attributes)

namespace {

CUfunction scale = nullptr;

OUT_OF_LINE void dispatch() {
  launch(scale);
  cuCtxSynchronize();  // @last_statement
}

OUT_OF_LINE void forward() { dispatch(); }  // @forward

OUT_OF_LINE void either(bool is_first) {
  launch(scale);
  if (is_first) {
    cuStreamSynchronize(nullptr);
  } else {
    dispatch();
  }
}

OUT_OF_LINE void either_way(bool is_first) {
  launch(scale);
  if (is_first) {
    cuStreamSynchronize(nullptr);
  } else {
    launch(scale);
    cuStreamSynchronize(CU_STREAM_LEGACY);
  }
}

#define IN_TWO_BRANCHES(is_first)          \
  if (is_first) {                          \
    cuStreamSynchronize(nullptr);          \
  } else {                                 \
    launch(scale);                         \
    cuStreamSynchronize(CU_STREAM_LEGACY); \
  }

OUT_OF_LINE void copied(bool is_first) {
  IN_TWO_BRANCHES(is_first)  // @copied
}

template <int kForm>
void scenario() {
  scale = start_with("scale");
  if (kForm == 0) dispatch();
  if (kForm == 1) forward();
  if (kForm == 2) either(false);
  if (kForm == 3) either_way(false);  // @unknown
  if (kForm == 4) copied(false);
  run_kernel("finish");
}

}  // namespace

int main(int /*count*/, char** arguments) {
  return play(arguments, {{"one", scenario<0>},
                          {"chain", scenario<1>},
                          {"by_name", scenario<2>},
                          {"ambiguous", scenario<3>},
                          {"copied", scenario<4>}});
}
