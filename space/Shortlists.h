// The tilings that are worth a look at each size of a range.
#pragma once

#include "space/Blocks.h"
#include "space/RangeModel.h"

namespace xetune {

/// A range's spaces differ little from one size to the next, and a config of
/// any is legal at all sizes. So only a few are built, and what is promising in
/// those also serves the sizes between them.
class Shortlists {
public:
  Shortlists(RangeModel &model, const Narrowing &narrowing);

  /// For the last size of a cell. They live as long as this does.
  const Blocks &at(int64_t size) const {
    return upTo.lower_bound(size)->second;
  }

private:
  std::vector<Space> spaces;
  /// For the sizes from one built space to the next, by the larger.
  std::map<int64_t, Blocks> upTo;
};

} // namespace xetune
