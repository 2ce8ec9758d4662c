#pragma once

#include <array>
#include <cstdint>

namespace xetune {

/// Whose share of the data a kernel's vectors are.
enum class KernelLevel : uint8_t { Workgroup, Subgroup, Lane };

constexpr std::array kLevelNames = {"workgroup", "subgroup", "lane"};

constexpr const char *toString(KernelLevel level) {
  return kLevelNames.at(int(level));
}

} // namespace xetune
