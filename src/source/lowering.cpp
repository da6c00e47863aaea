// From the syntax trees of both languages to Nodes. The two grammars share many types of node, and no type means two
// things. A type that is not known here is a mix of its children, or as a statement a block of them.
#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "source/code.hpp"

namespace kerntime::source {
namespace {

// Whatever walks a Node recurses, so anything deeper is left out.
constexpr int kDeepestNode = 120;

// `ns::Watch<int>` gives `Watch`, and `*names[2]` gives `names`.
Syntax innermost_name(Syntax at) {
  for (Syntax inner = at; inner;) {
    at = inner;
    inner = at["declarator"] ? at["declarator"] : at["name"] ? at["name"] : at["type"] ? at["type"] : Syntax();
    if (!inner && is_any_of(at.type(), {"reference_declarator", "parenthesized_declarator"})) inner = at.first();
  }
  return at;
}

bool has_yield(const Node& node) {
  return node.trait == Trait::generator || std::ranges::any_of(node.parts, has_yield);
}

class Lowering {
 public:
  Lowering(Grammar grammar, std::uint32_t line) : grammar_(grammar), offset_(line - 1) {}

  std::vector<Node> all(const std::vector<Syntax>& nodes) {
    std::vector<Node> lowered;
    lowered.reserve(nodes.size());
    for (const Syntax& node : nodes) lowered.push_back(lower(node));
    return lowered;
  }

 private:
  template <class... Parts>
  [[nodiscard]] Node make(Kind kind, Syntax at, std::string_view name = "", Parts... parts) const {
    Node node{kind, at.line() + offset_, at.last_line() + offset_, std::string(name)};
    (node.parts.push_back(std::move(parts)), ...);
    return node;
  }

  Node of_children(Kind kind, Syntax at, std::string_view name = "") {
    Node node = make(kind, at, name);
    node.parts = all(at.children());
    return node;
  }

  Node lower(Syntax at) {
    if (!at || depth_ >= kDeepestNode) return make(Kind::mix, at);
    ++depth_;
    std::optional<Node> node = value(at);
    if (!node) node = operation(at);
    if (!node) node = control(at);
    if (!node) node = definition(at);
    if (!node)
      node = of_children(
          has_word(kBlocks, at.type()) || contains_any(at.type(), {"_statement", "preproc_"}) ? Kind::block : Kind::mix,
          at);
    --depth_;
    return node->kind == Kind::mix && node->parts.size() == 1 ? std::move(node->parts[0]) : std::move(*node);
  }

  std::optional<Node> value(Syntax at) {
    const std::string_view type = at.type();
    if (type == "this") return make(Kind::name, at, kSelf);
    if (type.ends_with("identifier") || is_any_of(type, {"template_function", "template_type", "primitive_type"}))
      return make(Kind::name, at, innermost_name(at).text());
    if (is_any_of(type, {"integer", "number_literal"})) return make(Kind::number, at, at.text());
    if (is_any_of(type, {"string_literal", "raw_string_literal", "char_literal"}))
      return make(Kind::text, at, at.text());
    if (type == "string") return of_children(Kind::text, at, at.text().substr(1, at.text().size() - 2));
    if (has_word(kIgnored, type)) return make(Kind::mix, at);
    if (type == "attribute" || type == "field_expression") {
      const Syntax name = at["field"] ? at["field"] : at["attribute"];
      return make(Kind::member, at, innermost_name(name).text(), lower(at.first()));
    }
    if (type == "subscript" || type == "subscript_expression") {
      const Syntax key = at["indices"] ? at["indices"].first() : at["subscript"];
      return key.type() == "slice" ? lower(at.first()) : make(Kind::index, at, "", lower(at.first()), lower(key));
    }
    if (type.starts_with("list_splat")) {
      Node spread = lower(at.first());
      spread.trait = Trait::spread;
      return spread;
    }
    if (has_word(kLists, type)) return of_children(Kind::list, at);
    if (is_any_of(type, {"pair", "keyword_argument", "initializer_pair"})) {
      return make(Kind::keyword, at, lower(at.first()).name, lower(at["value"]));
    }
    if (type == "call" || type == "call_expression") return call(at, lower(at["function"]), at["arguments"]);
    if (type == "new_expression") return call(at, lower(at["type"]), at["arguments"]);
    if (type == "compound_literal_expression") return call(at, lower(at["type"]), at["value"]);
    return std::nullopt;
  }

  // A list in braces is one argument.
  Node call(Syntax at, Node callee, Syntax arguments) {
    Node node = make(Kind::call, at, "", std::move(callee));
    node.name = node.parts[0].kind == Kind::name || node.parts[0].kind == Kind::member ? node.parts[0].name : "";
    if (!arguments) return node;
    const bool is_plural = is_any_of(arguments.type(), {"argument_list", "parameter_list"});
    for (const Syntax& each : is_plural ? arguments.children() : std::vector{arguments})
      node.parts.push_back(each.type() == "parameter_declaration" ? vexing(each) : lower(each));
    return node;
  }

  // `Watch watch(name)` and `Instant start(now())` parse as declarations of functions.
  Node vexing(Syntax parameter) {
    Node name = lower(parameter["type"]);
    return parameter["declarator"] ? call(parameter, std::move(name), {}) : name;
  }

  std::optional<Node> operation(Syntax at) {
    const std::string_view type = at.type();
    const std::string_view sign = at["operator"].text();
    if (type == "binary_operator" || type == "binary_expression") {
      const Kind kind = sign == "-"                                           ? Kind::subtract
                        : sign == "+"                                         ? Kind::add
                        : is_any_of(sign, {"<<", "%"})                        ? Kind::output
                        : is_any_of(sign, {"<", ">", "<=", ">=", "==", "!="}) ? Kind::compare
                                                                              : Kind::mix;
      return make(kind, at, "", lower(at["left"]), lower(at["right"]));
    }
    if (type == "comparison_operator") return of_children(Kind::compare, at);
    if (type.starts_with("unary_") && sign == "-") {
      Node operand = lower(at["argument"]);
      if (operand.kind == Kind::number) return make(Kind::number, at, '-' + operand.name);
      return make(Kind::subtract, at, "", make(Kind::mix, at), std::move(operand));
    }
    if (type == "assert_statement") return of_children(Kind::output, at);
    if (type == "assignment_expression" || type == "augmented_assignment")
      return make(Kind::assign, at, sign, lower(at["left"]), lower(at["right"]));
    if (type == "update_expression") return make(Kind::assign, at, "+=", lower(at["argument"]), make(Kind::mix, at));
    if (type == "assignment" || type == "lambda_capture_initializer") return bind(at, at["left"], lower(at["right"]));
    if (type == "named_expression" || type == "as_pattern") {
      const Syntax target = at["name"] ? at["name"] : at["alias"];
      return bind(at, target, lower(at["name"] ? at["value"] : at.first()));
    }
    if (type == "aliased_import") {
      const std::string_view path = at["name"].text();
      return bind(at, at["alias"], make(Kind::name, at, path.substr(path.rfind('.') + 1)));
    }
    return std::nullopt;
  }

  // Python declares what it assigns to.
  Node bind(Syntax at, Syntax target, Node value) {
    return make(Kind::assign, at, "=", declared(lower(target)), std::move(value));
  }
  static Node declared(Node target) {
    if (target.kind == Kind::name) target.kind = Kind::declare;
    for (Node& part : target.parts) {
      if (target.kind == Kind::list) part = declared(std::move(part));
    }
    return target;
  }

  Node arm(Syntax at) { return make(Kind::arm, at, "", lower(at)); }
  Node test(Syntax at) { return make(Kind::test, at, "", lower(at)); }
  Node each_of(Syntax target, Syntax container) {
    return bind(container, target, make(Kind::element, container, "", lower(container)));
  }

  std::optional<Node> control(Syntax at) {
    const std::string_view type = at.type();
    if (type == "compound_statement") return of_children(Kind::scope, at);
    if (is_any_of(type, {"else_clause", "case_statement", "case_clause", "catch_clause", "except_clause"}))
      return of_children(Kind::arm, at);
    if (type == "if_statement" || type == "elif_clause") {
      Node node = make(Kind::block, at, "", test(at["condition"]), arm(at["consequence"]));
      std::ranges::move(all(at.children("alternative")), std::back_inserter(node.parts));
      return node;
    }
    if (type == "if_clause") return test(at.first());
    if (type == "for_in_clause") return each_of(at["left"], at["right"]);
    if (type == "do_statement") return make(Kind::loop, at, "", lower(at["body"]), test(at["condition"]));
    if (is_any_of(type, {"for_statement", "for_range_loop", "while_statement"})) {
      const Syntax target = at["left"] ? at["left"] : innermost_name(at["declarator"]);
      Node head = target ? each_of(target, at["right"]) : test(at["condition"]);
      Node loop = make(Kind::loop, at, "", std::move(head), lower(at["body"]), lower(at["update"]));
      if (at["initializer"]) return make(Kind::scope, at, "", lower(at["initializer"]), std::move(loop));
      return make(Kind::block, at, "", std::move(loop), lower(at["alternative"]));
    }
    if (type.ends_with("_comprehension") || type == "generator_expression") {
      Node node = of_children(Kind::comprehension, at);
      if (!node.parts.empty()) std::rotate(node.parts.begin(), node.parts.begin() + 1, node.parts.end());
      return node;
    }
    if (type == "with_statement") {
      Node node = lower(at["body"]);
      const std::vector<Syntax> items = at.first().children();
      for (auto item = items.rbegin(); item != items.rend() && item - items.rbegin() < 8; ++item)
        node = make(Kind::with, at, "", lower(*item), std::move(node));
      return node;
    }
    if (type == "return_statement" || type == "yield") {
      Node node = of_children(Kind::give, at);
      if (type == "yield") node.trait = Trait::generator;
      return node;
    }
    if (type != "global_statement" && type != "nonlocal_statement") return std::nullopt;
    Node node = of_children(Kind::block, at);
    for (Node& name : node.parts) name.kind = Kind::outer;
    return node;
  }

  std::optional<Node> definition(Syntax at) {
    const std::string_view type = at.type();
    if (type == "declaration" || type == "field_declaration") return declaration(at);
    if (type == "field_initializer") {
      const std::vector<Syntax> parts = at.children();
      return make(Kind::assign, at, "=", member(at.first()),
                  call(at, make(Kind::mix, at), parts.empty() ? Syntax() : parts.back()));
    }
    if (is_any_of(type, {"function_definition", "lambda", "lambda_expression"})) return function(at);
    if (type == "decorated_definition") {
      const std::string_view decorators = at.text().substr(0, at.text().size() - at["definition"].text().size());
      Node node = at["definition"].type() == "function_definition" ? function(at["definition"], decorators)
                                                                   : lower(at["definition"]);
      node.line = at.line() + offset_;
      return node;
    }
    if (!is_any_of(type, {"class_definition", "class_specifier", "struct_specifier"})) return std::nullopt;
    if (!at["body"]) return lower(at["name"]);
    // Its parameters are its members, as in an aggregate or a dataclass.
    const std::string_view name = innermost_name(at["name"]).text();
    const std::string outer = std::exchange(owner_, name);
    Node node = make(Kind::function, at, name, make(Kind::list, at), lower(at["body"]));
    node.owner = std::exchange(owner_, outer);
    node.trait = Trait::is_class;
    for (const Node& statement : node.parts[1].parts) {
      for (const Node& part : statement.parts) {
        if (statement.kind == Kind::block && part.kind == Kind::assign)
          node.parts[0].parts.push_back(make(Kind::number, at, part.parts[0].name));
      }
    }
    return node;
  }

  Node member(Syntax name) { return make(Kind::member, name, name.text(), make(Kind::name, name, kSelf)); }

  Node variable(Syntax declarator) {
    const Syntax name = innermost_name(declarator);
    if (name.type() == "field_identifier") return member(name);
    Node node = declared(lower(name));
    if (is_any_of(declarator.type(), {"reference_declarator", "pointer_declarator", "array_declarator"}))
      node.trait = Trait::reference;
    return node;
  }

  Node declaration(Syntax at) {
    Node block = make(Kind::block, at);
    if (at["type"]["body"]) block.parts.push_back(lower(at["type"]));
    const std::vector<Syntax> defaults = at.children("default_value");
    for (const Syntax& each : at.children("declarator")) {
      const Syntax declarator = each["value"] ? each["declarator"] : each;
      Syntax given = each["value"] ? each["value"] : each["parameters"];
      if (each["parameters"] && (functions_ == 0 || at.type() != "declaration")) continue;
      const auto after = std::ranges::upper_bound(defaults, each.text().data(), {},
                                                  [](const Syntax& value) { return value.text().data(); });
      if (after != defaults.end()) given = *after;
      Node target = variable(declarator);
      if (at.first().text() == "static" && target.kind == Kind::declare) target.trait = Trait::is_static;
      const bool constructs = !given || given.type().ends_with("_list");
      Node type = make(Kind::name, at, innermost_name(at["type"]).text());
      block.parts.push_back(make(Kind::assign, at, "=", std::move(target),
                                 constructs ? call(each, std::move(type), given) : lower(given)));
    }
    return block;
  }

  Node function(Syntax at, std::string_view decorators = "") {
    Syntax head = at;
    while (head && !head["parameters"]) head = head["declarator"] ? head["declarator"] : head.first();
    const bool is_lambda = at.type().starts_with("lambda");
    if (is_lambda) head = at["declarator"] ? at["declarator"] : at;
    Syntax name = at["name"] ? at["name"] : head["declarator"];
    std::string owner = is_lambda ? "" : owner_;
    for (; name["scope"]; name = name["name"]) owner = innermost_name(name["scope"]).text();
    Node node = make(Kind::function, at, is_lambda ? kLambda : innermost_name(name).text(), make(Kind::list, at),
                     make(Kind::block, at));
    if (at.text().substr(0, at.text().find('(')).find("__global__") != std::string_view::npos) return node;
    if (node.name == "__init__" && !owner.empty()) node.name = owner;

    std::vector<Node>& body = node.parts[1].parts;
    for (const Syntax& each : head["parameters"].children()) {
      const Syntax python = each["name"] ? each["name"] : each["type"] ? each.first() : each;
      Node parameter = variable(grammar_ == Grammar::cpp ? each["declarator"] : python);
      const bool is_self = grammar_ == Grammar::python && body.empty() && node.parts[0].parts.empty() &&
                           (owner.empty() ? parameter.name == "self" : !contains(decorators, "staticmethod"));
      if (is_self) body.push_back(bind(each, python, make(Kind::name, each, kSelf)));
      if (!is_self)
        node.parts[0].parts.push_back(make(Kind::assign, each, "=", std::move(parameter), lower(each["value"])));
    }
    const std::string outer = std::exchange(owner_, "");
    ++functions_;
    for (const Syntax& part : at.children()) {
      if (part.type() == "field_initializer_list" || part.type() == "try_statement") body.push_back(lower(part));
    }
    body.push_back(at.type() == "lambda" ? make(Kind::give, at, "", lower(at["body"])) : lower(at["body"]));
    --functions_;
    owner_ = outer;
    if (at["captures"]) node.parts.push_back(make(Kind::block, at["captures"], "", lower(at["captures"])));
    node.owner = owner;
    node.trait = contains(decorators, "property") ? Trait::property : has_yield(node) ? Trait::generator : Trait::none;
    return node;
  }

  static constexpr std::string_view kBlocks =
      " ERROR block declaration_list field_declaration_list field_initializer_list namespace_definition "
      "linkage_specification template_declaration type_definition finally_clause ";
  static constexpr std::string_view kLists =
      " list tuple set dictionary expression_list pattern_list tuple_pattern list_pattern initializer_list "
      "structured_binding_declarator ";
  static constexpr std::string_view kIgnored =
      " type type_descriptor string_start string_content string_end format_specifier sizeof_expression enum_specifier "
      "preproc_include using_declaration alias_declaration template_parameter_list ";

  Grammar grammar_;
  std::uint32_t offset_;
  int depth_ = 0, functions_ = 0;
  std::string owner_;  // the class whose members are being lowered
};

}  // namespace

std::vector<Node> lower(const Tree& tree, Grammar grammar, std::uint32_t line) {
  return Lowering(grammar, line).all(tree.root().children());
}

}  // namespace kerntime::source
