// starter WAY PROGRAM ARGUMENT: starts the program in that way, with only LD_LIBRARY_PATH in its environment.
// The way "inherit" hands the whole environment on.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace {

void become(std::string_view way, char** command, char** own) {
  if (way == "execve") execve(command[0], command, own);
  if (way == "execvpe") execvpe(command[0], command, own);
  if (way == "execle") execle(command[0], command[0], command[1], nullptr, own);
  if (way == "fexecve") fexecve(open(command[0], O_RDONLY | O_CLOEXEC), command, own);
  if (way != "inherit") environ = own;
  if (way == "execv" || way == "inherit") execv(command[0], command);
  if (way == "execvp") execvp(command[0], command);
  if (way == "execl") execl(command[0], command[0], command[1], nullptr);
  if (way == "execlp") execlp(command[0], command[0], command[1], nullptr);
}

// NOLINTBEGIN(bugprone-command-processor,cert-env33-c): these calls are under test
int run_and_wait(std::string_view way, char** command) {
  const std::string line = std::string("'") + command[0] + "' '" + command[1] + "'";
  if (way == "system") return std::system(line.c_str());
  if (way == "popen") {
    std::FILE* input = popen(line.c_str(), "w");
    return input != nullptr ? pclose(input) : 1;
  }
  pid_t child = 0;
  int status = 1;
  if ((way == "posix_spawn" ? posix_spawn : posix_spawnp)(&child, command[0], nullptr, nullptr, command, environ) == 0)
    waitpid(child, &status, 0);
  return status;
}
// NOLINTEND(bugprone-command-processor,cert-env33-c)

}  // namespace

int main(int count, char** arguments) {
  const char* libraries = std::getenv("LD_LIBRARY_PATH");
  if (count != 4 || libraries == nullptr) return 1;
  std::string entry = std::string("LD_LIBRARY_PATH=") + libraries;
  std::array<char*, 2> own = {entry.data(), nullptr};
  char** const inherited = environ;
  become(arguments[1], arguments + 2, own.data());
  const int status = run_and_wait(arguments[1], arguments + 2);
  environ = inherited;
  return status == 0 ? 0 : 1;
}
