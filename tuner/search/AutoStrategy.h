// The `auto` strategy: Bayesian optimization in a space too large to list.
#pragma once

#include "tuner/search/Strategy.h"

namespace xetune {

std::unique_ptr<Strategy> makeAutoStrategy(const SearchSetup &setup);

} // namespace xetune
