// Linked statically, so that the probe cannot enter it. It adds a line to the file that it is given.
#include <cstdio>

int main(int /*count*/, char** arguments) {
  std::FILE* file = std::fopen(arguments[1], "a");
  return file == nullptr || std::fputs("1\n", file) < 0 || std::fclose(file) != 0 ? 1 : 0;
}
