#include "sampling/cupti_client.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <utility>

#include "cupti/folders.hpp"
#include "sampling/cuda.hpp"
#include "wire/log.hpp"

namespace kerntime::sampling {
namespace {

Cupti entry_points{};
// A graph that was launched with records on goes on writing to CUPTI's memory, which must then stay.
std::atomic<bool> must_stay = false;
thread_local std::vector<std::uint32_t>* noted_launches = nullptr;

const std::vector<std::pair<CUpti_CallbackId, std::string_view>>& driver_calls() {
  static const auto& all = *[] {
    constexpr CUpti_CallbackId kMostIds = 2000;
    auto* found = new std::vector<std::pair<CUpti_CallbackId, std::string_view>>;
    for (CUpti_CallbackId id = 1; id < kMostIds; ++id) {
      const char* name = nullptr;
      if (cupti().callback_name(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS && name != nullptr)
        found->emplace_back(id, name);
    }
    return found;
  }();
  return all;
}

}  // namespace

void keep_cupti_in_driver() { must_stay = true; }

const Cupti& cupti() { return entry_points; }

void require(CUptiResult result) {
  Path problem;
  if (refused(cupti(), result, problem)) throw Error(std::string(problem.view()));
}

CuptiClient::CuptiClient(std::function<void(std::string_view)> on_module) : on_module_(std::move(on_module)) {
  int version = 0;
  CU(cuDriverGetVersion, &version);
  const std::string given(wire::variable(wire::kCuptiDirsVariable));  // by the runner
  if (Path problem; !load_cupti(entry_points, dlsym, version, given.empty() ? cupti_folders() : given, problem))
    throw Error(std::string(problem.view()));
  require(cupti().subscribe(&subscriber_, on_callback, this));
  if (on_module_) cupti().enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED);
}

void CuptiClient::leave() {
  if (has_left_.exchange(true)) return;
  cupti().unsubscribe(subscriber_);
  if (cupti().is_switchable && !must_stay) cupti().finalize();
}

void CuptiClient::follow(bool is_on, std::initializer_list<std::string_view> prefixes) const {
  for (const auto& call : driver_calls()) {
    const auto matches = [&](std::string_view prefix) { return call.second.starts_with(prefix); };
    if (!has_left_ && std::ranges::any_of(prefixes, matches))
      cupti().enable_callback(is_on ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, call.first);
  }
}

void CuptiClient::on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId /*id*/, const void* data) {
  auto& client = *static_cast<CuptiClient*>(self);
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) return client.on_call(*static_cast<const CUpti_CallbackData*>(data));
  const void* descriptor = static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor;
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(descriptor);
  client.on_module_({module.pCubin, module.cubinSize});
}

void CuptiClient::on_call(const CUpti_CallbackData& call) {
  const std::string_view name = call.functionName;
  if (name.starts_with("cuGraphLaunch")) return on_graph_launch(call);
  if (call.callbackSite != CUPTI_API_ENTER) return;
  if (noted_launches != nullptr) return noted_launches->push_back(call.correlationId);
  const std::lock_guard guard(lock_);
  if (name.starts_with("cuCtxDestroy")) {
    std::erase(reach_.contexts, *static_cast<const CUcontext*>(call.functionParams));
  } else if (is_surveying_ && call.context != nullptr && std::ranges::count(reach_.contexts, call.context) == 0) {
    reach_.contexts.push_back(call.context);
  }
}

// CUPTI may be left only at the end of a call. So this call is given no graph, and at its end the graph is launched
// afresh, with that launch's result in its place.
void CuptiClient::on_graph_launch(const CUpti_CallbackData& call) {
  thread_local cuGraphLaunch_params put_off{};
  if (call.callbackSite == CUPTI_API_EXIT) {
    const cuGraphLaunch_params launch = std::exchange(put_off, {});
    auto& result = *static_cast<CUresult*>(call.functionReturnValue);
    if (launch.hGraph == nullptr || result == CUDA_SUCCESS) return;
    leave();
    result = KERNTIME_ENTRY(cuGraphLaunch)(launch.hGraph, launch.hStream);
    return;
  }
  auto& given = *static_cast<cuGraphLaunch_params*>(const_cast<void*>(call.functionParams));
  CUstream by_default =
      std::string_view(call.functionName).ends_with("_ptsz") ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  CUstream stream = given.hStream != nullptr ? given.hStream : by_default;
  {
    const std::lock_guard guard(lock_);
    reach_ = {.has_graph = true, .graph_in_legacy_stream = stream == CU_STREAM_LEGACY};
  }
  if (!is_surveying_) must_stay = true;
  if (cupti().is_switchable && !must_stay) put_off = {std::exchange(given.hGraph, nullptr), stream};
}

Reach CuptiClient::reach_of(const std::function<void()>& calls) {
  struct Survey {
    CuptiClient& client;
    explicit Survey(CuptiClient& of) : client(of) { set(true); }
    Survey(const Survey&) = delete;
    Survey& operator=(const Survey&) = delete;
    ~Survey() { set(false); }
    void set(bool is_on) const {
      client.is_surveying_ = is_on;
      client.follow(is_on, {"cuLaunch", "cuMemcpy", "cuMemset", "cuCtxDestroy"});
    }
  };
  follow(true, {"cuGraphLaunch"});
  {
    const Survey survey(*this);
    calls();
  }
  const std::lock_guard guard(lock_);
  return std::exchange(reach_, {});
}

Reach CuptiClient::later_graphs() const {
  const std::lock_guard guard(lock_);
  return reach_;
}

// The callback is on only meanwhile, so that the work's own launches do not pay for it.
void CuptiClient::note_launches(const std::function<void()>& launch, std::vector<std::uint32_t>& correlations) const {
  static const CUpti_CallbackId id = [] {
    const auto found =
        std::ranges::find(driver_calls(), "cuLaunchKernel", [](const auto& call) { return call.second; });
    return found != driver_calls().end() ? found->first : 0;
  }();
  struct Noting {
    CUpti_SubscriberHandle subscriber;
    ~Noting() {
      cupti().enable_callback(0, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
      noted_launches = nullptr;
    }
  };
  const Noting noting{subscriber_};
  noted_launches = &correlations;
  cupti().enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
  launch();
}

}  // namespace kerntime::sampling
