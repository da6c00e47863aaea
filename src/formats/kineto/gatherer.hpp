// Turns the events and properties of a PyTorch trace into a Profile.
#pragma once

#include "formats/kineto/event.hpp"
#include "formats/profile/profile.hpp"

namespace kerntime::kineto {

class Gatherer {
 public:
  explicit Gatherer(Profile& profile) : profile_(profile) {}

  void add(const Event& event);

  // Only the GPUs and the place in a job are taken. The rest may hold the user's environment.
  void add_property(std::string_view key, std::string_view json);

  // Throws a NotATrace if nothing showed that PyTorch wrote the file.
  void finish();

 private:
  ThreadId thread_of(const Event& event);
  void add_work(const Event& event);
  void add_sync(const Event& event);
  void add_function(const Event& event);
  void add_operation(const Event& event);

  Profile& profile_;
  bool is_pytorchs_ = false;
  TextMap<FrameId> functions_, operations_;
  std::map<std::int64_t, Device> devices_;
};

}  // namespace kerntime::kineto
