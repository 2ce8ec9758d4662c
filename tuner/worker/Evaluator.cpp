#include "tuner/worker/Evaluator.h"

#include "codegen/Cache.h"
#include "measure/Statistics.h"
#include "measure/cpu/CpuDevice.h"
#include "space/Text.h"
#include "tuner/worker/Protocol.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace xetune {

DeviceChoice chooseDevice(const std::string &device) {
  DeviceChoice cpu{describeCpu(), device == "model"};
  cpu.info.id = cpuDevice();
  if (device == "cpu" || device == "model")
    return cpu;
  for (const DeviceInfo &info : listDevices())
    if (device == "auto" || device == "gpu"
            ? info.id.kind == DeviceId::Gpu
            : info.selector == (device == "opencl" ? "opencl:0" : device) ||
                  info.id.name == device)
      return {info};
  if (device == "auto")
    return cpu;
  throw MachineError(
      cat("there is no ", device == "gpu" ? "Intel GPU" : "device " + device,
          "; 'xetune devices' lists those that the drivers offer"));
}

std::vector<DeviceChoice> chooseDevices(const std::string &device) {
  std::vector<DeviceChoice> all = {chooseDevice(device)};
  const DeviceInfo first = all.front().info;
  if (first.id.kind != DeviceId::Gpu || first.selector == device)
    return all;
  for (const DeviceInfo &info : listDevices())
    if (info.id == first.id && info.driver == first.driver &&
        info.unit != first.unit)
      all.push_back({info});
  return all;
}

Target defaultTarget(const std::string &device) {
  DeviceInfo gpu =
      chooseDevice(device.starts_with("opencl") ? device : "auto").info;
  for (const Target &target : builtInTargets())
    if (std::ranges::count(target.pciIds, gpu.pciId))
      return target;
  return findTarget("b580");
}

Evaluator::Evaluator(DeviceChoice device, uint64_t seed, double timeout)
    : device(std::move(device)), ocloc(Ocloc::find()), seed(seed),
      timeout(timeout) {}

Tools Evaluator::tools() const {
  Tools all = builtInTools();
  if (ocloc)
    all["ocloc"] = ocloc->version;
  if (device.info.id.kind != DeviceId::Cpu)
    all["driver"] = device.info.driver;
  return all;
}

Series Evaluator::series(const Kernel &kernel, CacheMode cache) const {
  return {kernel.problem, kernel.target.name, device.idFor(kernel.target),
          cache};
}

[[noreturn]] static void rethrow(const Json &reply) {
  std::string message = reply.at("error");
  if (reply.at("kind") == "input")
    throw InputError(message);
  if (reply.at("kind") == "machine")
    throw MachineError(message);
  throw CandidateError(parseStatus(reply.at("kind")), message);
}

Json Evaluator::askOnce(Worker &worker, const Json &request, double seconds) {
  // MLIR's context and the drivers never give memory back.
  constexpr int kRequestsPerWorker = 400;
  if (!worker.process || worker.requests >= kRequestsPerWorker) {
    worker = {};
    worker = {std::make_unique<Process>(Words{"/proc/self/exe", "worker"})};
  }
  ++worker.requests;
  try {
    Json reply = Json::parse(worker.process->ask(dump(request), seconds));
    if (reply.contains("error"))
      rethrow(reply);
    return reply;
  } catch (const CandidateError &error) {
    if (error.status == Status::Crash || error.status == Status::Timeout)
      worker = {};
    throw;
  } catch (const MachineError &) {
    worker = {};
    throw;
  }
}

/// Throws a `MachineError` unless the disk, a worker and the device all work.
void Evaluator::checkMachine(Worker &worker, bool withDevice) const {
  constexpr double kLeastSeconds = 60;
  Json request = {{"op", "check"}};
  if (withDevice)
    request.update(
        Json{{"device", device.info.selector}, {"unit", device.info.unit}});
  // After a hang, a driver takes some seconds to reset its GPU.
  for (int pause : {1, 2, 4, 0}) {
    try {
      askOnce(worker, request, std::max(timeout, kLeastSeconds));
      return;
    } catch (const Interrupted &) {
      throw;
    } catch (const std::runtime_error &error) {
      if (pause == 0)
        throw MachineError(error.what());
    }
    for (int i = 0; i < 20 * pause && !isInterrupted(); ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

Json Evaluator::ask(Worker &worker, const Kernel &kernel, const Point &point,
                    Json request, double seconds) const {
  // One crash may be the machine's doing, so it takes a second in a new worker.
  constexpr int kCrashes = 2, kKills = 3;
  request.update(Json{{"problem", kernel.problem},
                      {"target", kernel.target},
                      {"config", kernel.toConfig(point)},
                      {"ocloc", ocloc},
                      {"device", device.info.selector},
                      {"unit", device.info.unit},
                      {"seed", seed}});
  for (int crashes = 0, kills = 0;;) {
    try {
      return askOnce(worker, request, seconds);
    } catch (const CandidateError &error) {
      if (wasKilled(error.what())) {
        if (++kills == kKills)
          throw;
        continue;
      }
      checkMachine(worker, request.at("op") != "compile");
      if (error.status != Status::Crash || ++crashes == kCrashes)
        throw;
    }
  }
}

Compiled Evaluator::compile(const Kernel &kernel, const Point &point) {
  return emit(kernel, point, "", "");
}

Compiled Evaluator::emit(const Kernel &kernel, const Point &point,
                         const std::string &format, const std::string &path) {
  Worker worker;
  if (std::scoped_lock lock(idleMutex); !idle.empty()) {
    worker = std::move(idle.back());
    idle.pop_back();
  }
  llvm::scope_exit giveBack([&] {
    std::scoped_lock lock(idleMutex);
    idle.push_back(std::move(worker));
  });
  std::shared_lock notTiming(quiet);
  Json reply =
      ask(worker, kernel, point,
          {{"op", "compile"}, {"emit", format}, {"path", path}}, timeout);
  return {reply.at("hash"),
          reply.at("binary").get<std::optional<BinaryInfo>>()};
}

/// Allows for a slow CPU, so that a large problem is not taken for a hung one.
double Evaluator::secondsFor(const Kernel &kernel, size_t runs) const {
  constexpr double kSlowOpsPerSecond = 5e8, kSlowBytesPerSecond = 5e7;
  double bytes = 0;
  for (const Tensor &tensor : kernel.tensors())
    bytes += double(tensor.bytes());
  double perRun = kernel.operations() / kSlowOpsPerSecond;
  if (device.info.id.kind == DeviceId::Gpu && !device.info.emulated)
    perRun /= 10;
  return timeout + bytes / kSlowBytesPerSecond + perRun * double(runs);
}

/// Waits until no other xetune on this machine is using the device, and returns
/// the guard that lets go of it.
static auto lockDevice(const DeviceInfo &info) {
  // Every CPU device is the same processor. The path ignores TMPDIR, which
  // schedulers set for each job.
  std::string name = info.id.kind == DeviceId::Gpu ? info.unit : "cpu";
  std::string path = cat("/tmp/xetune-", hashOf({name}).substr(0, 12), ".lock");
  // Linux refuses O_CREAT on another user's file in /tmp.
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0444);
  if (file >= 0)
    fchmod(file, 0444); // For every user, whatever the umask.
  else if (errno == EEXIST)
    file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0)
    throw MachineError(cat("cannot open the device's lock ", path, ": ",
                           std::strerror(errno)));
  llvm::scope_exit unlock([file] { close(file); });
  while (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throwIfInterrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return unlock;
}

Verified Evaluator::verify(const Kernel &kernel, const Point &point,
                           const TensorFiles &inputs,
                           const TensorFiles &outputs) {
  auto request = [&] {
    return ask(deviceWorker, kernel, point,
               {{"op", "verify"}, {"inputs", inputs}, {"outputs", outputs}},
               secondsFor(kernel, 2));
  };
  Json reply;
  if (device.info.id.kind == DeviceId::Gpu) {
    auto lock = lockDevice(device.info);
    reply = request();
  } else {
    reply = request();
  }
  return {reply.at("verification"),
          reply.at("spill_bytes").get<std::optional<int64_t>>()};
}

/// A time well past the GPU's peak means that the timer or the flush is broken.
static void checkAgainstPeak(const Kernel &kernel, CacheMode cache,
                             double timeUs) {
  constexpr double kMargin = 1.1;
  std::vector<Tensor> tensors = kernel.tensors();
  double leastUs = kernel.operations() /
                   kernel.target.peakOps(byteSize(tensors.front().type)) * 1e6;
  // What is written may still be in the cache when the kernel ends.
  if (cache == CacheMode::Cold)
    leastUs = std::max(leastUs,
                       kernel.bytesRead() / (kernel.target.memoryGbPerS * 1e3));
  if (timeUs * kMargin < leastUs)
    throw MachineError(llvm::formatv("measured {0:f1} us, but {1} needs {2:f1} "
                                     "us at its peak; the timer or the "
                                     "cache flush is at fault, or the card is "
                                     "faster than its target file says",
                                     timeUs, kernel.target.name, leastUs));
}

std::vector<double> Evaluator::time(const Kernel &kernel, const Point &point,
                                    CacheMode cache, size_t count) {
  std::unique_lock noCompiles(quiet, std::defer_lock);
  if (device.info.id.kind != DeviceId::Gpu)
    noCompiles.lock();
  auto lock = lockDevice(device.info);
  std::vector<double> samples =
      ask(deviceWorker, kernel, point,
          {{"op", "time"}, {"cache", toString(cache)}, {"count", count}},
          secondsFor(kernel, count + 1));
  if (device.idFor(kernel.target).kind == DeviceId::Gpu)
    checkAgainstPeak(kernel, cache, median(samples));
  return samples;
}

void attempt(Trial &trial, const std::function<void()> &step) {
  if (trial.status != Status::Ok)
    return;
  try {
    step();
  } catch (const CandidateError &error) {
    trial.status = error.status;
    trial.reason = error.what();
    trial.timeUs.reset();
    trial.samplesUs.clear();
    trial.verification.clear();
  }
}

Trial Evaluator::startTrial(const Kernel &kernel, const Point &point,
                            CacheMode cache) const {
  return {.series = series(kernel, cache),
          .config = kernel.toConfig(point),
          .tools = tools()};
}

Trial Evaluator::evaluate(const Kernel &kernel, const Point &point,
                          CacheMode cache, std::optional<size_t> samples,
                          const TensorFiles &inputs,
                          const TensorFiles &outputs) {
  constexpr double kSamplingUs = 3e6, kMostSamples = 15;
  Trial trial = startTrial(kernel, point, cache);
  attempt(trial, [&] {
    Compiled compiled = compile(kernel, point);
    trial.binaryHash = compiled.hash;
    trial.binary = compiled.binary;
    Verified verified = verify(kernel, point, inputs, outputs);
    noteVerified(trial, verified);
    if (device.isModel) {
      trial.timeUs = kernel.estimate(point, trial.binary).timeUs;
      return;
    }
    if (samples == 0)
      return;
    trial.samplesUs = time(kernel, point, cache, samples.value_or(1));
    auto more =
        size_t(std::min(kMostSamples - 1, kSamplingUs / trial.samplesUs[0]));
    if (!samples && more > 0)
      std::ranges::copy(time(kernel, point, cache, more),
                        std::back_inserter(trial.samplesUs));
    trial.timeUs = median(trial.samplesUs);
  });
  trial.recorded = timestamp();
  return trial;
}

void noteVerified(Trial &trial, const Verified &verified) {
  trial.verification = verified.how;
  // The driver's compiler made the code that ran, and may differ from ocloc.
  if (!verified.spillBytes)
    return;
  if (!trial.binary)
    trial.binary.emplace();
  trial.binary->spillBytes = *verified.spillBytes;
}

} // namespace xetune
