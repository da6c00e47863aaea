#include "library/turn.hpp"

#include <dlfcn.h>

#include "sampling/cuda.hpp"
#include "sampling/cupti_client.hpp"

namespace kerntime::library {
namespace {

std::recursive_mutex only_turn;
int nested_turns = 0;
wire::Loan current_loan = wire::Loan::none;

template <class Function>
Function* of_probe(const char* symbol) {
  void* found = dlsym(RTLD_DEFAULT, symbol);
  if (found == nullptr) dlerror();
  return reinterpret_cast<Function*>(found);
}

}  // namespace

void require_context() {
  CU(cuInit, 0);
  CUcontext context = nullptr;
  CU(cuCtxGetCurrent, &context);
  if (unsigned long long id = 0; context != nullptr && CU_SUCCEEDS(cuCtxGetId, context, &id)) return;
  CUdevice device = 0;
  if (context != nullptr) CU(cuCtxGetDevice, &device);
  CU(cuDevicePrimaryCtxRetain, &context, device);
  CU(cuCtxSetCurrent, context);
}

Turn::Turn() : lock_(only_turn) {
  if (auto* pause = nested_turns == 0 ? of_probe<wire::Loan()>(wire::kPauseSymbol) : nullptr) {
    require_context();
    CU(cuCtxSynchronize);  // in the recording, this stands for all the measurement's waits
    current_loan = pause();
    if (current_loan == wire::Loan::lent) sampling::keep_cupti_in_driver();
  }
  ++nested_turns;
}

Turn::~Turn() {
  if (auto* resume = --nested_turns == 0 ? of_probe<void()>(wire::kResumeSymbol) : nullptr) resume();
}

wire::Loan Turn::loan() { return current_loan; }

}  // namespace kerntime::library
