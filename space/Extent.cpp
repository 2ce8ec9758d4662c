#include "space/Extent.h"

#include "space/Error.h"
#include "space/Text.h"

#include <array>
#include <charconv>

namespace xetune {

/// In the order of `Extent::Op`.
constexpr std::array<std::string_view, 8> kSpellings = {
    "+", "-", "*", "//", "%", "ceildiv", "min", "max"};

Extent::Op Extent::parseOp(std::string_view spelling) {
  const auto *found = std::ranges::find(kSpellings, spelling);
  if (found == kSpellings.end())
    throw InputError(cat("a size at run time takes only whole numbers, its "
                         "ranges' names, and ",
                         join(kSpellings, " ")));
  return Op(found - kSpellings.begin());
}

static int64_t compute(Extent::Op op, int64_t a, int64_t b) {
  int64_t result = 0;
  bool overflows = false;
  switch (op) {
  case Extent::Add:
    overflows = __builtin_add_overflow(a, b, &result);
    break;
  case Extent::Subtract:
    overflows = __builtin_sub_overflow(a, b, &result);
    break;
  case Extent::Multiply:
    overflows = __builtin_mul_overflow(a, b, &result);
    break;
  case Extent::Min:
    return std::min(a, b);
  case Extent::Max:
    return std::max(a, b);
  case Extent::Divide:
  case Extent::Remainder:
  case Extent::CeilDiv:
    if (b == 0)
      throw InputError("a size divides by zero");
    overflows = a == INT64_MIN;
    if (overflows)
      break;
    if (op == Extent::Remainder)
      return a % b;
    bool isNegative = (a < 0) != (b < 0);
    return a / b +
           (a % b == 0 ? 0 : int(op == Extent::CeilDiv) - int(isNegative));
  }
  if (overflows)
    throw InputError("a size is too large: it overflows 64 bits");
  return result;
}

Extent::Extent(int64_t value, int64_t most, std::string name)
    : value(value), most(most),
      node(std::make_shared<Node>(Node{.name = std::move(name)})) {}

Extent::Extent(Op op, const Extent &left, const Extent &right)
    : value(compute(op, left.value, right.value)),
      most(compute(op, left.most, right.most)) {
  if (!left.isFixed() || !right.isFixed())
    node = std::make_shared<Node>(Node{.op = op, .left = left, .right = right});
}

const std::string &Extent::name() const {
  static const std::string none;
  return node ? node->name : none;
}

int64_t Extent::at(const GivenSizes &sizes) const {
  auto leaf = [&](const Extent &each) {
    for (size_t i = 0; each.node && i < sizes.names.size(); ++i)
      if (sizes.names[i] == each.node->name)
        return sizes.values[i];
    return each.value;
  };
  return fold(leaf,
              [](Op op, int64_t a, int64_t b) { return compute(op, a, b); });
}

static std::string textOfLeaf(const Extent &leaf) {
  return leaf.isFixed() ? cat(leaf.value) : leaf.name();
}

std::string Extent::text() const {
  if (!node || !node->name.empty())
    return textOfLeaf(*this);
  std::string_view op = kSpellings[node->op];
  std::string left = node->left.text();
  std::string right = node->right.text();
  if (node->op >= CeilDiv)
    return cat(op, "(", left, ", ", right, ")");
  // Only products go without brackets, and these group to the left.
  const Node *inner = node->right.node.get();
  if (node->op >= Multiply && inner && inner->name.empty() &&
      inner->op == Multiply)
    right = cat("(", right, ")");
  std::string bare = cat(left, " ", op, " ", right);
  return node->op == Multiply ? bare : cat("(", bare, ")");
}

std::string Extent::postfix() const {
  return fold(textOfLeaf,
              [](Op op, const std::string &a, const std::string &b) {
                return cat(a, " ", b, " ", kSpellings[op]);
              });
}

Extent Extent::fromPostfix(std::string_view text,
                           std::span<const Extent> names) {
  // This bounds the depth of the tree, and so of `fold`'s recursion.
  constexpr size_t kMostLetters = 1024;
  auto refusal = [&] {
    return InputError(cat("'", text.substr(0, 80), "' is no formula"));
  };
  if (text.size() > kMostLetters)
    throw refusal();
  Extents stack;
  for (std::string_view rest = text; !rest.empty();) {
    std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    int64_t number = 0;
    auto [end, error] = std::from_chars(word.begin(), word.end(), number);
    if (error == std::errc() && end == word.end()) {
      stack.emplace_back(number);
    } else if (std::ranges::count(kSpellings, word) && stack.size() >= 2) {
      stack.end()[-2] = {parseOp(word), stack.end()[-2], stack.back()};
      stack.pop_back();
    } else if (auto named = std::ranges::find(names, word, &Extent::name);
               named != names.end()) {
      stack.push_back(*named);
    } else {
      throw refusal();
    }
  }
  if (stack.size() != 1)
    throw refusal();
  return stack[0];
}

Extent operator+(const Extent &a, const Extent &b) {
  if (a.is(0) || b.is(0))
    return a.is(0) ? b : a;
  return {Extent::Add, a, b};
}

/// A product of several factors groups to the left.
Extent operator*(const Extent &a, const Extent &b) {
  if (a.is(1) || b.is(1))
    return a.is(1) ? b : a;
  if (b.node && b.name().empty() && b.node->op == Extent::Multiply)
    return a * b.node->left * b.node->right;
  return {Extent::Multiply, a, b};
}

Extent ceilDiv(const Extent &a, int64_t b) {
  if (a.most <= b)
    return 1;
  return b == 1 ? a : Extent(Extent::CeilDiv, a, b);
}

Extent productOf(const Extents &extents) {
  return std::accumulate(extents.begin(), extents.end(), Extent(1),
                         std::multiplies<>());
}

} // namespace xetune
