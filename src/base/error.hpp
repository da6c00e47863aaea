#pragma once

#include <stdexcept>

namespace kerntime {

// A wrong call or bad input. The message is one line that names the file and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The file is of some other kind altogether, so in a folder of traces it is passed over.
class NotATrace : public Error {
 public:
  using Error::Error;
};

}  // namespace kerntime
