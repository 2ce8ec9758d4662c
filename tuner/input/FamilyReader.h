// What a family needs of the input beyond the kinds of its keys.
#pragma once

#include "db/encoding/Yaml.h"
#include "space/Sources.h"

namespace xetune {

struct FamilyReader {
  /// Adds a key of kind `Key::Free`. Null for a family that has none.
  void (*readFreeKey)(const Yaml &entry, Problem &problem) = nullptr;
  /// Reads the files that the free keys name, if any.
  void (*readFiles)(const Yaml &spec, Problem &problem) = nullptr;
  /// The canonical problem. A fault is given its line in `spec`.
  Problem (*check)(const Yaml &spec, const Problem &problem, Sources sources);
};

const FamilyReader &readerOf(const std::string &family);

} // namespace xetune
