// Sends a site's work to a stream of its own in place of the default one. That stream is a blocking one, so the work
// keeps its order with all else that is in the default stream.
#include <map>

#include "replay/launch.hpp"
#include "replay/remedies/remedy.hpp"

namespace kerntime::replay {
namespace {

class UseOwnStream : public Remedy {
 public:
  bool before(probe::Call& call, wire::Site* site) override {
    if (site == nullptr || call.stream != wire::kLegacyStream || (call.flags & wire::flag::kStrided) != 0) return false;
    CUstream& stream = streams_[sampling::current_context_id()];
    if (stream == nullptr) CU(cuStreamCreate, &stream, CU_STREAM_DEFAULT);
    const wire::Operands& of = call.operands;
    if (call.op == wire::Op::launch) {
      probe::Call moved = call;
      moved.stream = reinterpret_cast<std::uint64_t>(stream);
      const Launch launch(moved, "");
      launch.run(launch.shape());
    } else if (call.op == wire::Op::copy) {
      CU(cuMemcpyAsync, of.handle, of.other, of.bytes, stream);
    } else if (const std::string_view name = call.name; name.starts_with("cuMemsetD8")) {
      CU(cuMemsetD8Async, of.handle, call.fill_value, of.bytes, stream);
    } else if (name.starts_with("cuMemsetD32")) {
      CU(cuMemsetD32Async, of.handle, call.fill_value, of.bytes / 4, stream);
    } else {
      return false;
    }
    ++site->applied;
    return true;
  }

 private:
  std::map<unsigned long long, CUstream> streams_;  // by context, with which they end
};

}  // namespace

std::unique_ptr<Remedy> use_own_stream() { return std::make_unique<UseOwnStream>(); }

}  // namespace kerntime::replay
