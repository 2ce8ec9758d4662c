#include "db/history/MachineCode.h"

#include <algorithm>

namespace xetune {

/// How much longer a loop may get, for each dpas, without counting as worse.
constexpr double kLoopGrowth = 1.1;

/// A spill, or a private array, which lives in the same slow memory.
static double scratchBytes(const BinaryInfo &binary) {
  return double(binary.spillBytes + binary.privateBytes);
}

static bool isLonger(const LoopMix &loop, const LoopMix &than, double factor) {
  auto length = [](const LoopMix &mix) {
    return double(mix.other()) / double(std::max<int64_t>(mix.dpas, 1));
  };
  // Code that is unrolled in full has no loop to compare with.
  return than != LoopMix() && length(loop) > length(than) * factor;
}

bool isWorseCode(const BinaryInfo &binary, const BinaryInfo &than,
                 double minChange) {
  return scratchBytes(binary) > scratchBytes(than) * (1 + minChange) ||
         isLonger(binary.loop, than.loop, kLoopGrowth);
}

std::optional<WorseCode> findWorseCode(const Track &track, size_t from,
                                       double minChange) {
  const BinaryInfo *best = nullptr;
  size_t lastGood = from;
  std::optional<WorseCode> worse;
  for (size_t i = from; i < track.runs.size(); ++i) {
    const std::optional<BinaryInfo> &binary = track.runs[i].binary;
    if (!binary)
      continue;
    if (!best || (scratchBytes(*binary) <= scratchBytes(*best) &&
                  !isLonger(binary->loop, best->loop, 1)))
      best = &*binary;
    if (!isWorseCode(*binary, *best, minChange)) {
      lastGood = i;
      worse.reset();
    } else if (!worse) {
      worse = WorseCode{.since = i, .before = lastGood};
    }
  }
  return track.runs.back().binary ? worse : std::nullopt;
}

} // namespace xetune
