#include "tuner/worker/Evaluator.h"

#include "codegen/compiler/Cache.h"
#include "measure/Statistics.h"
#include "space/Explain.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/worker/Protocol.h"
#include "tuner/worker/Reuse.h"

#include "space/Ranges.h"
#include "tuner/worker/Bundled.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>
#include <fcntl.h>
#include <ranges>
#include <sys/file.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace xetune {

Evaluator::Evaluator(DeviceChoice device, const EvaluatorOptions &options)
    : device(std::move(device)), ocloc(Ocloc::find(options.program)),
      timeout(options.timeout), program(options.program),
      bundle(options.bundle), seed(options.seed),
      checksMachine(options.checksMachine), deviceWorker(program) {
  // Or else a full disk would go unnoticed for as long as the cache answers.
  constexpr size_t kSomeRoom = 64 << 10;
  checkTemporarySpace(kSomeRoom);
}

Tools Evaluator::tools(const CompilerSpec &compiler) const {
  Tools all = builtInTools();
  if (!compiler.isBuiltIn())
    all["compiler"] = compiler.version;
  if (!compiler.pipeline.empty())
    all["pipeline"] = compiler.pipeline;
  if (ocloc)
    all["ocloc"] = ocloc->version;
  if (device.info.id.kind != DeviceId::Cpu)
    all["driver"] = device.info.driver;
  return all;
}

Series Evaluator::series(const Kernel &kernel, CacheMode cache) const {
  return {.problem = kernel.problem,
          .target = kernel.target.name,
          .device = device.idFor(kernel.target),
          .cache = cache,
          .compiler = kernel.target.compiler.name};
}

bool Evaluator::loadsNativeCode() const {
  return device.info.id.kind == DeviceId::Gpu && !device.info.emulated &&
         !device.isModel && bundle.empty();
}

Json Evaluator::withCandidate(Json request, const Kernel &kernel,
                              const Point &point) const {
  // A device finds its machine code in the cache, and never runs ocloc.
  bool onDevice = request.at("op") != "compile" &&
                  request.at("op") != "prepare" && request.value("run", true);
  if (const DeviceInfo &gpu = device.info; loadsNativeCode()) {
    request["driver"] = cat(gpu.id.name, " ", gpu.id.identity, " ", gpu.driver);
    request["ocloc_is_drivers"] =
        ocloc && device.idFor(kernel.target).kind == DeviceId::Gpu &&
        runtime::driverBuild(ocloc->version) ==
            runtime::driverBuild(gpu.driver);
  }
  request.update(Json{{"problem", kernel.problem},
                      {"target", kernel.target},
                      {"config", kernel.toConfig(point)},
                      {"ocloc", onDevice ? std::nullopt : ocloc},
                      {"device", device.info.selector},
                      {"unit", device.info.unit},
                      {"any_device", device.isModel},
                      {"bundle", bundle},
                      {"seed", seed}});
  return request;
}

/// Throws a `MachineError` unless a known-good kernel compiles, and passes on
/// the device too if that is asked for. One register mode is enough, since a
/// fault of another one is a fault of the configs that choose it.
void Evaluator::checkMachine(Worker &worker, const Target &target,
                             bool withDevice) const {
  constexpr double kLeastSeconds = 60;
  if (!checksMachine)
    return;
  auto kernel = bindKernel(knownGoodProblem(), target.with({}));
  std::string reason;
  auto passes = [&](int64_t grf) {
    Point point = explain(*kernel, {{"grf", grf}}).point;
    try {
      worker.ask(withCandidate({{"op", "check"},
                                {"run", withDevice},
                                {"compiler", target.compiler}},
                               *kernel, point),
                 std::max(timeout, kLeastSeconds));
      return true;
    } catch (const CandidateError &error) {
      reason = error.what();
    } catch (const MachineError &error) {
      reason = error.what();
    }
    return false;
  };
  // After a hang, a driver takes some seconds to reset its GPU.
  for (int pause : withDevice ? std::vector{0, 1, 2, 4} : std::vector{0}) {
    for (int i = 0; i < 20 * pause && !isInterrupted(); ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    if (std::ranges::any_of(
            std::views::reverse(target.architecture.registerModes), passes))
      return;
  }
  throw MachineError(cat(withDevice ? device.info.selector + " cannot run"
                                    : "this machine cannot compile",
                         " any kernel, not even a known-good one: ", reason));
}

/// A user's command need not know the known-good kernel, so it is asked again
/// for one that it has compiled.
void Evaluator::checkCommand(Worker &worker,
                             const CandidateError &error) const {
  std::unique_lock lock(idleMutex);
  Json request = lastAnswered;
  lock.unlock();
  if (request.is_null())
    throw MachineError(
        cat("the compiler has not yet compiled anything: ", error.what()));
  request.update(
      Json{{"op", "check"}, {"run", false}, {"compiler", CompilerSpec()}});
  try {
    worker.ask(request, timeout);
  } catch (const CandidateError &again) {
    throw MachineError(cat("the compiler now fails on a config that it has "
                           "compiled before: ",
                           again.what()));
  }
}

Json Evaluator::ask(Worker &worker, const Kernel &kernel, const Point &point,
                    const Json &request, double seconds) const {
  constexpr int kFailures = 2, kKills = 3;
  bool onDevice = request.at("op") != "compile";
  Json whole = withCandidate(request, kernel, point);
  bool asksCommand =
      !onDevice && kernel.target.compiler.kind == CompilerSpec::Command;
  for (int failures = 0, kills = 0;;) {
    try {
      Json reply = worker.ask(whole, seconds);
      if (std::scoped_lock lock(idleMutex); asksCommand)
        lastAnswered = whole;
      return reply;
    } catch (const Killed &error) {
      if (++kills < kKills)
        continue;
      checkMachine(worker, kernel.target, onDevice);
      throw Killed(cat(error.what(), "; this happened ", kills,
                       " times, so check for a lack of memory"));
    } catch (const CandidateError &error) {
      if (asksCommand && error.status != Status::CompileError)
        checkCommand(worker, error);
      checkMachine(worker, kernel.target, onDevice);
      // A kernel that is wrong only now and then must get no second chance.
      if (error.status == Status::WrongResult || ++failures == kFailures)
        throw;
    }
  }
}

Compiled Evaluator::compile(const Kernel &kernel, const Point &point) {
  return emit(kernel, point, "", "");
}

Compiled Evaluator::emit(const Kernel &kernel, const Point &point,
                         const std::string &format, const std::string &path) {
  Worker worker(program);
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
  if (format.empty() && loadsNativeCode() && kernel.target.compiler.isBuiltIn())
    unlessItFails([&] {
      worker.ask(withCandidate({{"op", "prepare"}}, kernel, point), timeout);
    });

  return {.hash = reply.at("hash"),
          .binary = reply.at("binary").get<std::optional<BinaryInfo>>(),
          .launches = reply.at("launches")};
}

Evaluator::Packed Evaluator::pack(const Kernel &kernel, const Point &point) {
  auto packAt = [&](const Kernel &sized) {
    TemporaryFolder folder;
    Compiled compiled = emit(sized, point, "bundle", folder / "code");
    return Packed{.spirv = readFile(folder / "code.spv"),
                  .native =
                      compiled.binary ? readFile(folder / "code.bin") : "",
                  .launches = compiled.launches};
  };
  Packed packed = packAt(kernel);
  Config least;
  for (const auto &[name, range] : kernel.problem.ranges)
    least[name] = range.low;
  if (least.empty())
    return packed;
  auto low = bindKernel(pinned(kernel.problem, least), kernel.target);
  if (Packed other = packAt(*low);
      other.spirv != packed.spirv || other.launches != packed.launches ||
      tensorsToManifest(*low) != tensorsToManifest(kernel))
    throw InputError(
        cat(describe(kernel.problem),
            ": its code, shapes or launches change with the size, so one "
            "kernel cannot serve the range; take the size as a scalar "
            "argument, and give the shapes and the grid as expressions of it"));
  return packed;
}

/// Allows for a slow CPU, so that a large problem is not taken for a hung one.
double Evaluator::secondsFor(const Kernel &kernel, size_t runs) const {
  constexpr double kSlowOpsPerSecond = 5e8, kSlowBytesPerSecond = 5e7;
  double bytes = 0;
  for (const Tensor &tensor : kernel.tensors())
    bytes += double(tensor.bytes());
  double perRun = kernel.operations() / kSlowOpsPerSecond;
  if (device.info.id.kind == DeviceId::Gpu)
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
  kernel.checkVerifiable();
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
static void checkAgainstPeak(const Kernel &kernel, const Point &point,
                             CacheMode cache, double timeUs) {
  constexpr double kMargin = 1.1;
  double leastUs = kernel.arithmeticBoundUs(point);
  // What is written may still be in the cache when the kernel ends.
  if (cache == CacheMode::Cold)
    leastUs = std::max(leastUs,
                       kernel.bytesRead() / (kernel.target.memoryGbPerS * 1e3));
  // Even a guessed peak is not off by this much.
  constexpr double kMarginForGuesses = 10;
  if (timeUs * (kernel.target.isGuessed ? kMarginForGuesses : kMargin) <
      leastUs)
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
    checkAgainstPeak(kernel, point, cache, median(samples));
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

void unlessItFails(const std::function<void()> &headStart) try {
  headStart();
} catch (const std::runtime_error &) {
  throwIfInterrupted();
}

Trial Evaluator::startTrial(const Kernel &kernel, const Point &point,
                            CacheMode cache) const {
  return {.series = series(kernel, cache),
          .config = kernel.toConfig(point),
          .tools = tools(kernel.target.compiler)};
}

Trial Evaluator::evaluate(const Kernel &kernel, const Point &point,
                          CacheMode cache, std::optional<size_t> samples,
                          const TensorFiles &inputs,
                          const TensorFiles &outputs) {
  constexpr double kSamplingUs = 3e6, kMostSamples = 15;
  Trial trial = startTrial(kernel, point, cache);
  attempt(trial, [&] {
    noteCompiled(trial, compile(kernel, point));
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

std::optional<Trial> Evaluator::renew(const Kernel &kernel, const Point &point,
                                      const Trial &stored, Trial &today) {
  if (device.isModel && today.status == Status::Ok)
    today.timeUs = kernel.estimate(point, today.binary).timeUs;
  if (isReusable(stored, today) && needsVerifying(stored, today))
    attempt(today, [&] { noteVerified(today, verify(kernel, point)); });
  if (!isReusable(stored, today))
    return std::nullopt;
  return renewed(stored, today);
}

void noteCompiled(Trial &trial, const Compiled &compiled) {
  trial.binaryHash = compiled.hash;
  trial.binary = compiled.binary;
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
