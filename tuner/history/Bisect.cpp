#include "tuner/history/Bisect.h"

#include "db/history/MachineCode.h"

#include <algorithm>
#include <cmath>

namespace xetune {

/// Whether a trial is more like the track's last run than like its baseline.
static bool isBad(const Trial &trial, const Track &track,
                  const Finding &finding, double minChange) {
  if (trial.status != Status::Ok || finding.verdict == Verdict::Broken)
    return trial.status != Status::Ok;
  if (finding.kind == Finding::Code)
    return trial.binary &&
           isWorseCode(*trial.binary,
                       track.runs[finding.before.value()].binary.value(),
                       minChange);
  return trial.timeUs >
         std::sqrt(finding.baselineUs.value() * finding.timeUs.value());
}

size_t firstBadBuild(const Track &track, const Finding &finding,
                     double minChange, std::deque<Retimer> &builds) {
  auto isGood = [&](Retimer &build) {
    return !isBad(
        build.evaluate({.series = track.series, .config = track.config}), track,
        finding, minChange);
  };
  return std::ranges::partition_point(builds, isGood) - builds.begin();
}

} // namespace xetune
