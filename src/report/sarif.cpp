#include "report/sarif.hpp"

#include <fmt/format.h>

#include <cctype>
#include <map>

#include "analysis/rules/rule.hpp"
#include "analysis/suppressions.hpp"
#include "base/names.hpp"
#include "base/words.hpp"
#include "report/ascii_json.hpp"
#include "report/page.hpp"
#include "report/sentences/sentences.hpp"

namespace kerntime {
namespace {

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

Json json_of(const Rule& of) {
  return {{"id", of.name},
          {"shortDescription", plain(of.title)},
          {"fullDescription", plain(of.meaning)},
          {"help", plain(of.help)},
          {"defaultConfiguration", {{"level", name_of(of.severity)}}},
          {"properties", {{"tags", {"cuda", of.severity == Severity::error ? "correctness" : "performance"}}}}};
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
  const Wording words = wording_of(finding);
  const bool has_line = place.innermost().is_exact();
  std::string text =
      fmt::format("{}{}. {}", has_line ? "" : capitalized(words_of(place)) + ": ", words.message, words.detail);
  if (has_line && !text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  if (!who.empty()) text += " " + who;
  if (!finding.certain) text += " This is likely, not certain.";
  text += " Fix: " + words.fix;
  return text + words.effect;
}

Json fix_of(const Finding& finding) {
  Json replacements = Json::array();
  for (const LineEdit& change : finding.source_fix->changes) {
    const Json lines = {
        {"startLine", change.line}, {"startColumn", 1}, {"endLine", change.line + change.removed}, {"endColumn", 1}};
    replacements.push_back({{"deletedRegion", lines}, {"insertedContent", {{"text", change.text}}}});
  }
  const Json file = {{"artifactLocation", artifact_at(finding.source_fix->path)}, {"replacements", replacements}};
  return {{"description", message(wording_of(finding).fix)}, {"artifactChanges", Json::array({file})}};
}

class Sarif {
 public:
  Sarif(const Results& results, const Repository& repository) : results_(results), repository_(repository) {}

  Json result_of(const Finding& finding) {
    Json json = {{"ruleId", finding.rule->name},
                 {"ruleIndex", std::ranges::find(all_rules(), finding.rule) - all_rules().begin()},
                 {"level", name_of(finding.severity)},
                 {"message", message(words_of(finding, who_has(finding, results_)))},
                 {"locations", Json::array({location_of(finding.place)})},
                 {"partialFingerprints", {{"kerntime/v1", fingerprint_of(finding)}}},
                 {"occurrenceCount", finding.count},
                 {"properties", {{"confidence", finding.certain ? "certain" : "likely"}}}};
    if (finding.cost) json["properties"]["cost_ns"] = finding.cost->count();
    if (finding.source_fix) json["fixes"] = Json::array({fix_of(finding)});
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
        {"logicalLocations", Json::array({{{"name", words_of(place)}}})}};
  }

  // It outlasts a change of line number or of time. GitHub's upload adds a fingerprint of its own.
  std::string fingerprint_of(const Finding& finding) {
    const SourceFrame frame = finding.place.innermost();
    const std::uint64_t digest =
        digest_of(fmt::format("{}\n{}\n{}\n{}", finding.rule->name, file_name(frame.file), frame.function,
                              frame.text.empty() ? words_of(finding.place) : frame.text));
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
  for (const Rule* rule : all_rules()) rules.push_back(json_of(*rule));
  Json notes = Json::array();
  for (const RunNote& note : results.notes)
    notes.push_back({{"level", "note"},
                     {"message", message(sentence_of(note, results))},
                     {"properties", {{"kind", name_of(note.kind)}}}});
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
