#include "report/html.hpp"

#include <map>

#include "analysis/fixes/stakes.hpp"
#include "report/ascii_json.hpp"
#include "report/html_assets.hpp"
#include "report/html_breakdown.hpp"
#include "report/json.hpp"
#include "report/sentences/sentences.hpp"

namespace kerntime {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  text.reserve(bytes.size() / 3 * 4 + 4);
  for (; !bytes.empty(); bytes.remove_prefix(std::min<std::size_t>(3, bytes.size()))) {
    unsigned group = 0;
    for (std::size_t i = 0; i < 3; ++i)
      group = group << 8U | (i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0U);
    for (std::size_t i = 0; i < 4; ++i) text += i <= bytes.size() ? kDigits[group >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

// The page's security policy names its own script and style by digest, so that nothing else can run.
std::string digest_of(const html::Asset& asset) {
  std::string bytes;
  for (std::size_t at = 0; at < asset.sha256.size(); at += 2)
    bytes += static_cast<char>(std::stoi(std::string(asset.sha256.substr(at, 2)), nullptr, 16));
  return base64(bytes);
}

// Nothing from a recording reaches the page but through here. With no "<" left, it cannot end its script element.
std::string as_inert_text(const Json& data) {
  std::string text;
  for (const char c : as_ascii(data)) c == '<' ? text += "\\u003c" : text += c;
  return text;
}

std::string page_of(const Json& data) {
  const std::map<std::string_view, std::string> parts = {{"style", std::string(html::kStyle.text)},
                                                         {"style-digest", digest_of(html::kStyle)},
                                                         {"script", std::string(html::kScript.text)},
                                                         {"script-digest", digest_of(html::kScript)},
                                                         {"data", as_inert_text(data)}};
  std::string page;
  std::string_view rest = html::kSkeleton;
  for (std::size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
    const std::size_t close = rest.find("}}", open);
    page.append(rest.substr(0, open)).append(parts.at(rest.substr(open + 2, close - open - 2)));
    rest.remove_prefix(close + 2);
  }
  return page += rest;
}

void put(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
  bytes += static_cast<char>(number);
}

// Five numbers a bar, seven bits to a byte. The start and the link are steps from those before them in the lane, which
// keeps them short. html/bars.js reads this.
std::string packed(const Lanes& lanes) {
  std::string bytes;
  Table<Lane, std::pair<Time, std::int64_t>> before(lanes.lanes.size());
  for (const Bar& bar : lanes.bars) {
    auto& [start, link] = before[bar.lane];
    put(bytes, bar.lane.index());
    put(bytes, bar.label.index());
    put(bytes, (bar.start - start).count());
    put(bytes, (bar.end - bar.start).count());
    const std::int64_t step = bar.link.index() - link;
    put(bytes, !bar.link ? 0 : step >= 0 ? 2 * step + 1 : -2 * step);
    start = bar.start;
    if (bar.link) link = bar.link.index();
  }
  return base64(bytes);
}

template <class Row>
Json index_of(Id<Row> id) {
  return if_known(static_cast<bool>(id), id.index());
}

Json json_of(const Lanes& lanes) {
  Json texts = Json::array();
  for (const Text& text : lanes.texts) texts.push_back(text.value);
  Json labels = Json::array();
  for (const Label& of : lanes.labels) {
    Json& label = labels.emplace_back(Json::array(
        {name_of(of.kind), index_of(of.name), index_of(of.signature), index_of(of.detail), index_of(of.place)}));
    if (of.kind == BarKind::kernel) label.insert(label.end(), {Json(of.grid), Json(of.block)});
  }
  Json rows = Json::array();
  for (const Lane& lane : lanes.lanes)
    rows.push_back({{"kind", name_of(lane.kind)}, {"owner", lane.owner}, {"name", lane.name}});
  return {{"name", lanes.process},      {"texts", texts},       {"labels", labels}, {"lanes", rows},
          {"count", lanes.bars.size()}, {"bars", packed(lanes)}};
}

// A page gets passed round, so it holds no source but what it shows.
void name_without_source(Json& json, const Place& place, std::size_t frame) {
  json.erase("source");
  json.erase("patch");
  json["where"] = short_place(place, frame);
}

Json quote_of(const Place& place, std::size_t index) {
  const SourceFrame& frame = place.stack[index];
  return {{"where", short_place(place, index)},
          {"line", frame.line},
          {"source", known(frame.text)},
          {"whole_function", frame.whole_function}};
}

// The lines that the text report quotes: the call's own, and its caller's.
Json quotes_of(const Place& place) {
  Json quotes = Json::array();
  if (place.stack.empty() || place.stack.front().file.empty()) return quotes;
  quotes.push_back(quote_of(place, 0));
  const std::size_t caller = std::max<std::size_t>(place.key_frame, 1);
  if (caller < place.stack.size() && !place.stack[caller].file.empty() &&
      short_place(place, caller) != short_place(place, 0)) {
    quotes.push_back(quote_of(place, caller));
  }
  return quotes;
}

}  // namespace

std::string to_html(const Results& results, std::span<const Lanes> processes) {
  Json report = Json::parse(to_json(results));
  const auto name_all = [](Json& list, const auto& rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) name_without_source(list[i], rows[i].place, 0);
  };
  name_all(report["findings"], results.findings);
  name_all(report["suppressed"], results.suppressed);
  name_all(report["waits"], results.waits);
  fit_breakdown_to_page(results, report);
  if (results.trial) name_all(report["trial"]["withdrawn"], results.withdrawn);
  for (std::size_t i = 0; i < results.timers.size(); ++i) {
    const TimerSummary& timer = results.timers[i];
    name_without_source(report["timers"][i]["start"], timer.start, timer.start.key_frame);
    name_without_source(report["timers"][i]["stop"], timer.stop, timer.stop.key_frame);
  }
  for (std::size_t i = 0; i < results.findings.size(); ++i) {
    const Finding& finding = results.findings[i];
    report["findings"][i].update({{"quotes", quotes_of(finding.place)},
                                  {"minor", is_minor(finding)},
                                  {"gain_matters", !is_minor(finding) && finding.stake && !finding.stake->with_others},
                                  {"who", known(who_has(finding, results))},
                                  {"bar", index_of(processes[finding.process].bar_of(finding))}});
  }
  Json data = {{"command", "run"}, {"report", std::move(report)}, {"processes", Json::array()}};
  for (const Lanes& lanes : processes) data["processes"].push_back(json_of(lanes));
  return page_of(data);
}

std::string timings_to_html(std::string_view command, std::string_view json, std::string_view text) {
  return page_of({{"command", command}, {"report", Json::parse(json)}, {"text", text}});
}

}  // namespace kerntime
