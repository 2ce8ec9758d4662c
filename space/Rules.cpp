#include "space/Rules.h"

namespace xetune {

Rule multipleRule(std::string name, const char *partName, int part,
                  const char *wholeName, int whole) {
  return {std::move(name), Rule::Lowering, knobSet(part, whole),
          [=](const Point &p, std::string *why) {
            return divides(partName, p[part], wholeName, p[whole], why);
          }};
}

Rule registerModeRule(int grf) {
  return {"register-mode", Rule::Hardware, knobSet(grf),
          [grf](const Point &p, std::string *why) {
            return require(p[grf] == 128 || p[grf] == 256, why,
                           "grf = ", p[grf],
                           ", but a thread has 128 or 256 registers");
          }};
}

bool fitsOneCore(int64_t rows, int64_t columns, int64_t grf, std::string *why) {
  return require(rows * columns <= maxSubgroups(grf), why, rows, " x ", columns,
                 " = ", rows * columns,
                 " subgroups, but a workgroup has at most ", maxSubgroups(grf),
                 " with grf = ", grf);
}

bool withinTileLimit(int64_t liveBytes, std::string *why) {
  // Past this, lane distribution alone takes minutes.
  constexpr int64_t kMaxLiveBytes = int64_t{128} << 10;
  return require(liveBytes <= kMaxLiveBytes, why, "a subgroup's tiles take ",
                 liveBytes, " bytes, but xetune compiles at most ",
                 kMaxLiveBytes, " (eight times the largest register file)");
}

} // namespace xetune
