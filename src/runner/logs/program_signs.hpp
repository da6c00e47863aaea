// What a program that was not watched may do, going by its file and its arguments.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

namespace kerntime {

class ProgramSigns {
 public:
  // It names CUDA's driver or runtime, or it is an interpreter. So may a user's file that cannot be read.
  bool may_use_gpu(const std::filesystem::path& program);

  // It has the code to start another program.
  bool may_start_others(const std::filesystem::path& program);

  // One of the arguments is a program that may use the GPU, as in `sudo ./solver`.
  bool names_gpu_program(std::span<const std::string> arguments, const std::filesystem::path& working_folder);

 private:
  struct Signs {
    bool cuda = false, exec = false;
  };
  const Signs& signs_in(const std::filesystem::path& program);

  std::map<std::filesystem::path, Signs> read_;
};

// It came with the system or with a package, so it is a tool and not the program under study.
bool is_installed_program(const std::filesystem::path& program);

// One of the driver's own tools, such as nvidia-smi, which load it but give it no work.
bool only_monitors_gpus(const std::filesystem::path& program);

}  // namespace kerntime
