#include "probe/stack_cache.hpp"

#include <unwind.h>

#include "probe/python.hpp"
#include "probe/system.hpp"

namespace kerntime::probe {
namespace {

// From the interpreter outward, Python's frames say more.
bool is_complete(const UnwoundStack& stack) {
  return stack.depth == UnwoundStack::kDeepest || python::is_interpreter(stack.addresses[stack.depth - 1]);
}

}  // namespace

UnwoundStack unwind_interrupted() {
  UnwoundStack found{};
  const auto step = [](_Unwind_Context* frame, void* state) {
    auto& stack = *static_cast<UnwoundStack*>(state);
    int interrupted = 0;
    const std::uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    if (stack.depth == 0 && interrupted == 0) return _URC_NO_REASON;  // still in the handler
    if (address == 0) return _URC_END_OF_STACK;
    stack.addresses[stack.depth] = address + (interrupted != 0 ? 1 : 0);  // like a return address, just past its start
    ++stack.depth;
    return is_complete(stack) ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(step, &found);
  return found;
}

UnwoundStack unwind(ReturnSlot innermost) {
  struct Walk {
    ReturnSlot innermost;
    UnwoundStack stack;
  } walk{innermost, {}};

  const auto step = [](_Unwind_Context* frame, void* state) {
    auto& [first, stack] = *static_cast<Walk*>(state);
    int interrupted = 0;
    const std::uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    const ReturnSlot slot = processor::return_slot_of(frame);
    if (stack.depth == 0 && slot != first) return _URC_NO_REASON;  // still in the probe
    if (address == 0 || interrupted != 0 || slot == nullptr || processor::return_address_in(slot) != address)
      return _URC_END_OF_STACK;
    stack.addresses[stack.depth] = address;
    stack.slots[stack.depth] = slot;
    ++stack.depth;
    return is_complete(stack) ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(step, &walk);
  return walk.stack;
}

std::uint32_t StackCache::find(ReturnSlot innermost) {
  std::uint32_t* list = roots_.find(as_number(innermost));
  while (list != nullptr) {
    std::uint32_t* link = list;
    while (*link != 0 && *nodes_[*link].slot != nodes_[*link].address) link = &nodes_[*link].sibling;
    const std::uint32_t index = *link;
    if (index == 0) return 0;
    Node& node = nodes_[index];
    if (link != list) {  // a loop's stacks stay at the front, however many others share their inner frames
      *link = node.sibling;
      node.sibling = *list;
      *list = index;
    }
    // A stack's nodes mostly lie side by side. Going by their position lets the loads overlap.
    Node* outer = &node;
    for (std::uint32_t next = index + 1; outer->callers == next && *outer[1].slot == outer[1].address; ++next) ++outer;
    if (outer->callers == 0) return outer->id;
    list = &outer->callers;
  }
  return 0;
}

void StackCache::remember(const UnwoundStack& stack, std::uint32_t id) {
  if (stack.depth == 0) return;
  if (used_ + stack.depth >= nodes_.size()) clear();
  const std::uint64_t key = as_number(stack.slots[0]);
  std::uint32_t* list = roots_.find(key);
  if (list == nullptr) list = &roots_.insert(key);

  std::uint32_t index = 0;
  for (std::uint32_t frame = 0; frame < stack.depth; ++frame) {
    const ReturnSlot slot = stack.slots[frame];
    index = *list;
    while (index != 0 && (nodes_[index].slot != slot || nodes_[index].address != *slot)) {
      index = nodes_[index].sibling;
    }
    if (index == 0) {
      index = ++used_;
      nodes_[index] = {.slot = slot, .address = *slot, .sibling = *list};
      *list = index;
    }
    list = &nodes_[index].callers;
  }
  nodes_[index].id = id;
}

void StackCache::clear() {
  roots_.clear();
  used_ = 0;
}

}  // namespace kerntime::probe
