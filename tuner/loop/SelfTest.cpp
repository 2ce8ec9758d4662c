#include "tuner/loop/SelfTest.h"

#include "space/Traffic.h"
#include "tuner/loop/Sweep.h"

namespace xetune {

Strings selfTestFamilies() {
  Strings names;
  for (const Family &family : allFamilies())
    if (!family.selfTestKeys.empty())
      names.push_back(family.name);
  return names;
}

Problem selfTestProblem(const std::string &family, bool large) {
  if (!large)
    return legalCase(family, 0).kernel->problem;
  return canonical({.kernel = family, .keys = findFamily(family).selfTestKeys});
}

double peakTimeUs(const Kernel &kernel, const Point &point) {
  return std::max(kernel.arithmeticBoundUs(point),
                  bytesMoved(kernel) / (kernel.target.memoryGbPerS * 1e3));
}

} // namespace xetune
