// Holds launches back, and submits each row of them that repeats as one graph. A row ends where its first launch comes
// again, so that a loop gives the same row each time. Any other call ends it too.
#include <cstring>
#include <unordered_map>

#include "replay/launch.hpp"
#include "replay/remedies/remedy.hpp"

namespace kerntime::replay {
namespace {

// A graph's own launch costs as much as a few kernels', and the GPU idles while the first row is gathered.
constexpr std::size_t kShortestRow = 4, kShortestLoop = 100, kLongestRow = 2048;
constexpr std::size_t kMostGraphs = 256, kMostRowsSeen = 1 << 16;

class LaunchAsGraphs : public Remedy {
 public:
  bool before(probe::Call& call, wire::Site* site) override {
    if (call.op == wire::Op::unload_code) release(), layouts_.clear(), graphs_.clear();
    const probe::KernelLaunch& launch = call.launch;
    const bool is_plain = site != nullptr && call.op == wire::Op::launch && launch.parameters != nullptr &&
                          call.stream != wire::kPerThreadStream &&
                          (launch.config == nullptr || launch.config->numAttrs == 0) &&
                          std::string_view(call.name) != "cuLaunchCooperativeKernel";
    if (!is_plain || call.stream != stream_) release();
    if (!is_plain) return false;

    pack(launch);
    if (sites_.size() >= kShortestLoop && row_.starts_with(next_)) submit(true);
    if (sites_.empty()) CU(cuCtxGetCurrent, &context_);
    stream_ = call.stream;
    row_ += next_;
    sites_.push_back(site);
    if (sites_.size() == kLongestRow) release();
    return true;
  }

  void release() override {
    if (!sites_.empty()) submit(false);
  }

 private:
  // Followed by the arguments.
  struct Head {
    CUfunction function;
    std::array<std::uint32_t, 3> grid, block;
    std::uint32_t shared_bytes, argument_bytes;
  };
  struct Parameter {
    std::size_t offset, bytes;
  };

  void pack(const probe::KernelLaunch& launch) {
    auto layout = layouts_.find(launch.function);
    if (layout == layouts_.end()) {
      std::vector<Parameter> all;
      CUfunction function = function_behind(launch.function);
      for (Parameter each{}; CU_SUCCEEDS(cuFuncGetParamInfo, function, all.size(), &each.offset, &each.bytes);)
        all.push_back(each);
      layout = layouts_.emplace(launch.function, std::move(all)).first;
    }
    const std::vector<Parameter>& parameters = layout->second;
    const std::size_t bytes = parameters.empty() ? 0 : parameters.back().offset + parameters.back().bytes;
    const Head head{launch.function, launch.grid, launch.block, launch.shared_bytes, static_cast<std::uint32_t>(bytes)};
    next_.assign(sizeof head + bytes, '\0');
    std::memcpy(next_.data(), &head, sizeof head);
    for (std::size_t i = 0; i < parameters.size(); ++i)
      std::memcpy(&next_[sizeof head + parameters[i].offset], launch.parameters[i], parameters[i].bytes);
  }

  void launch_each(CUstream stream) {
    for (std::size_t at = 0; at < row_.size();) {
      Head head{};
      std::memcpy(&head, &row_[at], sizeof head);
      std::size_t bytes = head.argument_bytes;
      std::array<void*, 5> extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, row_.data() + at + sizeof head,
                                    CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
      KERNTIME_ENTRY(cuLaunchKernel)
      (head.function, head.grid[0], head.grid[1], head.grid[2], head.block[0], head.block[1], head.block[2],
       head.shared_bytes, stream, nullptr, bytes != 0 ? extra.data() : nullptr);
      at += sizeof head + bytes;
    }
  }

  CUgraphExec instantiate() {
    CUstream stream = nullptr;
    CUgraph graph = nullptr;
    CUgraphExec ready = nullptr;
    if (!CU_SUCCEEDS(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING)) return nullptr;
    if (CU_SUCCEEDS(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED)) {
      launch_each(stream);
      if (CU_SUCCEEDS(cuStreamEndCapture, stream, &graph)) {
        if (!CU_SUCCEEDS(cuGraphInstantiateWithFlags, &ready, graph, 0)) ready = nullptr;
        KERNTIME_ENTRY(cuGraphDestroy)(graph);
      }
    }
    KERNTIME_ENTRY(cuStreamDestroy)(stream);
    return ready;
  }

  // Launches whose arguments never repeat go as they came, since a graph would have to be made for each row.
  void submit(bool is_repeating) {
    KERNTIME_ENTRY(cuCtxPushCurrent)(context_);
    auto* stream = reinterpret_cast<CUstream>(stream_);
    auto graph = graphs_.find(row_);
    if (graph == graphs_.end() && sites_.size() >= kShortestRow && graphs_.size() < kMostGraphs &&
        seen_.size() < kMostRowsSeen &&
        (seen_[std::hash<std::string>{}(row_)]++ != 0 || (is_repeating && graphs_.empty())))
      graph = graphs_.emplace(row_, instantiate()).first;
    if (graph != graphs_.end() && graph->second != nullptr && CU_SUCCEEDS(cuGraphLaunch, graph->second, stream)) {
      for (wire::Site* site : sites_) ++site->applied;
    } else {
      launch_each(stream);
    }
    CUcontext popped = nullptr;
    KERNTIME_ENTRY(cuCtxPopCurrent)(&popped);
    row_.clear();
    sites_.clear();
  }

  std::string row_, next_;
  std::vector<wire::Site*> sites_;  // one for each launch of the row
  std::uint64_t stream_ = 0;
  CUcontext context_ = nullptr;
  std::unordered_map<CUfunction, std::vector<Parameter>> layouts_;
  std::unordered_map<std::size_t, unsigned> seen_;
  std::unordered_map<std::string, CUgraphExec> graphs_;  // they end with the context
};

}  // namespace

std::unique_ptr<Remedy> launch_as_graphs() { return std::make_unique<LaunchAsGraphs>(); }

}  // namespace kerntime::replay
