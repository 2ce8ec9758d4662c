#include "space/Rules.h"

#include <algorithm>

namespace xetune {

Rule multipleRule(std::string name, const char *partName, int part,
                  const char *wholeName, int whole) {
  return {std::move(name), Rule::Lowering, knobSet(part, whole),
          [=](const Point &p, std::string *why) {
            return divides(partName, p[part], wholeName, p[whole], why);
          }};
}

Rule unitRule(std::string name, const char *unitName, int64_t unit,
              const char *knobName, int knob) {
  return {std::move(name), Rule::Lowering, knobSet(knob),
          [=](const Point &p, std::string *why) {
            return divides(unitName, unit, knobName, p[knob], why);
          }};
}

Rule registerModeRule(const Architecture &architecture, int grf) {
  return {"register-mode", Rule::Hardware, knobSet(grf),
          [&modes = architecture.registerModes, grf](const Point &p,
                                                     std::string *why) {
            return std::ranges::count(modes, p[grf]) ||
                   require(false, why, "grf = ", p[grf], ", but a thread has ",
                           join(modes, " or "), " registers");
          }};
}

bool fitsOneCore(const Architecture &architecture, int64_t rows,
                 int64_t columns, int64_t grf, std::string *why) {
  int64_t most = architecture.maxSubgroups(grf);
  return require(rows * columns <= most, why, rows, " x ", columns, " = ",
                 rows * columns, " subgroups, but a workgroup has at most ",
                 most, " with grf = ", grf);
}

std::string describeBlockLimits(const Architecture &architecture) {
  return cat("a message has up to ", architecture.blockRows, " rows of 32 to ",
             architecture.blockRowBytes, " bytes, in powers of two");
}

bool fitsSlm(const Architecture &architecture, int64_t bytes,
             std::string *why) {
  return require(bytes <= architecture.slmKb << 10, why, "the kernel has ",
                 ceilDiv(bytes, 1 << 10),
                 " KiB of SLM, and a workgroup at most ", architecture.slmKb);
}

bool withinTileLimit(int64_t liveBytes, std::string *why) {
  // Past this, lane distribution alone takes minutes.
  constexpr int64_t kMaxLiveBytes = int64_t{128} << 10;
  return require(liveBytes <= kMaxLiveBytes, why, "a subgroup's tiles take ",
                 liveBytes, " bytes, but xetune compiles at most ",
                 kMaxLiveBytes);
}

} // namespace xetune
