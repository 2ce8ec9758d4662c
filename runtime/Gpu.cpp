#include "runtime/Gpu.h"

#include "runtime/opencl/OpenCl.h"
#include "runtime/ze/LevelZero.h"

#include <chrono>
#include <sstream>

namespace xetune::runtime {

const std::vector<Api> &apis() {
  static const std::vector<Api> all = {
      {.name = "ze", .discover = ze::discover},
      {.name = "opencl", .discover = opencl::discover}};
  return all;
}

uint32_t driverBuild(const std::string &version) {
  std::istringstream text(version);
  uint32_t number = 0;
  char dot = 0;
  return text >> number >> dot >> number >> dot >> number ? number : 0;
}

std::optional<std::string> whyUnsupported(const GpuInfo &info) {
  // Block I/O came in 24.22, but five 8-bit built-ins that xetune calls only in
  // 24.39.
  constexpr uint32_t kOldestBuild = 31294;
  // Block I/O came with the GPUs whose narrowest subgroup has 16 lanes.
  if (info.narrowestSubgroup < 16)
    return info.name + " lacks the 2D block I/O and the 16-lane dpas that "
                       "XeGPU needs; those came with the Max series and Xe2";
  if (uint32_t build = driverBuild(info.driver);
      build > 0 && build < kOldestBuild)
    return cat("the driver of ", info.name, " is too old at ", info.driver,
               "; install Intel's compute runtime 24.39 (build ", kOldestBuild,
               ") or later");
  if (!info.hasDpas)
    return info.name + " lacks the matrix engines that dpas needs";
  return std::nullopt;
}

Argument argumentFor(const Handle &memory) {
  return {.value = reinterpret_cast<uint64_t>(memory.get())};
}

std::vector<Kernel> Gpu::load(const Module &module,
                              const std::vector<std::string> &kernels) {
  try {
    return build(module, kernels);
  } catch (const std::runtime_error &) {
    // Native code suits one release of one die, and not every driver.
    if (module.native.empty() || module.spirv.empty() || isBroken)
      throw;
    return build({.spirv = module.spirv, .buildFlags = module.buildFlags},
                 kernels);
  }
}

void Gpu::waitUntil(const std::function<bool()> &isDone) {
  // A longer gap means that this process was suspended, which does not count.
  constexpr double kLongestGap = 1;
  using Clock = std::chrono::steady_clock;
  double waited = 0;
  for (auto before = Clock::now(); !isDone();) {
    auto now = Clock::now();
    waited += std::min(kLongestGap,
                       std::chrono::duration<double>(now - before).count());
    before = now;
    if (waited > timeout)
      fail(Status::Timeout,
           cat("the device did not finish in ", int64_t(waited), " s"));
  }
}

void Gpu::fail(Status status, const std::string &message) {
  if (status != Status::CompileError)
    isBroken = true;
  throw CandidateError(status, status == Status::Crash
                                   ? "the device was lost: " + message
                                   : message);
}

} // namespace xetune::runtime
