#include "report/sarif.hpp"

#include <fmt/format.h>

#include <cctype>
#include <map>

#include "analysis/rules/rules.hpp"
#include "analysis/suppressions.hpp"
#include "base/names.hpp"
#include "base/words.hpp"
#include "report/ascii_json.hpp"
#include "report/job_text.hpp"
#include "report/json.hpp"
#include "report/page.hpp"

namespace kerntime {
namespace {

struct RuleText {
  Rule rule;
  const char *title, *meaning, *help;
};

constexpr std::array<RuleText, rules::kRules.size()> kRuleTexts = {{
    {rules::kTimerMissesGpuWork, "A timer stops before its GPU work has run",
     "Work is submitted inside a host timer, and nothing waits for it before the timer stops.",
     "A launch returns at once, so the timer reads the launch and not the work. Wait before the second clock read."},
    {rules::kTimerIncludesEarlierWork, "A timer includes earlier GPU work",
     "A timer spends a fifth or more of its length waiting for work from before it.",
     "Wait for the earlier work before the first clock read."},
    {rules::kTimerIncludesStartup, "A timer includes start-up",
     "A fifth or more of a timer goes to starting CUDA, loading kernels or starting a library.",
     "Run the work once before timing it."},
    {rules::kEventsMissGpuWork, "Two events do not bracket their GPU work",
     "Work submitted between two events is not ordered between them, or they are read before the second is done.",
     "Record both events in the work's own stream, and wait for the second before reading them."},
    {rules::kMissingSync, "Memory is used while GPU work may use it",
     "A copy or the host uses memory that unordered GPU work also uses, and one of them writes.",
     "Wait for that work first, or order the two with an event."},
    {rules::kLaunchFailed, "A launch failed", "A launch returned an error, so its kernel never ran.",
     "Mend the launch, and check for errors after it. Any time taken round it means nothing."},
    {rules::kKernelCrashed, "A kernel crashed", "A kernel faulted, and nothing ran on the GPU after it.",
     "Find the line inside the kernel with compute-sanitizer. Any time or result from then on means nothing."},
    {rules::kRedundantSync, "A wait protects nothing",
     "A wait protects nothing, and a later wait or blocking copy covers the same work.",
     "Remove it, or move it after the loop, so that the host can run ahead of the GPU."},
    {rules::kHiddenSync, "A call waits for the GPU without looking like a wait",
     "A call that is not written as a wait blocks on unfinished work again and again, and no timer needs that.",
     "Move it out of the loop, or use a form that does not block."},
    {rules::kLaunchBound, "Launching sets the pace",
     "In a long run of launches, the GPU finishes each kernel before the host has launched the next.",
     "Give each launch more work, or capture the launches in a graph."},
    {rules::kGpuStarved, "The GPU idles while the host works",
     "For a fifth of a long loop, the GPU has nothing to do while the host is outside CUDA.",
     "Overlap the host's work with the GPU's, or make it shorter."},
    {rules::kUnderfilledGpu, "A kernel leaves most of the GPU empty",
     "A kernel that takes much of the time has too few blocks or warps to fill the GPU.",
     "Launch more threads. kerntime tune searches for a faster shape."},
}};
static_assert(kRuleTexts.back().title != nullptr, "a rule has no text");

Json plain(std::string_view text) { return {{"text", Page(false).add(text).text()}}; }

// In a message, braces would make a placeholder and brackets a link.
Json message(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    if (c == '{' || c == '}') safe += c;
    if (c == '[' || c == ']' || c == '\\') safe += '\\';
    safe += c;
  }
  return plain(safe);
}

Json json_of(const RuleText& of) {
  return {{"id", of.rule.name},
          {"shortDescription", plain(of.title)},
          {"fullDescription", plain(of.meaning)},
          {"help", plain(of.help)},
          {"defaultConfiguration", {{"level", name_of(of.rule.severity)}}},
          {"properties", {{"tags", {"cuda", of.rule.severity == Severity::error ? "correctness" : "performance"}}}}};
}

Json artifact_at(const std::filesystem::path& path) {
  std::string uri;
  for (const char c : path.native()) {
    const auto byte = static_cast<unsigned char>(c);
    uri += std::isalnum(byte) != 0 || contains("/-._~", {&c, 1}) ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  if (path.is_absolute()) return {{"uri", "file://" + uri}};
  return {{"uri", uri}, {"uriBaseId", "%SRCROOT%"}};
}

// FNV-1a, which unlike std::hash is the same in every build.
std::uint64_t digest_of(std::string_view text) {
  std::uint64_t digest = 0xcbf29ce484222325;
  for (const char c : text) {
    if (c != ' ' && c != '\t') digest = (digest ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return digest;
}

std::string words_of(const Finding& finding, const std::string& who) {
  const Place& place = finding.place;
  const bool has_line = !place.stack.empty() && place.stack.front().line != 0 && !place.stack.front().whole_function;
  std::string text =
      fmt::format("{}{}. {}", has_line ? "" : capitalized(place.words) + ": ", finding.message, finding.detail);
  if (has_line && !text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  if (!who.empty()) text += " " + who;
  if (!finding.certain) text += " This is likely, not certain.";
  text += " Fix: " + finding.fix;
  if (finding.predicted_gain) text += fmt::format(" Predicted gain: {}.", in_words(*finding.predicted_gain));
  if (finding.measured_gain) text += fmt::format(" Measured gain: {}.", in_words(finding.measured_gain->value));
  return text;
}

class Sarif {
 public:
  Sarif(const Results& results, const Repository& repository) : results_(results), repository_(repository) {}

  Json result_of(const Finding& finding) {
    const auto rule = std::ranges::find(kRuleTexts, finding.rule.name, [](const RuleText& of) { return of.rule.name; });
    Json json = {{"ruleId", finding.rule.name},
                 {"ruleIndex", rule - kRuleTexts.begin()},
                 {"level", name_of(finding.rule.severity)},
                 {"message", message(words_of(finding, who_has(finding, results_)))},
                 {"locations", Json::array({location_of(finding.place)})},
                 {"partialFingerprints", {{"kerntime/v1", fingerprint_of(finding)}}},
                 {"occurrenceCount", finding.count},
                 {"properties", {{"confidence", finding.certain ? "certain" : "likely"}}}};
    if (finding.cost) json["properties"]["cost_ns"] = finding.cost->count();
    if (finding.place.stack.size() < 2) return json;
    Json frames = Json::array();
    for (const SourceFrame& frame : finding.place.stack) frames.push_back({{"location", location_of(frame)}});
    json["stacks"] = Json::array({{{"frames", frames}}});
    return json;
  }

 private:
  [[nodiscard]] Json location_of(const SourceFrame& frame) const {
    Json json = Json::object();
    if (!frame.file.empty()) {
      json["physicalLocation"] = {{"artifactLocation", artifact_at(repository_.path_of(frame))},
                                  {"region", {{"startLine", std::max(frame.line, 1U)}}}};
    }
    if (!frame.function.empty())
      json["logicalLocations"] = Json::array({{{"name", frame.function}, {"kind", "function"}}});
    return json;
  }

  // GitHub refuses a whole file for one result with no physical location. The program stands in for its source.
  [[nodiscard]] Json location_of(const Place& place) const {
    const auto frame = std::ranges::find_if(place.stack, [](const SourceFrame& each) { return !each.file.empty(); });
    if (frame != place.stack.end()) return location_of(*frame);
    const std::string_view program =
        file_name(std::string_view(results_.command).substr(0, results_.command.find(' ')));
    return {
        {"physicalLocation",
         {{"artifactLocation", artifact_at(program.empty() ? "program" : program)}, {"region", {{"startLine", 1}}}}},
        {"logicalLocations", Json::array({{{"name", place.words}}})}};
  }

  // It outlasts a change of line number or of time. GitHub's upload adds a fingerprint of its own.
  std::string fingerprint_of(const Finding& finding) {
    const SourceFrame frame = finding.place.stack.empty() ? SourceFrame() : finding.place.stack.front();
    const std::uint64_t digest =
        digest_of(fmt::format("{}\n{}\n{}\n{}", finding.rule.name, file_name(frame.file), frame.function,
                              frame.text.empty() ? finding.place.words : frame.text));
    return fmt::format("{:016x}:{}", digest, ++seen_[digest]);
  }

  const Results& results_;
  const Repository& repository_;
  std::map<std::uint64_t, std::size_t> seen_;
};

}  // namespace

std::string to_sarif(const Results& results, const Repository& repository, std::string_view version) {
  Sarif sarif(results, repository);
  Json rules = Json::array();
  for (const RuleText& rule : kRuleTexts) rules.push_back(json_of(rule));
  Json notes = Json::array();
  for (const Note& note : results.notes)
    notes.push_back({{"level", "note"}, {"message", message(note.message)}, {"properties", {{"kind", note.kind}}}});
  Json found = Json::array();
  for (const Finding& finding : results.findings) found.push_back(sarif.result_of(finding));
  // GitHub opens an alert for every result, whatever its `suppressions` say, so these are kept apart.
  Json suppressed = Json::array();
  for (const Finding& finding : results.suppressed) {
    suppressed.emplace_back(sarif.result_of(finding))["suppressions"] =
        Json::array({{{"kind", is_suppressed_in_source(finding) ? "inSource" : "external"}}});
  }
  const Json run = {
      {"tool",
       {{"driver", {{"name", "kerntime"}, {"semanticVersion", version}, {"version", version}, {"rules", rules}}}}},
      {"invocations", Json::array({{{"executionSuccessful", true}, {"toolExecutionNotifications", notes}}})},
      {"results", found},
      {"properties", {{"complete", results.summary.complete}, {"suppressed", suppressed}}}};
  return as_ascii({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                   {"version", "2.1.0"},
                   {"runs", Json::array({run})}},
                  2) +
         "\n";
}

}  // namespace kerntime
