#include "codegen/custom/ExpressionParser.h"

#include "space/Error.h"
#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

namespace xetune {
namespace {

using Function = decltype(ExpressionStep::apply);
using Operators = std::vector<std::pair<llvm::StringRef, Function>>;

#define XETUNE_OPERATION(result)                                               \
  ([]([[maybe_unused]] double a, [[maybe_unused]] double b,                    \
      [[maybe_unused]] double c) -> double { return (result); })

constexpr Function kChoose = XETUNE_OPERATION(a != 0 ? b : c),
                   kBoth = XETUNE_OPERATION(a != 0 && b != 0),
                   kEither = XETUNE_OPERATION(a != 0 || b != 0),
                   kNot = XETUNE_OPERATION(a == 0),
                   kEqual = XETUNE_OPERATION(a == b),
                   kFloorDiv = XETUNE_OPERATION(std::floor(a / b));

// An operator comes before any that it starts with. As in Python, `and` and
// `or` give one of their operands.
const Operators kOr = {{"||", kEither},
                       {"or", XETUNE_OPERATION(a != 0 ? a : b)}};
const Operators kAnd = {{"&&", kBoth},
                        {"and", XETUNE_OPERATION(a != 0 ? b : a)}};
const Operators kComparisons = {{"==", kEqual},
                                {"!=", XETUNE_OPERATION(a != b)},
                                {"<=", XETUNE_OPERATION(a <= b)},
                                {">=", XETUNE_OPERATION(a >= b)},
                                {"<", XETUNE_OPERATION(a < b)},
                                {">", XETUNE_OPERATION(a > b)}};
const Operators kSums = {{"+", XETUNE_OPERATION(a + b)},
                         {"-", XETUNE_OPERATION(a - b)}};
const Operators kProducts = {{"*", XETUNE_OPERATION(a * b)},
                             {"//", kFloorDiv},
                             {"/", XETUNE_OPERATION(a / b)},
                             {"%", XETUNE_OPERATION(std::fmod(a, b))}};
const Operators kSigns = {
    {"-", XETUNE_OPERATION(-a)}, {"+", XETUNE_OPERATION(a)}, {"!", kNot}};

struct NamedFunction {
  Function apply;
  size_t least, most;
};
const std::map<std::string, NamedFunction> kFunctions = {
    {"abs", {XETUNE_OPERATION(std::abs(a)), 1, 1}},
    {"ceildiv", {XETUNE_OPERATION(std::ceil(a / b)), 2, 2}},
    {"floordiv", {kFloorDiv, 2, 2}},
    {"max", {XETUNE_OPERATION(std::max(a, b)), 2, SIZE_MAX}},
    {"min", {XETUNE_OPERATION(std::min(a, b)), 2, SIZE_MAX}}};

bool isWordy(char c) { return llvm::isAlnum(c) || c == '_'; }

/// Recursive descent, with one member for each level of precedence, the loosest
/// first. Each returns the step that holds its value.
class Parser {
public:
  Parser(std::string_view text, const Strings &names)
      : rest(text), names(names) {}

  std::vector<ExpressionStep> parse() && {
    conditional();
    if (!rest.ltrim().empty())
      unexpected("an operator");
    return std::move(steps);
  }

private:
  size_t conditional() {
    auto nested = nest();
    size_t first = disjunction();
    bool asInC = take("?");
    if (!asInC && !take("if"))
      return first;
    size_t second = conditional();
    expect(asInC ? ":" : "else");
    size_t otherwise = conditional();
    return asInC ? emit(kChoose, first, second, otherwise)
                 : emit(kChoose, second, first, otherwise);
  }

  size_t disjunction() { return leftToRight(kOr, &Parser::conjunction); }
  size_t conjunction() { return leftToRight(kAnd, &Parser::negation); }

  size_t negation() {
    if (std::ranges::count(names, "not") || !take("not"))
      return comparison();
    auto nested = nest();
    return emit(kNot, negation());
  }

  /// `a < b < c` is `a < b and b < c`.
  size_t comparison() {
    size_t left = sum();
    if (bool negated = take("not"); negated || take("in")) {
      if (negated)
        expect("in");
      return negated ? emit(kNot, membership(left)) : membership(left);
    }
    std::optional<size_t> all;
    while (Function compare = take(kComparisons)) {
      size_t right = sum();
      size_t holds = emit(compare, std::exchange(left, right), right);
      all = all ? emit(kBoth, *all, holds) : holds;
    }
    return all.value_or(left);
  }

  size_t membership(size_t value) {
    size_t found = constant(0);
    for (size_t item : list(take("[") ? "]" : (expect("("), ")")))
      found = emit(kEither, found, emit(kEqual, value, item));
    return found;
  }

  size_t sum() { return leftToRight(kSums, &Parser::product); }
  size_t product() { return leftToRight(kProducts, &Parser::power); }

  size_t power() {
    auto nested = nest();
    if (Function sign = take(kSigns))
      return emit(sign, power());
    size_t base = operand();
    if (take("**") || take("^"))
      return emit(XETUNE_OPERATION(std::pow(a, b)), base, power());
    return base;
  }

  size_t operand() {
    if (take("(")) {
      size_t inner = conditional();
      expect(")");
      return inner;
    }
    if (rest.empty() || llvm::isDigit(rest[0]) || !isWordy(rest[0]))
      return number();
    std::string word = rest.take_while(isWordy).str();
    rest = rest.drop_front(word.size());
    if (take("("))
      return call(word);
    if (auto found = std::ranges::find(names, word); found != names.end())
      return add({.name = int(found - names.begin())});
    if (std::string lower = lowercase(word);
        lower == "true" || lower == "false")
      return constant(lower == "true");
    throw InputError(unknownName("name", word, names));
  }

  size_t number() {
    double value = 0;
    auto [end, error] = std::from_chars(rest.begin(), rest.end(), value);
    if (error != std::errc())
      unexpected("a number or a name");
    rest = rest.drop_front(end - rest.begin());
    return constant(value);
  }

  size_t call(const std::string &name) {
    auto found = kFunctions.find(name);
    if (found == kFunctions.end()) {
      auto known = llvm::make_first_range(kFunctions);
      throw InputError(
          unknownName("function", name, Strings(known.begin(), known.end())));
    }
    auto [apply, least, most] = found->second;
    std::vector<size_t> arguments = list(")");
    if (arguments.size() < least || arguments.size() > most)
      throw InputError(cat(name, " takes ", most > least ? "at least " : "",
                           least, least == 1 ? " number" : " numbers"));
    size_t result = most == 1 ? emit(apply, arguments[0]) : arguments[0];
    for (size_t next : llvm::drop_begin(arguments))
      result = emit(apply, result, next);
    return result;
  }

  std::vector<size_t> list(llvm::StringRef close) {
    std::vector<size_t> items;
    while (!take(close)) {
      items.push_back(conditional());
      if (!take(",")) {
        expect(close);
        break;
      }
    }
    return items;
  }

  size_t leftToRight(const Operators &operators, size_t (Parser::*next)()) {
    size_t left = (this->*next)();
    while (Function apply = take(operators))
      left = emit(apply, left, (this->*next)());
    return left;
  }

  bool take(llvm::StringRef token) {
    rest = rest.ltrim();
    if (isWordy(token[0]) && rest.take_while(isWordy) != token)
      return false;
    return rest.consume_front(token);
  }

  Function take(const Operators &operators) {
    for (const auto &[token, apply] : operators)
      if (take(token))
        return apply;
    return nullptr;
  }

  void expect(llvm::StringRef token) {
    if (!take(token))
      unexpected(cat("'", token.str(), "'"));
  }

  [[noreturn]] void unexpected(const std::string &wanted) const {
    llvm::StringRef found = rest.ltrim();
    if (found.starts_with("="))
      throw InputError("write == to compare");
    if (found.starts_with(","))
      throw InputError("a comma outside a function's brackets");
    throw InputError(cat(
        "expected ", wanted, " at ",
        found.empty() ? "the end" : cat("'", found.take_front(20).str(), "'")));
  }

  llvm::SaveAndRestore<int> nest() {
    constexpr int kMaxDepth = 400;
    if (depth == kMaxDepth)
      throw InputError("it is nested too deeply");
    return {depth, depth + 1};
  }

  size_t add(const ExpressionStep &step) {
    steps.push_back(step);
    return steps.size() - 1;
  }
  size_t constant(double value) { return add({.constant = value}); }
  size_t emit(Function apply, size_t a, size_t b = 0, size_t c = 0) {
    return add({.apply = apply, .operands = {a, b, c}});
  }

  llvm::StringRef rest;
  const Strings &names;
  std::vector<ExpressionStep> steps;
  int depth = 0;
};

} // namespace

std::vector<ExpressionStep> parseExpression(std::string_view text,
                                            const Strings &names) {
  return Parser(text, names).parse();
}

std::string spellingOf(const ExpressionStep &step) {
  for (const Operators *operators : {&kSums, &kProducts})
    for (const auto &[token, apply] : *operators)
      if (apply == step.apply)
        return token.str();
  for (const auto &[name, function] : kFunctions)
    if (function.apply == step.apply && function.least == 2)
      return name;
  return "";
}

} // namespace xetune
