#pragma once

#include <stdexcept>

namespace kerntime {

// A wrong call or bad input. The message is one line that names the file and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kerntime
