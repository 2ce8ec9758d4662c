#include "tuner/worker/Reuse.h"

#include "runtime/Gpu.h"

#include <utility>

namespace xetune {

/// Empty for a tool that the trial does not name.
static std::string versionOf(const Trial &trial, const std::string &tool) {
  auto found = trial.tools.find(tool);
  return found == trial.tools.end() ? "" : found->second;
}

static bool haveSame(const std::string &tool, const Trial &a, const Trial &b) {
  return versionOf(a, tool) == versionOf(b, tool);
}

/// One driver has another version under each API.
static bool haveSameDriver(const Trial &a, const Trial &b) {
  if (a.series.device.api() == b.series.device.api())
    return haveSame("driver", a, b);
  uint32_t build = runtime::driverBuild(versionOf(a, "driver"));
  return build > 0 && build == runtime::driverBuild(versionOf(b, "driver"));
}

bool wasCutShort(const Trial &trial, double timeout) {
  return trial.status == Status::Killed ||
         (trial.status == Status::Timeout && trial.timeoutSeconds < timeout);
}

bool isReusable(const Trial &stored, const Trial &today) {
  if (stored.binaryHash != today.binaryHash || !haveSameDriver(stored, today))
    return false;
  if (today.binaryHash.empty())
    return stored.status == today.status && stored.reason == today.reason;
  // A failure may have been the old verifier's own.
  if (stored.status != Status::Ok)
    return haveSame("verifier", stored, today);
  return today.status == Status::Ok &&
         (!stored.series.device.isEstimate() ||
          isSameEstimate(stored.timeUs.value_or(0), *today.timeUs));
}

bool needsVerifying(const Trial &stored, const Trial &today) {
  // Of the model's trials, only those that took the lead are verified.
  if (stored.verification.empty())
    return stored.status == Status::Ok && !stored.series.device.isEstimate();
  return !haveSame("verifier", stored, today);
}

Trial renewed(Trial stored, const Trial &today) {
  stored.tools = today.tools;
  stored.series.device = today.series.device;
  stored.recorded = justAfter(stored.recorded);
  if (!today.verification.empty())
    stored.verification = today.verification;
  // On a GPU, the spill size is the driver's, and that has not changed.
  std::optional<BinaryInfo> old = std::exchange(stored.binary, today.binary);
  if (old && stored.series.device.isTarget()) {
    stored.binary = today.binary.value_or(BinaryInfo());
    stored.binary->spillBytes = old->spillBytes;
  }
  return stored;
}

bool addRenewed(Database &database, const Trial &stored, Trial renewal) {
  renewal.code = database.codeOf(stored);
  return database.add(renewal);
}

void renewWinner(Database &database, const Trial &today) {
  std::optional<Standing> winner = database.winner(today.series);
  if (winner && winner->trial.config == today.config &&
      winner->trial.tools != today.tools && isReusable(winner->trial, today))
    addRenewed(database, winner->trial, renewed(winner->trial, today));
}

} // namespace xetune
