#include "gpu/cards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <regex>
#include <vector>

#include "base/error.hpp"
#include "base/names.hpp"

namespace kerntime::gpu {
namespace {

constexpr int K = 1024;

// clang-format off
constexpr std::array kArchitectures = std::to_array<Architecture>({
  //       threads blocks   registers: all, block, thread, unit, schedulers   shared: all, block, unit, reserved   cores
  { 2, 0,  1536,  8,    32 * K, 32 * K,  63,  64, 2,    48 * K,  48 * K, 128, 0,    32},
  { 2, 1,  1536,  8,    32 * K, 32 * K,  63,  64, 2,    48 * K,  48 * K, 128, 0,    48},
  { 3, 0,  2048, 16,    64 * K, 64 * K,  63, 256, 4,    48 * K,  48 * K, 256, 0,   192},
  { 3, 2,  2048, 16,    64 * K, 32 * K, 255, 256, 4,    48 * K,  48 * K, 256, 0,   192},
  { 3, 5,  2048, 16,    64 * K, 64 * K, 255, 256, 4,    48 * K,  48 * K, 256, 0,   192},
  { 3, 7,  2048, 16,   128 * K, 64 * K, 255, 256, 4,   112 * K,  48 * K, 256, 0,   192},
  { 5, 0,  2048, 32,    64 * K, 64 * K, 255, 256, 4,    64 * K,  48 * K, 256, 0,   128},
  { 5, 2,  2048, 32,    64 * K, 64 * K, 255, 256, 4,    96 * K,  48 * K, 256, 0,   128},
  { 5, 3,  2048, 32,    64 * K, 32 * K, 255, 256, 4,    64 * K,  48 * K, 256, 0,   128},
  { 6, 0,  2048, 32,    64 * K, 64 * K, 255, 256, 2,    64 * K,  48 * K, 256, 0,    64},
  { 6, 1,  2048, 32,    64 * K, 64 * K, 255, 256, 4,    96 * K,  48 * K, 256, 0,   128},
  { 6, 2,  2048, 32,    64 * K, 32 * K, 255, 256, 4,    64 * K,  48 * K, 256, 0,   128},
  { 7, 0,  2048, 32,    64 * K, 64 * K, 255, 256, 4,    96 * K,  96 * K, 256, 0,    64},
  { 7, 2,  2048, 32,    64 * K, 64 * K, 255, 256, 4,    96 * K,  96 * K, 256, 0,    64},
  { 7, 5,  1024, 16,    64 * K, 64 * K, 255, 256, 4,    64 * K,  64 * K, 256, 0,    64},
  { 8, 0,  2048, 32,    64 * K, 64 * K, 255, 256, 4,   164 * K, 163 * K, 128, K,    64},
  { 8, 6,  1536, 16,    64 * K, 64 * K, 255, 256, 4,   100 * K,  99 * K, 128, K,   128},
  { 8, 7,  1536, 16,    64 * K, 64 * K, 255, 256, 4,   164 * K, 163 * K, 128, K,   128},
  { 8, 8,  1536, 16,    64 * K, 64 * K, 255, 256, 4,   100 * K,  99 * K, 128, K,   128},
  { 8, 9,  1536, 24,    64 * K, 64 * K, 255, 256, 4,   100 * K,  99 * K, 128, K,   128},
  { 9, 0,  2048, 32,    64 * K, 64 * K, 255, 256, 4,   228 * K, 227 * K, 128, K,   128},
  {10, 0,  2048, 32,    64 * K, 64 * K, 255, 256, 4,   228 * K, 227 * K, 128, K,   128},
  {10, 1,  1536, 24,    64 * K, 64 * K, 255, 256, 4,   228 * K, 227 * K, 128, K,   128},
  {10, 3,  2048, 32,    64 * K, 64 * K, 255, 256, 4,   228 * K, 227 * K, 128, K,   128},
  {10, 7,  1024, 16,    64 * K, 64 * K, 255, 256, 4,   228 * K, 227 * K, 128, K,   128},
  {11, 0,  1536, 24,    64 * K, 64 * K, 255, 256, 4,   228 * K, 227 * K, 128, K,   128},
  {12, 0,  1536, 24,    64 * K, 64 * K, 255, 256, 4,   100 * K,  99 * K, 128, K,   128},
  {12, 1,  1536, 24,    64 * K, 64 * K, 255, 256, 4,   100 * K,  99 * K, 128, K,   128},
});

struct Model {
  std::string_view name;
  int capability, multiprocessors;
};

constexpr std::array kModels = std::to_array<Model>({
  {"GeForce GTX 480", 20, 15}, {"GeForce GTX 570", 20, 15}, {"GeForce GTX 580", 20, 16}, {"Tesla C2050", 20, 14},
  {"Tesla M2090", 20, 16}, {"GeForce GTX 560 Ti", 21, 8}, {"GeForce GTX 680", 30, 8}, {"GeForce GTX 770", 30, 8},
  {"Tesla K20m", 35, 13}, {"Tesla K20c", 35, 13}, {"Tesla K20X", 35, 14}, {"Tesla K40", 35, 15},
  {"Tesla K40m", 35, 15}, {"Tesla K40c", 35, 15},
  {"GeForce GTX 780", 35, 12}, {"GeForce GTX Titan", 35, 14}, {"Tesla K80", 37, 13}, {"GeForce GTX 750 Ti", 50, 5},
  {"GeForce GTX 970", 52, 13}, {"GeForce GTX 980", 52, 16}, {"GeForce GTX 980 Ti", 52, 22}, {"Tesla M40", 52, 24},
  {"Jetson Nano", 53, 1}, {"Tesla P100", 60, 56}, {"GeForce GTX 1050 Ti", 61, 6}, {"GeForce GTX 1060", 61, 10},
  {"GeForce GTX 1070", 61, 15}, {"GeForce GTX 1080", 61, 20}, {"GeForce GTX 1080 Ti", 61, 28}, {"Titan Xp", 61, 30},
  {"Tesla P4", 61, 20}, {"Tesla P40", 61, 30}, {"Jetson TX2", 62, 2}, {"Tesla V100", 70, 80}, {"Titan V", 70, 80},
  {"Tesla T4", 75, 40}, {"GeForce GTX 1650", 75, 14}, {"GeForce RTX 2060", 75, 30}, {"GeForce RTX 2070", 75, 36},
  {"GeForce RTX 2080", 75, 46}, {"GeForce RTX 2080 Ti", 75, 68}, {"Titan RTX", 75, 72}, {"A100", 80, 108},
  {"A30", 80, 56}, {"A10", 86, 72}, {"A10G", 86, 80},
  {"A40", 86, 84}, {"RTX A6000", 86, 84}, {"GeForce RTX 3060", 86, 28},
  {"GeForce RTX 3070", 86, 46}, {"GeForce RTX 3080", 86, 68}, {"GeForce RTX 3090", 86, 82}, {"L4", 89, 58},
  {"L40", 89, 142}, {"L40S", 89, 142}, {"RTX 6000 Ada", 89, 142}, {"GeForce RTX 4060", 89, 24},
  {"GeForce RTX 4070", 89, 46}, {"GeForce RTX 4080", 89, 76}, {"GeForce RTX 4090", 89, 128}, {"H100", 90, 132},
  {"H100 PCIe", 90, 114}, {"H100 NVL", 90, 132}, {"H200", 90, 132},
  {"H800", 90, 132}, {"H800 PCIe", 90, 114}, {"H20", 90, 78}, {"GH200", 90, 132}, {"B200", 100, 148},
  {"GB200", 100, 152}, {"B300", 103, 148}, {"GeForce RTX 5060", 120, 30}, {"GeForce RTX 5070", 120, 48},
  {"GeForce RTX 5080", 120, 84}, {"GeForce RTX 5090", 120, 170}, {"RTX PRO 6000", 120, 188}, {"GB10", 121, 48},
});
// clang-format on

// "NVIDIA GeForce GTX 570" gives "gtx570", and "NVIDIA A100-SXM4-40GB" gives "a100". Only a server card's form and
// memory are dropped: on others, they may mean another number of multiprocessors.
std::string key_of(std::string_view name) {
  static const std::regex filler("nvidia|geforce|tesla|generation|[^a-z0-9]");
  static const std::regex form(R"(sxm\d?( ac\b)?|hbm\de?|pcie)");
  static const std::regex memory(R"([- ]\d+ ?gb)");
  std::string key(name);
  std::ranges::transform(key, key.begin(), [](unsigned char c) { return std::tolower(c); });
  const bool other_h100 = contains_any(key, {"h100", "h800"}) && contains(key, "pcie");
  if (std::regex_search(key, form)) key = std::regex_replace(std::regex_replace(key, memory, ""), form, "");
  return std::regex_replace(key, filler, "") + (other_h100 ? "pcie" : "");
}

std::size_t edits_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

}  // namespace

std::span<const Architecture> architectures() { return kArchitectures; }

const Architecture* find_architecture(int major, int minor) {
  const auto* found = std::ranges::find_if(
      kArchitectures, [&](const Architecture& each) { return each.major == major && each.minor == minor; });
  return found != kArchitectures.end() ? found : nullptr;
}

const Architecture& architecture_of(int major, int minor) {
  if (const Architecture* found = find_architecture(major, minor)) return *found;
  std::vector<std::string> known(kArchitectures.size());
  std::ranges::transform(kArchitectures, known.begin(), &Architecture::capability);
  throw Error(
      fmt::format("compute capability {}.{} is not known. These are: {}", major, minor, fmt::join(known, ", ")));
}

bool is_architecture(std::string_view name) {
  return name.size() < 20 && std::regex_match(name.begin(), name.end(),
                                              std::regex(R"((sm|compute)_?\d{2,3}[af]?|\d\d?\.\d)", std::regex::icase));
}

Card card_named(std::string_view name) {
  const std::string key = key_of(name.substr(0, 100));
  if (std::smatch number;
      is_architecture(name) && std::regex_match(key, number, std::regex(R"((?:sm|compute)?(\d\d?)(\d)[af]?)"))) {
    return {std::string(name), architecture_of(std::stoi(number[1]), std::stoi(number[2]))};
  }
  std::vector<std::string> keys;
  for (const Model& model : kModels) {
    if (!is_any_of(keys.emplace_back(key_of(model.name)), {key, "gtx" + key, "rtx" + key})) continue;
    return {std::string(model.name), architecture_of(model.capability / 10, model.capability % 10),
            model.multiprocessors};
  }
  std::ranges::stable_sort(keys, {}, [&](const std::string& other) {
    return std::pair(!contains(other, key) && !contains(key, other), edits_between(key, other));
  });
  throw Error(
      fmt::format("{} is no known card, and no file. Near names: {}. For any other card, give its architecture, "
                  "such as sm_86, or a file of its deviceQuery output",
                  name, fmt::join(keys.begin(), keys.begin() + 5, ", ")));
}

}  // namespace kerntime::gpu
