#include "space/CostModel.h"

#include "space/Bound.h"
#include "space/Counted.h"
#include "space/Residency.h"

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

/// A spilled register is stored and loaded, and a message moves about four.
constexpr double kRegistersPerSpill = 2;

static double guessedSpills(const Work &work, int64_t grf) {
  return std::max(0.0, work.liveRegisters - double(grf)) / kRegistersPerSpill;
}

/// The scratch messages of one step.
static double spillMessages(const Work &work, const BinaryInfo *binary) {
  if (!binary)
    return guessedSpills(work, work.grf);
  return countedSpills(work, binary)
      .value_or(double(binary->spillBytes + binary->privateBytes) /
                kRegisterBytes / kRegistersPerSpill);
}

/// The L1 of a Battlemage core, which stands for that of any.
constexpr double kL1Bytes = 256 << 10;

/// How many steps ahead the average byte is prefetched.
static double stepsAhead(const Work &work) {
  double shares = 0;
  double ahead = 0;
  for (const Work::Stream &stream : work.streams) {
    shares += stream.share;
    ahead += stream.share * stream.distance;
  }
  return shares > 0 ? ahead / shares : 0;
}

static double spillBytes(double spills, double threads) {
  return threads * spills * 4 * kRegisterBytes;
}

/// The clocks that `spills` scratch messages of each of a core's threads add to
/// a step. Scratch is written through to L2, and a thread waits for each
/// message, since it has no register to spare. Once the scratch outgrows L1, it
/// comes back from L2, and so do the operands that it has pushed out.
static double spillClocks(double spills, double threads, const Work &work,
                          const Target &gpu) {
  if (spills == 0)
    return 0;
  double bytes = spillBytes(spills, threads);
  // Half of the messages store what the others load.
  double missed = missShare(bytes / 2, kL1Bytes);
  return (bytes + missed * threads * work.l1Bytes) / gpu.l2BytesPerClock +
         spills * std::lerp(gpu.l1LatencyNs, gpu.l2LatencyNs, missed) *
             gpu.clockMhz / 1e3;
}

/// The bytes that a core reads from L2 in one step. What is prefetched too far
/// ahead has left L1 by the time it is loaded, and is read again.
static double bytesFromL2(double resident, const Work &work) {
  double bytes = resident * work.l2Bytes;
  double ahead = stepsAhead(work);
  return bytes *
         (1 + std::min(ahead, 1.0) * missShare(bytes * (1 + ahead), kL1Bytes));
}

namespace {

/// The clocks that a launch's smallest parts take when nothing is in their way.
struct Clocks {
  Clocks(const Work &work, const Target &gpu) {
    // A dpas of fewer than four rows takes as long as one of four.
    constexpr double kOpsPerRow = 2 * 16 * 16;
    auto engines = double(gpu.architecture.enginesPerCore);
    dpas = work.dpas * std::max(work.dpasRows, 4.0) * kOpsPerRow /
           (gpu.dpasOpsPerClock / engines) / gpu.dpasEfficiency;
    issue = work.messages * gpu.messageClocks + work.arithmetic;
    step = dpas + issue + gpu.l1LatencyNs * (gpu.clockMhz / 1e3);
    final = work.finalMessages * gpu.messageClocks + work.finalArithmetic;
    // Results that are stored after the loop drain to L2 while the core's other
    // workgroups compute, so a wave waits for one workgroup's.
    drain = work.finalMessages > 0
                ? work.memoryWriteBytes / work.workgroups / gpu.l2BytesPerClock
                : 0;
  }

  /// Of one thread: in a step, and after the loop.
  double dpas, issue, step, final;
  double drain;
};

} // namespace

/// Adds `count` waves, in each of which a core holds `resident` workgroups.
static void addWaves(Estimate &total, double count, double resident,
                     const Work &work, const Target &gpu, const Clocks &own,
                     double spills, const Exchange &exchange) {
  double threads = resident * work.subgroups;
  auto engines = double(gpu.architecture.enginesPerCore);
  double perEngine = std::ceil(threads / engines);
  double clocksPerNs = gpu.clockMhz / 1e3;

  double dpas = perEngine * own.dpas;
  double issue = perEngine * own.issue;
  double l1 = threads * work.l1Bytes / gpu.l1BytesPerClock;
  double l2 = bytesFromL2(resident, work) / gpu.l2BytesPerClock;
  double spill = spillClocks(spills, threads, work, gpu);
  double busy = overlapped(dpas + issue, l1, l2) + spill;

  // A prefetch hides as much of a miss as the steps between it and its load
  // take. The subgroups of a workgroup wait for the same lines, so only other
  // workgroups can fill the rest.
  double fromMemory =
      std::min(1.0, work.memoryReadBytes /
                        (work.workgroups * work.steps * work.l2Bytes));
  double miss = clocksPerNs * std::lerp(gpu.l2LatencyNs, gpu.memoryLatencyNs,
                                        std::sqrt(fromMemory));
  double wait = 0;
  for (const Work::Stream &stream : work.streams)
    if (stream.share > 0)
      wait = std::max(wait, std::min(miss - stream.distance * busy,
                                     miss / (stream.distance + 1)));
  wait += exchange.barriers * kBarrierClocks +
          exchange.loads * gpu.l1LatencyNs * clocksPerNs;
  double step = overlapped(busy + wait / resident, own.step + wait);

  double final = perEngine * own.final;
  double toUs = count / gpu.clockMhz;
  total.timeUs += (work.steps * step + final + own.drain + miss) * toUs;
  total.dpasUs += work.steps * dpas * toUs;
  total.issueUs += (work.steps * issue + final) * toUs;
  total.l1Us += work.steps * l1 * toUs;
  total.l2Us += (work.steps * l2 + own.drain) * toUs;
  total.spillUs += work.steps * spill * toUs;
  total.latencyUs += (work.steps * (step - busy) + miss) * toUs;
}

/// The bytes that the running threads have asked for and not yet got. A thread
/// asks for each step's, and for those that it prefetches, but its messages in
/// flight hold no more than 64 registers.
static double bytesInFlight(const Work &work, double workgroups) {
  constexpr double kMostOfThread = 64 * kRegisterBytes;
  return workgroups * std::clamp(work.l2Bytes * (1 + stepsAhead(work)), 1.0,
                                 work.subgroups * kMostOfThread);
}

/// Each batch of bytes in flight costs one memory latency, beside the bus's
/// time.
static double memoryUs(const Work &work, const Target &gpu, double resident) {
  double bytesPerUs = gpu.memoryGbPerS * 1e3 * gpu.memoryEfficiency;
  double inFlight =
      bytesInFlight(work, std::min(work.workgroups, gpu.xeCores * resident));
  return (work.memoryReadBytes + work.memoryWriteBytes) / bytesPerUs +
         (work.l2Bytes > 0 ? work.memoryReadBytes / inFlight : 0) *
             gpu.memoryLatencyNs / 1e3;
}

/// Loads and dpas share the register file, so a dpas waits while a load fills
/// it. `dpas_efficiency` is the best GEMM's, and has paid for that one's loads.
static double fillClocks(const Work &work, const Exchange &exchange) {
  constexpr double kFilledByBestGemm = 3, kClocksToFill = 0.5;
  return kClocksToFill * std::max(0.0, exchange.filledRegisters -
                                           kFilledByBestGemm * work.dpas);
}

/// Most configs of a kernel that waits for memory are equal but for rounding.
/// This little share of the issue time makes the leanest of them the first.
constexpr double kIssueNeverHidden = 0.02;

Estimate estimateLaunch(Work work, const Target &gpu,
                        const BinaryInfo *binary) {
  return estimateLaunch(work, gpu, binary, {});
}

Estimate estimateLaunch(Work work, const Target &gpu, const BinaryInfo *binary,
                        const Exchange &exchange) {
  adoptCounts(work, binary);
  work.arithmetic += fillClocks(work, exchange);
  double spills = spillMessages(work, binary);

  double resident = workgroupsPerCore(gpu, work.grf, work.subgroups);
  if (exchange.slmBytes > 0)
    resident = std::clamp(
        std::floor(double(gpu.architecture.slmKb << 10) / exchange.slmBytes),
        1.0, resident);
  double perCore = std::ceil(work.workgroups / gpu.xeCores);
  double fullWaves = std::floor(perCore / resident);
  double rest = perCore - fullWaves * resident;

  Estimate total;
  Clocks own(work, gpu);
  if (fullWaves > 0)
    addWaves(total, fullWaves, resident, work, gpu, own, spills, exchange);
  if (rest > 0)
    addWaves(total, 1, rest, work, gpu, own, spills, exchange);

  total.memoryUs = memoryUs(work, gpu, resident);
  total.launchUs = gpu.launchUs;
  total.timeUs = overlapped(total.timeUs, total.memoryUs) + total.launchUs +
                 kIssueNeverHidden * total.issueUs;
  total.waves = work.workgroups / (gpu.xeCores * resident);
  total.occupancy = std::min(1.0, total.waves) * resident * work.subgroups /
                    double(gpu.architecture.threadsPerCore(
                        gpu.architecture.fewestRegisters()));
  return total;
}

/// It leaves out the waits for loads, and lets the resources overlap across all
/// of a core's waves.
double leastLaunchUs(Work work, const Target &gpu, const Exchange &exchange) {
  work.arithmetic += fillClocks(work, exchange);
  const Architecture &architecture = gpu.architecture;
  Clocks own(work, gpu);
  double perCore = std::ceil(work.workgroups / gpu.xeCores);
  double threads = perCore * work.subgroups;
  double perEngine = std::ceil(threads / double(architecture.enginesPerCore));
  double issue = perEngine * (work.steps * own.issue + own.final);
  double least = INFINITY;
  for (int32_t grf : architecture.registerModes) {
    if (work.subgroups > double(architecture.maxSubgroups(grf)))
      break;
    double resident = workgroupsPerCore(gpu, grf, work.subgroups);
    double waves = std::ceil(perCore / resident);
    double spills = guessedSpills(work, grf);
    double busy = perEngine * own.dpas +
                  spillBytes(spills, threads) / gpu.l2BytesPerClock;
    least = std::min(
        least,
        overlapped(work.steps * busy + issue + waves * own.drain,
                   work.steps * threads * work.l1Bytes / gpu.l1BytesPerClock,
                   work.steps * perCore * work.l2Bytes / gpu.l2BytesPerClock,
                   work.steps * waves * own.step,
                   memoryUs(work, gpu, resident) * gpu.clockMhz));
    // A larger mode would only leave fewer threads.
    if (spills == 0)
      break;
  }
  constexpr double kRounding = 1 - 1e-9;
  return ((least + kIssueNeverHidden * issue) / gpu.clockMhz + gpu.launchUs) *
         kRounding;
}

} // namespace xetune
