// Finds in the code the functions and calls that a recorded stack goes through. A frame gives a line, and no column.
#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "source/flow.hpp"

namespace kerntime::source {

// What there is of a function. An excerpt may lack its head.
struct Routine {
  const Code::File* file = nullptr;
  const Node* head = nullptr;
  std::vector<const Node*> statements;
  bool is_file = false;  // the top level of a file
};

struct Leg {
  const Caller* caller = nullptr;
  std::uint32_t index = 0;  // of the caller, in its site
  const Routine* routine = nullptr;
  std::uint32_t activation = 0;  // from 1. Legs with the same one are in the same routine, called from the same lines
  std::string callee;
  std::vector<const Node*>* calls = nullptr;  // those that may be the frame's. None for a destructor, for one
  bool reads = false;                         // its call is the clock's own
  bool is_named = false;                      // they name the callee
};

class Routes {
 public:
  Routes(const Code& code, const std::vector<ClockSite>& sites);

  std::vector<std::vector<Leg>> legs;  // of each site: its callers that have source
  std::set<const Node*> calls;         // of all legs

 private:
  const Routine* routine_of(const Caller& caller);
  void find_calls(Leg& leg);

  const Code& code_;
  std::map<std::string, std::map<std::uint32_t, std::string>> functions_at_;  // by file and line
  std::map<std::tuple<const Code::File*, const Node*, std::string>, Routine> routines_;
  std::map<std::pair<std::uint32_t, std::string>, std::pair<std::vector<const Node*>, bool>> calls_;
};

}  // namespace kerntime::source
