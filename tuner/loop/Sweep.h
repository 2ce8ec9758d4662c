// Random cases for checking that "legal" means "compiles and is right".
#pragma once

#include "space/Kernel.h"

#include <memory>

namespace xetune {

struct SweepCase {
  std::unique_ptr<Kernel> kernel;
  Point point;
};

/// A legal config of a ragged problem on some target: mostly from the usual
/// space, and sometimes a step outside it.
SweepCase legalCase(const std::string &family, uint64_t seed,
                    const std::vector<Target> &targets = builtInTargets());

/// An illegal config that differs from a legal one in one knob.
SweepCase rejectedCase(const std::string &family, uint64_t seed,
                       const std::vector<Target> &targets = builtInTargets());

} // namespace xetune
