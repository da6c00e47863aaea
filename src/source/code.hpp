// The user's code in one small language, whichever it was written in. It keeps only what moves a value about.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "source/syntax.hpp"

namespace kerntime::source {

// Names that no program can give to anything of its own.
inline constexpr const char *kSelf = "<self>", *kLambda = "operator()";

struct Node {
  // The comments give the parts.
  enum class Kind : std::uint8_t {
    mix,            // values that all go into the result: a cast, a product or a choice
    block,          // statements
    scope,          // statements, whose declarations end with it
    name,           //
    number,         // `name` is its text
    text,           // the values that it shows. `name` is its text
    member,         // the object
    index,          // the container and the key
    call,           // the callee, then the arguments
    keyword,        // the value of a named argument or entry
    list,           // items
    comprehension,  // its clauses, then the item
    add,            // two values
    subtract,       // two values
    compare,        // values
    output,         // values that are printed or asserted
    assign,         // the target and the value. `name` is "+=" or the like
    declare,        // a target in the innermost scope
    outer,          // none. The name is an outer scope's
    give,           // what is returned or yielded
    test,           // the condition of a branch or a loop
    arm,            // statements that may not run
    loop,           // statements
    element,        // a container, of which this is any item
    with,           // a context manager and the body
    function,       // its parameters, its body, and any captures. A class is one too, which makes an object
  };
  enum class Trait : std::uint8_t { none, reference, is_static, property, generator, is_class, spread };

  Kind kind = Kind::mix;
  std::uint32_t line = 0, last_line = 0;
  std::string name;
  std::vector<Node> parts;
  Trait trait = Trait::none;
  std::string owner;  // a method's class. A constructor has that name too
};

using Kind = Node::Kind;
using Trait = Node::Trait;

// Consecutive lines of a file.
struct Passage {
  std::uint32_t line = 1;
  std::string text;
};

struct SourceText {
  Grammar grammar = Grammar::cpp;
  std::vector<Passage> passages;
  bool is_whole = true;
};

// Every file that is known, and what is defined in any of them.
class Code {
 public:
  struct File {
    Grammar grammar = Grammar::cpp;
    bool is_whole = true;
    Node root;
    std::vector<const Node*> functions;  // outer ones first
  };

  explicit Code(const std::map<std::string, SourceText>& texts);

  // Whether `name` passes the test, or stands for a name that does, as after `from time import time as now`.
  bool stands_for(const std::string& name, const std::function<bool(const std::string&)>& test, int depth = 0) const;

  std::map<std::string, File> files;  // but those that could not be parsed
  std::multimap<std::string, const Node*> functions;
  std::map<const Node*, const File*> file_of;                                    // each function's
  std::map<std::string, std::size_t> positions = {{"first", 0}, {"second", 1}};  // of each member in its class
  std::set<std::string> subtracted;  // the variables and members in any subtraction

 private:
  void index(const Node& node, File& file, bool in_subtraction);

  std::multimap<std::string, std::string> aliases_;
};

// The statements of a tree whose first line is `line`.
std::vector<Node> lower(const Tree& tree, Grammar grammar, std::uint32_t line);

}  // namespace kerntime::source
