// The kernel families, and the keys that describe a problem of each.
#pragma once

#include "space/Kernel.h"

#include <memory>
#include <random>

namespace xetune {

/// No size may exceed this, so that indices fit the GPU's 32-bit coordinates.
constexpr int64_t kMaxSize = int64_t{1} << 30;
/// Nor may a tensor exceed this many bytes.
constexpr int64_t kMaxTensorBytes = int64_t{1} << 40;

/// Nor may it have more dimensions.
constexpr size_t kMaxRank = 8;

struct Key {
  /// A count may be 0, and a real is any finite number from 0 on. An axis
  /// counts from 0, or from the end if it is negative. The last two
  /// kinds may nest, as `key.entry` in `Problem::keys`: a table's entries are
  /// sizes, and a free key is for its family to check.
  enum Kind {
    Size,
    Count,
    Real,
    Flag,
    Type,
    Word,
    WordList,
    Axis,
    AxisList,
    SizeList,
    ShapeList,
    SizeTable,
    Free
  };
  std::string name;
  Kind kind;
  /// A key at this value is left out of a canonical problem, so that adding a
  /// key to a family leaves its stored problems as they are.
  std::optional<Value> implied;
  bool required = false;
  /// For a type, a word or a list of words, what it may hold. A word without
  /// choices is any name.
  Strings choices;
  /// Above 0, its sizes may be ranges. A table dispatches on the range whose
  /// key has the highest rank.
  int rangeRank = 0;
  /// The size that this one is equal to if it is left out.
  std::string sameAs;
};

struct Family {
  std::string name;
  std::vector<Key> keys;
  /// Fills in the keys that follow from others, and checks them together.
  void (*complete)(Problem &);
  std::unique_ptr<Kernel> (*bind)(const Problem &, const Target &);

  /// Draws the keys that the sweep cannot draw by their kind alone, such as
  /// shapes. Null for a family that has none.
  void (*drawShapes)(Problem &, std::mt19937_64 &) = nullptr;

  /// A problem that fills a GPU, for the self-test. One that is bound by memory
  /// moves 128 MiB or more. Empty for a family that has no kernel of its own.
  Problem::Keys selfTestKeys;
  /// A small problem whose default config is known to work. It tells a broken
  /// machine from a broken candidate, and one family's is enough.
  Problem::Keys knownGoodKeys;

  /// Whether the user writes its rules, so that they may leave no config.
  bool hasUsersRules = false;

  /// For a nested name, the key that it is in.
  const Key &key(const std::string &keyName) const;
};

/// For `Family::drawShapes`.
inline int64_t oneOf(const Shape &values, std::mt19937_64 &random) {
  return values[random() % values.size()];
}

const std::vector<Family> &allFamilies();

const Family &findFamily(const std::string &name);

/// See `Family::knownGoodKeys`.
Problem knownGoodProblem();

/// Checks a problem, and gives it the one spelling that databases key it by.
Problem canonical(const Problem &problem);

/// The knobs, rules and cost of a canonical problem on a target.
std::unique_ptr<Kernel> bindKernel(const Problem &problem,
                                   const Target &target);

/// Refuses a tensor whose size overflows or passes `kMaxTensorBytes`.
void checkSize(const Tensor &tensor);

} // namespace xetune
