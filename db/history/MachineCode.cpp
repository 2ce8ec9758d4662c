#include "db/history/MachineCode.h"

#include <algorithm>

namespace xetune {

/// How much longer the code may get, without counting as worse.
constexpr double kGrowth = 1.1;

/// A spill, or a private array, which lives in the same slow memory.
static double scratchBytes(const BinaryInfo &binary) {
  return double(binary.spillBytes + binary.privateBytes);
}

/// The instructions beside the dpas. They are taken for each dpas where there
/// is one, since two binaries may be counted on other workgroups.
static double lengthOf(const Counts &counts, bool perDpas) {
  return (double(counts.instructions) - double(counts.dpas)) /
         (perDpas ? double(counts.dpas) : 1);
}

static double lengthOf(const LoopMix &loop) {
  return double(loop.other()) / double(std::max<int64_t>(loop.dpas, 1));
}

static bool isLonger(const BinaryInfo &binary, const BinaryInfo &than,
                     double factor) {
  if (!binary.counts.empty() && !than.counts.empty()) {
    Counts own = binary.total(), other = than.total();
    bool perDpas = own.dpas > 0 && other.dpas > 0;
    return lengthOf(own, perDpas) > lengthOf(other, perDpas) * factor;
  }
  return binary.loop && than.loop && than.loop != LoopMix() &&
         lengthOf(*binary.loop) > lengthOf(*than.loop) * factor;
}

/// Whether a compiler can no longer distribute the kernel.
static bool isLower(const BinaryInfo &binary, const BinaryInfo &than) {
  return than.level && binary.level && *binary.level > *than.level;
}

bool isWorseCode(const BinaryInfo &binary, const BinaryInfo &than,
                 double minChange) {
  return scratchBytes(binary) > scratchBytes(than) * (1 + minChange) ||
         isLonger(binary, than, kGrowth) || isLower(binary, than);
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
    if (!best || isLower(*best, *binary) ||
        (scratchBytes(*binary) <= scratchBytes(*best) &&
         !isLonger(*binary, *best, 1) && !isLower(*binary, *best) &&
         (!binary->counts.empty() || best->counts.empty())))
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
