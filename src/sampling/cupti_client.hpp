// CUPTI has one client at a time, and this is it for as long as it lives.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "cupti/library.hpp"

namespace kerntime::sampling {

// Where some calls sent their work.
struct Reach {
  std::vector<CUcontext> contexts;
  bool has_graph = false, graph_in_legacy_stream = false;
};

class CuptiClient {
 public:
  // `on_module` gets the image of each module that the driver loads. Throws an Error if CUPTI is absent or taken.
  explicit CuptiClient(std::function<void(std::string_view)> on_module = {});
  CuptiClient(const CuptiClient&) = delete;
  CuptiClient& operator=(const CuptiClient&) = delete;

  // Takes CUPTI out of the driver. While it is in, every graph is slower to launch, and one that was made earlier and
  // launches another from a kernel faults the GPU.
  ~CuptiClient() { leave(); }

  // Leaves CUPTI, for good, before the first graph that `calls` launch. No records may be on.
  Reach reach_of(const std::function<void()>& calls);

  // Of the graphs launched since reach_of.
  [[nodiscard]] Reach later_graphs() const;

  // The ids that CUPTI gives the kernels which this thread launches in `launch`.
  void note_launches(const std::function<void()>& launch, std::vector<std::uint32_t>& correlations) const;

 private:
  static void on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void on_call(const CUpti_CallbackData& call);
  void on_graph_launch(const CUpti_CallbackData& call);
  void follow(bool is_on, std::initializer_list<std::string_view> prefixes) const;
  void leave();

  std::function<void(std::string_view)> on_module_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::atomic<bool> has_left_ = false, is_surveying_ = false;
  mutable std::mutex lock_;
  Reach reach_;
};

// For a process in which the probe has had CUPTI: its graphs may be writing records.
void keep_cupti_in_driver();

// Its entry points, once there has been a client.
const Cupti& cupti();

// Throws an Error for a failure.
void require(CUptiResult result);

}  // namespace kerntime::sampling
