// The size of a pool is a key of its problem, but a kernel serves any other.
#pragma once

#include "space/Problem.h"

namespace xetune {

/// The key that sizes the family's pools in tuning. Empty if it has none.
std::string poolKeyOf(const Problem &problem);

/// Gives a problem the size of pool that another has.
inline Problem withPoolOf(const Problem &other, Problem problem) {
  std::string key = poolKeyOf(problem);
  problem.keys.erase(key);
  if (auto found = other.keys.find(key); found != other.keys.end())
    problem.keys.insert(*found);
  return problem;
}

} // namespace xetune
