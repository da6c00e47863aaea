#include "source/code.hpp"

#include <algorithm>

#include "source/macros.hpp"

namespace kerntime::source {
namespace {

constexpr double kSecondsForAllFiles = 10;

// A passage may begin or end inside a block.
std::string with_braces_matched(const std::string& text) {
  constexpr std::size_t kMostOpeners = 1000;
  std::size_t open = 0;
  std::string openers;
  const Tree tree(Grammar::cpp, text);
  const std::vector<Syntax> tokens = tree.root().tokens();
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].text() == "{") ++open;
    if (tokens[at].text() != "}") continue;
    if (open == 0 && openers.size() < kMostOpeners)
      openers.insert(0, at + 1 < tokens.size() && tokens[at + 1].text() == ";" ? "struct {" : "{");
    open -= open != 0 ? 1 : 0;
  }
  return openers + text + '\n' + std::string(open, '}');
}

}  // namespace

Code::Code(const std::map<std::string, SourceText>& texts) {
  const double deadline = processor_seconds() + kSecondsForAllFiles;
  Macros macros;
  for (const auto& [path, text] : texts) {
    for (const Passage& passage : text.passages) {
      if (text.grammar == Grammar::cpp && processor_seconds() < deadline) macros.define(passage.text);
    }
  }
  for (const auto& [path, text] : texts) {
    File file{text.grammar, text.is_whole, {.kind = Kind::block, .last_line = UINT32_MAX}};
    const bool is_parsed = std::ranges::all_of(text.passages, [&, &of = text](const Passage& passage) {
      if (processor_seconds() > deadline) return false;
      std::string plain = of.grammar == Grammar::cpp ? macros.expand(passage.text) : passage.text;
      const Tree tree(of.grammar, of.is_whole || of.grammar != Grammar::cpp ? plain : with_braces_matched(plain));
      std::ranges::move(lower(tree, of.grammar, passage.line), std::back_inserter(file.root.parts));
      return static_cast<bool>(tree.root());
    });
    if (!is_parsed) continue;
    File& kept = files[path] = std::move(file);
    index(kept.root, kept, false);
  }
}

void Code::index(const Node& node, File& file, bool in_subtraction) {
  if (in_subtraction && (node.kind == Kind::name || node.kind == Kind::member)) subtracted.insert(node.name);
  if (node.kind == Kind::function) {
    file.functions.push_back(&node);
    file_of[&node] = &file;
    if (node.name != kLambda && !node.name.empty()) functions.emplace(node.name, &node);
    for (std::size_t at = 0; node.trait == Trait::is_class && at < node.parts[0].parts.size(); ++at)
      positions[node.parts[0].parts[at].name] = at;
  }
  if (node.kind == Kind::assign) {
    const Node& value = node.parts[1];
    if (value.kind == Kind::name || value.kind == Kind::member || value.kind == Kind::function)
      aliases_.emplace(node.parts[0].name, value.name);
  }
  for (const Node& part : node.parts)
    index(part, file, in_subtraction || node.kind == Kind::subtract || node.name == "-=");
}

bool Code::stands_for(const std::string& name, const std::function<bool(const std::string&)>& test, int depth) const {
  constexpr int kLongestChain = 2, kMostMeanings = 16;
  if (test(name)) return true;
  auto [alias, end] = aliases_.equal_range(name);
  for (int tried = 0; alias != end && depth < kLongestChain && tried < kMostMeanings; ++alias, ++tried) {
    if (stands_for(alias->second, test, depth + 1)) return true;
  }
  return false;
}

}  // namespace kerntime::source
