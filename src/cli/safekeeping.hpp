#pragma once

#include <string>

#include "cli/recording_output.hpp"
#include "runner/record.hpp"

namespace kerntime {

// Sees that a run is never lost. Its logs stay until it is in its recording or, if none was asked for, until it has
// been reported. Whatever ends kerntime before that leaves them for `kerntime report`. A process has one of these at
// most.
class Safekeeping {
 public:
  // Throws an Error now if the recording could not be written. An empty name asks for none. If it is
  // `quiet`, stderr holds a format that must stay whole.
  Safekeeping(const std::string& name, const Member& own, bool quiet);

  // From now on, a signal that ends kerntime first lets the recording be saved, and says where the run is.
  void program_ended() const;

  // Another thread may make the report meanwhile.
  void save(const RecordedRun& run);
  void reported();

  // Removes the logs if they are needed no more. Else gives the words to add to an error, which say where they are.
  std::string release(const RecordedRun& run) const;

 private:
  std::string name_;
  RecordingOutput output_;
  bool quiet_;
  bool is_safe_ = false;
};

}  // namespace kerntime
