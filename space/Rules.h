// The parts of legality rules that families have in common.
#pragma once

#include "space/Kernel.h"
#include "space/Text.h"

namespace xetune {

/// Returns `holds`; the message is put together only when someone will read it.
bool require(bool holds, std::string *why, const auto &...message) {
  if (!holds && why)
    *why = cat(message...);
  return holds;
}

inline bool divides(const char *partName, int64_t part, const char *wholeName,
                    int64_t whole, std::string *why) {
  return require(part > 0 && whole % part == 0, why, wholeName, " = ", whole,
                 " is not a multiple of ", partName, " = ", part);
}

/// One tile must be a whole number of another.
Rule multipleRule(std::string name, const char *partName, int part,
                  const char *wholeName, int whole);

/// The knob at `knob` must be a whole number of `unit`.
Rule unitRule(std::string name, const char *unitName, int64_t unit,
              const char *knobName, int knob);

/// The knob at `grf` names one of the register modes. The rule keeps a
/// reference to `architecture`.
Rule registerModeRule(const Architecture &architecture, int grf);

/// Whether a grid of subgroups can be one workgroup.
bool fitsOneCore(const Architecture &architecture, int64_t rows,
                 int64_t columns, int64_t grf, std::string *why);

/// For the end of a rule's message.
std::string describeBlockLimits(const Architecture &architecture);

bool fitsSlm(const Architecture &architecture, int64_t bytes, std::string *why);

/// Whether xetune compiles a kernel in which a subgroup holds so many bytes.
bool withinTileLimit(int64_t liveBytes, std::string *why);

} // namespace xetune
