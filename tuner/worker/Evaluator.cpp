#include "tuner/worker/Evaluator.h"

#include "measure/Statistics.h"
#include "space/Explain.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "tuner/worker/DeviceLock.h"
#include "tuner/worker/Reuse.h"

#include "llvm/ADT/ScopeExit.h"

#include <fmt/format.h>

#include <ranges>
#include <thread>

namespace xetune {

Evaluator::Evaluator(DeviceInfo device, const EvaluatorOptions &options)
    : device(std::move(device)), ocloc(Ocloc::find(options.program)),
      timeout(options.timeout), program(options.program),
      bundle(options.bundle), seed(options.seed),
      checksMachine(options.checksMachine),
      needsReference(options.needsReference), deviceWorker(program) {
  // Without this, a full disk goes unnoticed while the cache has every answer.
  constexpr size_t kSomeRoom = 64 << 10;
  checkTemporarySpace(kSomeRoom);
}

Tools Evaluator::tools(const CompilerSpec &compiler) const {
  Tools all = builtInTools();
  if (!compiler.version.empty())
    all["compiler"] = compiler.version;
  if (!compiler.pipeline.empty())
    all["pipeline"] = compiler.pipeline;
  if (ocloc)
    all["ocloc"] = ocloc->version;
  if (device.hasDriver())
    all["driver"] = device.driver;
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
  return device.hasOwnProcessor() && bundle.empty();
}

/// Whether the device's own worker takes a step, and not one that compiles.
static bool usesDevice(const WorkerRequest &request) {
  if (const auto *check = std::get_if<step::Check>(&request.step))
    return check->runs;
  if (const auto *pack = std::get_if<step::Pack>(&request.step))
    return pack->asLoaded;
  return std::holds_alternative<step::Verify>(request.step) ||
         std::holds_alternative<step::Count>(request.step) ||
         std::holds_alternative<step::Time>(request.step);
}

WorkerRequest Evaluator::requestFor(const Kernel &kernel, const Point &point,
                                    decltype(WorkerRequest::step) step,
                                    double seconds) const {
  WorkerRequest request{.step = std::move(step),
                        .problem = kernel.problem,
                        .target = kernel.target,
                        .config = kernel.toConfig(point),
                        .bundle = bundle,
                        .device = device.selector,
                        .unit = device.unit,
                        .seed = seed,
                        .seconds = seconds};
  // A driver's device finds its machine code in the cache, and never runs
  // ocloc.
  if (!usesDevice(request) || device.needsOcloc)
    request.ocloc = ocloc;
  if (loadsNativeCode()) {
    request.driver =
        cat(device.id.name, " ", device.id.identity, " ", device.driver);
    request.oclocIsDrivers = ocloc && device.idFor(kernel.target).isTarget() &&
                             runtime::driverBuild(ocloc->version) ==
                                 runtime::driverBuild(device.driver);
  }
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
      worker.ask(requestFor(
          *kernel, point,
          step::Check{.runs = withDevice, .compiler = target.compiler},
          std::max(timeout, kLeastSeconds)));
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
  throw MachineError(cat(withDevice ? device.selector + " cannot run"
                                    : "this machine cannot compile",
                         " any kernel, not even a known-good one: ", reason));
}

/// A user's command need not know the known-good kernel, so it is asked again
/// for one that it has compiled.
void Evaluator::checkCommand(Worker &worker,
                             const CandidateError &error) const {
  std::unique_lock lock(idleMutex);
  std::optional<WorkerRequest> request = lastAnswered;
  lock.unlock();
  if (!request)
    throw MachineError(
        cat("the compiler has not yet compiled anything: ", error.what()));
  request->step = step::Check();
  try {
    worker.ask(*request);
  } catch (const CandidateError &again) {
    throw MachineError(cat("the compiler now fails on a config that it has "
                           "compiled before: ",
                           again.what()));
  }
}

Json Evaluator::ask(Worker &worker, const WorkerRequest &request) const {
  constexpr int kFailures = 2, kKills = 3;
  std::shared_ptr<void> underWay = onRequest ? onRequest(request) : nullptr;
  bool onDevice = usesDevice(request);
  bool asksCommand = !onDevice && request.target.compiler.can.writesKernels;
  for (int failures = 0, kills = 0;;) {
    try {
      Json result = worker.ask(request);
      if (std::scoped_lock lock(idleMutex); asksCommand)
        lastAnswered = request;
      return result;
    } catch (const Killed &error) {
      if (++kills < kKills)
        continue;
      checkMachine(worker, request.target, onDevice);
      throw Killed(cat(error.what(), "; this happened ", kills,
                       " times, so check for a lack of memory"));
    } catch (const CandidateError &error) {
      if (asksCommand && error.status != Status::CompileError)
        checkCommand(worker, error);
      checkMachine(worker, request.target, onDevice);
      // A kernel that is wrong only now and then must get no second chance.
      if (error.status == Status::WrongResult || ++failures == kFailures)
        throw;
    }
  }
}

template <typename Step>
Step::Result Evaluator::askCompiler(const Kernel &kernel, const Point &point,
                                    const Step &step) {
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
  WorkerRequest request = requestFor(kernel, point, step, timeout);
  // `Prepare` only fills the cache, so its failure is left for the step that
  // needs the driver's build to look into.
  return std::is_same_v<Step, step::Prepare> ? worker.ask(request)
                                             : ask(worker, request);
}

template <typename Step>
Step::Result Evaluator::askDevice(const Kernel &kernel, const Point &point,
                                  const Step &step, size_t runs) {
  return ask(deviceWorker,
             requestFor(kernel, point, step, secondsFor(kernel, runs)));
}

Compiled Evaluator::compile(const Kernel &kernel, const Point &point) {
  Compiled compiled = emit(kernel, point, "", "");
  if (loadsNativeCode() && kernel.target.compiler.can.isReproducible)
    unlessItFails([&] { askCompiler(kernel, point, step::Prepare()); });
  return compiled;
}

Compiled Evaluator::emit(const Kernel &kernel, const Point &point,
                         const std::string &format, const std::string &path) {
  return askCompiler(kernel, point,
                     step::Compile{format, path, device.estimates()});
}

Code Evaluator::pack(const Kernel &kernel, const Point &point) {
  Code code = askCompiler(kernel, point, step::Pack()).value();
  Config least;
  for (const auto &[name, range] : kernel.problem.ranges)
    least[name] = range.low;
  if (least.empty())
    return code;
  auto low = bindKernel(pinned(kernel.problem, least), kernel.target);
  if (Code other = askCompiler(*low, point, step::Pack()).value();
      other.spirv != code.spirv || other.interface != code.interface)
    throw InputError(
        cat(describe(kernel.problem),
            ": its code, shapes or launches change with the size, so one "
            "kernel cannot serve the range; take the size as a scalar "
            "argument, and give the shapes and the grid as expressions of it"));
  return code;
}

std::optional<Code> Evaluator::codeOf(const Kernel &kernel, const Point &point,
                                      const std::string &binaryHash) {
  step::Pack pack{.asLoaded = device.idFor(kernel.target).speaksForTarget(),
                  .hash = binaryHash};
  return pack.asLoaded ? askDevice(kernel, point, pack, 0)
                       : askCompiler(kernel, point, pack);
}

/// Allows for a slow CPU, so that a large problem is not taken for a hung one.
double Evaluator::secondsFor(const Kernel &kernel, size_t runs) const {
  constexpr double kSlowOpsPerSecond = 5e8, kSlowBytesPerSecond = 5e7;
  double bytes = 0;
  for (const Tensor &tensor : kernel.tensors())
    bytes += double(tensor.bytes());
  double perRun = kernel.operations() / kSlowOpsPerSecond;
  if (device.hasOwnProcessor())
    perRun /= 10;
  return timeout + bytes / kSlowBytesPerSecond + perRun * double(runs);
}

Verified Evaluator::verify(const Kernel &kernel, const Point &point,
                           const TensorFiles &inputs,
                           const TensorFiles &outputs) {
  if (needsReference)
    kernel.checkVerifiable();
  std::optional<DeviceLock> lock;
  if (device.hasOwnProcessor())
    lock.emplace(device);
  return askDevice(kernel, point, step::Verify{inputs, outputs}, 2);
}

Json Evaluator::count(const Kernel &kernel, const Point &point) {
  return askDevice(kernel, point, step::Count(), 1);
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
    throw MachineError(fmt::format(
        "measured {:.1f} us, but {} needs {:.1f} us at its peak; the timer or "
        "the cache flush is at fault, or the card is faster than its target "
        "file says",
        timeUs, kernel.target.name, leastUs));
}

std::vector<double> Evaluator::time(const Kernel &kernel, const Point &point,
                                    CacheMode cache, size_t count,
                                    bool hasUsersInputs) {
  std::unique_lock noCompiles(quiet, std::defer_lock);
  if (!device.hasOwnProcessor())
    noCompiles.lock();
  DeviceLock lock(device);
  std::vector<double> samples =
      askDevice(kernel, point, step::Time{cache, count}, count + 1);
  // A user's own offsets, lengths or indices may leave a kernel less to do.
  if (device.idFor(kernel.target).isTarget() && !hasUsersInputs)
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
    noteVerified(trial, verify(kernel, point, inputs, outputs));
    if (device.estimates()) {
      trial.timeUs = kernel.estimate(point, trial.binary).timeUs;
      return;
    }
    if (samples == 0)
      return;
    trial.samplesUs =
        time(kernel, point, cache, samples.value_or(1), !inputs.empty());
    auto more =
        size_t(std::min(kMostSamples - 1, kSamplingUs / trial.samplesUs[0]));
    if (!samples && more > 0)
      std::ranges::copy(time(kernel, point, cache, more, !inputs.empty()),
                        std::back_inserter(trial.samplesUs));
    trial.timeUs = median(trial.samplesUs);
  });
  if (trial.status == Status::Timeout)
    trial.timeoutSeconds = timeout;
  trial.recorded = timestamp();
  return trial;
}

std::optional<Trial> Evaluator::renew(const Kernel &kernel, const Point &point,
                                      const Trial &stored, Trial &today) {
  if (device.estimates() && today.status == Status::Ok)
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
