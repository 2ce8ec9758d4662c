#pragma once

#include "space/Signature.h"

#include <map>
#include <string>
#include <variant>

namespace xetune {

using Strings = std::vector<std::string>;
using Shapes = std::vector<Shape>;
using Value = std::variant<int64_t, bool, std::string, Strings, Shape, Shapes>;

/// One kernel to tune: a family's name and its keys. Past `canonical()`, equal
/// kernels are equal values.
struct Problem {
  using Keys = std::map<std::string, Value>;
  std::string kernel;
  Keys keys;

  template <typename T>
  T get(const std::string &key, const T &absent = {}) const {
    auto found = keys.find(key);
    return found == keys.end() ? absent : std::get<T>(found->second);
  }
  auto operator<=>(const Problem &) const = default;
};

/// Knob name to value.
using Config = std::map<std::string, int64_t>;

/// A label for people, such as "matmul m=32 n=16 k=64 f16 out=f32 bias+relu".
std::string describe(const Problem &problem);

/// Inline YAML, valid as `--config`.
std::string describe(const Config &config);

} // namespace xetune
