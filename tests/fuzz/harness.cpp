#include "harness.hpp"

#include <unistd.h>

#include <fstream>

#include "analysis/analyse.hpp"
#include "base/error.hpp"
#include "report/html.hpp"
#include "report/json.hpp"
#include "report/lanes.hpp"
#include "report/perfetto.hpp"
#include "report/sarif.hpp"
#include "report/terminal.hpp"
#include "resolve/python_run.hpp"

namespace kerntime::fuzz {

namespace fs = std::filesystem;

const fs::path& scratch() {
  static const struct Folder {
    Folder() { create_directory(path); }
    ~Folder() { remove_all(path); }
    fs::path path = (access("/dev/shm", W_OK) == 0 ? "/dev/shm" : fs::temp_directory_path()) /
                    ("fuzz-kerntime-" + std::to_string(getpid()));
  } folder;
  return folder.path;
}

fs::path as_file(std::string_view bytes, const fs::path& name) {
  std::ofstream(scratch() / name, std::ios::binary) << bytes;
  return scratch() / name;
}

void report_on(Recording recording) {
  prepare_python_runs(recording);
  std::vector<Lanes> timelines;
  const Results results =
      analyse({&recording, 1}, {}, [&](const Facts& facts) { timelines.push_back(lay_out(facts)); });
  to_text(results, false);
  to_html(results, timelines);  // it holds the JSON
  to_sarif(results, Repository(scratch()), "0");
  to_perfetto(results, timelines);
}

}  // namespace kerntime::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    kerntime::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  } catch (const kerntime::Error&) {
  }
  return 0;
}
