// The sizes of one forward pass, which a run file holds only in its problems.
#pragma once

#include "space/Problem.h"

namespace xetune {

/// Each is absent where the problems do not show it.
struct PassSize {
  std::optional<int64_t> tokens, keys;
};

/// As in ", with 1 token and 8192 keys". Empty if neither is known.
std::string describe(const PassSize &size);

class PassSizes {
public:
  explicit PassSizes(const std::vector<Problem> &problems);

  /// Each pair of the given sizes. An empty list stands for the largest.
  std::vector<PassSize> choose(Shape tokens, Shape keys) const;
  /// Whether a problem of these names is the head of a model that generates,
  /// which needs the logits of each sequence's last token alone.
  bool isForLastTokens(const Problem &problem, const Strings &names) const;
  /// A range pinned at `size`, and any other problem as it is.
  Problem at(const Problem &problem, const Strings &names,
             const PassSize &size) const;

private:
  std::optional<Range> tokenRange, keyRange;
  PassSize largest;
  /// The batch of the causal attention, or 0 if there is none.
  int64_t sequences = 0;
};

} // namespace xetune
