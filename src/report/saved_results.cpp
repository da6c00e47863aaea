#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "report/json_parts.hpp"
#include "report/timings_json.hpp"

namespace kerntime {
namespace {

class Row {
 public:
  explicit Row(const Json& json) : json_(json) {}

  [[nodiscard]] bool has(const char* field) const { return json_.contains(field) && !json_[field].is_null(); }

  [[nodiscard]] bool names(const char* field) const { return json_.contains(field); }

  template <class Value>
  [[nodiscard]] Value get(const char* field, const Value& otherwise = {}) const {
    try {
      const Json& value = has(field) ? json_[field] : Json(otherwise);
      if (!value.is_number() || value >= 0) return value.get<Value>();
    } catch (const Json::exception&) {  // of another type
    }
    throw Error(fmt::format("a result's {} cannot be {}", field, json_[field].dump().substr(0, 40)));
  }

 private:
  const Json& json_;
};

KernelCase case_in(const Row& row) {
  using Number = std::uint32_t;
  KernelCase found{
      .signature = row.get("signature", row.get<std::string>("kernel")),
      .range = row.get<std::string>("range"),
      .shape = {row.get<Dimensions>("grid"), row.get<Dimensions>("block"), row.get<Number>("shared_bytes")},
      .place = {{{.file = row.get<std::string>("file"), .line = row.get<Number>("line")}}},
      .launches = row.get<std::size_t>("launches"),
      .total = row.get("total_ns", row.get<double>("launches") * row.get<double>("in_place_ns")),
      .varies = row.get<bool>("varies"),
      .facts = {row.has("registers"), row.get<bool>("mapped_host_memory"), row.get<Number>("registers"),
                row.get<Number>("static_shared_bytes"), row.get<Number>("local_bytes"), row.get<double>("occupancy"),
                row.get<double>("waves"), std::strtoull(row.get<std::string>("code").c_str(), nullptr, 16)}};
  if (found.signature.empty()) throw Error("a result has no kernel's name");
  const auto median = row.get<double>("median_ns");
  const auto interval = row.get<std::array<double, 2>>("ci_ns");
  (row.get("replayed", true) ? found.replayed : found.in_place) =
      measure::Timing{.samples = row.get<Number>("samples"),
                      .median = median,
                      .centre = row.get("centre_ns", median),
                      .centre_error = row.get("centre_error_ns", (interval[1] - interval[0]) / 4),
                      .by_events = row.get<std::string>("timer") == "events",
                      .quantiles = row.get<measure::Quantiles>("quantiles_ns"),
                      .may_be_stretched = !row.names("witness_ns") && row.get<std::string>("timer") == "cupti"};
  return found;
}

BenchResults results_in(const std::string& text) {
  const auto within_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
    if (depth > limits::kJsonDepth) throw Error("it is nested more than 64 deep");
    return true;
  };
  const Json json = Json::parse(text, within_depth, false);
  if (json.is_discarded()) throw Error("it is not complete JSON");
  if (!json.is_object() || !json.contains("schema") || !json.contains("results") || !json["results"].is_array()) {
    throw Error("it does not hold the results of kerntime bench");
  }
  if (json["schema"] != kJsonSchema) {
    throw Error(
        fmt::format("its schema is {}, and this kerntime reads {}", json["schema"].dump().substr(0, 40), kJsonSchema));
  }
  BenchResults results{.warm = json.contains("warm") && json["warm"] == true};
  const Row heading(json);
  results.sustained = heading.get<bool>("sustained");
  results.selection = {json.contains("kernel_pattern"), heading.get<std::string>("kernel_pattern"),
                       heading.get<double>("left_out_ns")};
  constexpr std::size_t kLongestPattern = 4096;  // std::regex recurses for each character
  if (results.selection.pattern.size() > kLongestPattern) results.selection = {.is_known = false};
  for (const Json& row : json["results"]) {
    if (!row.is_object() || !row.contains("median_ns") || !Row(row).has("kernel")) {
      throw Error("it does not hold the results of kerntime bench");
    }
    results.cases.push_back(case_in(Row(row)));
  }
  return results;
}

}  // namespace

BenchResults read_saved_results(const std::filesystem::path& path) {
  try {
    return results_in(read_file(path, limits::kSavedResults));
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", path.string(), error.what()));
  }
}

}  // namespace kerntime
