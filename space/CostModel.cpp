#include "space/CostModel.h"

#include "space/Counted.h"

#include <algorithm>
#include <cmath>

namespace xetune {

Estimate &Estimate::operator+=(const Estimate &later) {
  for (auto part :
       {&Estimate::timeUs, &Estimate::dpasUs, &Estimate::issueUs,
        &Estimate::l1Us, &Estimate::l2Us, &Estimate::memoryUs,
        &Estimate::latencyUs, &Estimate::spillUs, &Estimate::launchUs})
    this->*part += later.*part;
  return *this;
}

std::vector<std::pair<std::string, double>> Estimate::parts() const {
  return {{"dpas", dpasUs},   {"issue", issueUs},   {"l1", l1Us},
          {"l2", l2Us},       {"memory", memoryUs}, {"latency", latencyUs},
          {"spill", spillUs}, {"launch", launchUs}};
}

std::string Estimate::bottleneck() const {
  return std::ranges::max(parts(), {}, &std::pair<std::string, double>::second)
      .first;
}

/// Resources work side by side but never overlap perfectly, so this is their
/// maximum, and a little more when the others come close to it.
static double overlapped(auto... times) {
  auto eighth = [](double t) { return (t *= t, t *= t, t * t); };
  return std::sqrt(std::sqrt(std::sqrt((eighth(times) + ...))));
}

/// The scratch messages of one step. Each moves about four registers.
static double spillMessages(const Work &work, const BinaryInfo *binary) {
  double spilled =
      binary
          ? double(binary->spillBytes + binary->privateBytes) / kRegisterBytes
          : std::max(0.0, work.liveRegisters - double(work.grf));
  return countedSpills(work, binary).value_or(spilled / 2);
}

/// Adds `count` waves, in each of which a core holds `resident` workgroups.
static void addWaves(Estimate &total, double count, double resident,
                     const Work &work, const Target &gpu, double spills) {
  double threads = resident * work.subgroups;
  auto engines = double(gpu.architecture.enginesPerCore);
  double perEngine = std::ceil(threads / engines);
  double clocksPerNs = gpu.clockMhz / 1e3;

  // A dpas of fewer than four rows takes as long as one of four.
  constexpr double kOpsPerRow = 2 * 16 * 16;
  double ownDpas = work.dpas * std::max(work.dpasRows, 4.0) * kOpsPerRow /
                   (gpu.dpasOpsPerClock / engines) / gpu.dpasEfficiency;
  double ownIssue = work.messages * gpu.messageClocks + work.arithmetic;
  double dpas = perEngine * ownDpas;
  double issue = perEngine * ownIssue;
  double l1 = threads * (work.l1Bytes / gpu.l1BytesPerClock + work.messages);
  double l2 = resident * work.l2Bytes / gpu.l2BytesPerClock;
  double spill =
      spills * (threads * (4 * kRegisterBytes / gpu.l1BytesPerClock) +
                gpu.l1LatencyNs * clocksPerNs / 2);
  double busy = overlapped(dpas + issue, l1, l2) + spill;

  // A prefetch hides as much of a miss as the steps between it and its load
  // take. The subgroups of a workgroup wait for the same lines, so only other
  // workgroups can fill the rest.
  double missShare =
      std::min(1.0, work.memoryReadBytes /
                        (work.workgroups * work.steps * work.l2Bytes));
  double miss = clocksPerNs * std::lerp(gpu.l2LatencyNs, gpu.memoryLatencyNs,
                                        std::sqrt(missShare));
  double own = ownDpas + ownIssue + gpu.l1LatencyNs * clocksPerNs;
  double wait = 0;
  for (const Work::Stream &stream : work.streams)
    if (stream.share > 0)
      wait = std::max(wait, std::min(miss - stream.distance * busy,
                                     miss / (stream.distance + 1)));
  double step = overlapped(busy + wait / resident, own + wait);

  double final = perEngine * (work.finalMessages * gpu.messageClocks +
                              work.finalArithmetic);
  double toUs = count / gpu.clockMhz;
  total.timeUs += (work.steps * step + final + miss) * toUs;
  total.dpasUs += work.steps * dpas * toUs;
  total.issueUs += (work.steps * issue + final) * toUs;
  total.l1Us += work.steps * l1 * toUs;
  total.l2Us += work.steps * l2 * toUs;
  total.spillUs += work.steps * spill * toUs;
  total.latencyUs += (work.steps * (step - busy) + miss) * toUs;
}

/// The bytes that the running threads have asked for and not yet got. A thread
/// asks for each step's, and for those that it prefetches, but its messages in
/// flight hold no more than half of the smallest register file.
static double bytesInFlight(const Work &work, double workgroups,
                            const Target &gpu) {
  double shares = 0;
  double ahead = 0;
  for (const Work::Stream &stream : work.streams) {
    shares += stream.share;
    ahead += stream.share * stream.distance;
  }
  double wanted = work.l2Bytes * (1 + (shares > 0 ? ahead / shares : 0));
  auto most = double(gpu.architecture.fewestRegisters() * kRegisterBytes) / 2;
  return workgroups * std::clamp(wanted, 1.0, work.subgroups * most);
}

Estimate estimateLaunch(Work work, const Target &gpu,
                        const BinaryInfo *binary) {
  adoptCounts(work, binary);
  double spills = spillMessages(work, binary);

  auto slots = double(gpu.architecture.threadsPerCore(work.grf));
  double resident = std::max(1.0, std::floor(slots / work.subgroups));
  double perCore = std::ceil(work.workgroups / gpu.xeCores);
  double fullWaves = std::floor(perCore / resident);
  double rest = perCore - fullWaves * resident;

  Estimate total;
  if (fullWaves > 0)
    addWaves(total, fullWaves, resident, work, gpu, spills);
  if (rest > 0)
    addWaves(total, 1, rest, work, gpu, spills);

  double bytesPerUs = gpu.memoryGbPerS * 1e3 * gpu.memoryEfficiency;
  // Each batch of bytes in flight costs one memory latency, beside the bus's
  // time.
  double inFlight = bytesInFlight(
      work, std::min(work.workgroups, gpu.xeCores * resident), gpu);
  total.memoryUs = (work.memoryReadBytes + work.memoryWriteBytes) / bytesPerUs +
                   (work.l2Bytes > 0 ? work.memoryReadBytes / inFlight : 0) *
                       gpu.memoryLatencyNs / 1e3;
  total.launchUs = gpu.launchUs;
  total.timeUs = overlapped(total.timeUs, total.memoryUs) + total.launchUs;
  total.waves = work.workgroups / (gpu.xeCores * resident);
  total.occupancy = std::min(1.0, total.waves) * resident * work.subgroups /
                    double(gpu.architecture.threadsPerCore(
                        gpu.architecture.fewestRegisters()));
  return total;
}

} // namespace xetune
