// Compiles, verifies and times candidates in worker processes, since LLVM ends
// the process on some candidates and a kernel can hang its device.
#pragma once

#include "space/Kernel.h"
#include "tuner/worker/DeviceChoice.h"
#include "tuner/worker/Interrupt.h"
#include "tuner/worker/Worker.h"

#include <mutex>
#include <shared_mutex>

namespace xetune {

struct EvaluatorOptions {
  /// See `Worker`.
  std::string program;
  uint64_t seed = 0;
  /// The seconds allowed for one step of a small candidate.
  double timeout;
  /// Whether to try a known-good kernel after a failure.
  bool checksMachine = true;
  /// If not, a kernel without a reference runs, and has no `verification`.
  bool needsReference = true;
  /// If not empty, the bundle whose code and launches take the compiler's
  /// place.
  std::string bundle;
};

/// A failure is a `CandidateError` only if a known-good kernel passes right
/// after it, and unless it is a wrong result, only if it then happens again.
/// Otherwise it is a `MachineError`, of which `Killed` is one. Ctrl-C is
/// `Interrupted`.
class Evaluator {
public:
  Evaluator(DeviceInfo device, const EvaluatorOptions &options);

  const DeviceInfo device;
  const std::optional<Ocloc> ocloc;
  const double timeout;
  /// Is told of each request, from any thread. What it returns is held until
  /// the answer has come.
  std::function<std::shared_ptr<void>(const WorkerRequest &)> onRequest;

  /// With the built-in compiler, a trial under the same versions is reused
  /// without a look at its binary.
  Tools tools(const CompilerSpec &compiler) const;
  Series series(const Kernel &kernel, CacheMode cache) const;

  /// Any number of threads may compile at once; each gets a worker.
  Compiled compile(const Kernel &kernel, const Point &point);
  /// Compiles, and writes `format` (xegpu, llvm, spirv, zebin or asm) to
  /// `path`.
  Compiled emit(const Kernel &kernel, const Point &point,
                const std::string &format, const std::string &path);

  /// Compiles for a bundle. Throws `InputError` if the code or the launches of
  /// a range are not the same at both of its ends.
  Code pack(const Kernel &kernel, const Point &point);

  // One thread at a time may use the device.
  /// The code that `verify` and `time` run, unless the config now compiles to
  /// another binary, as a user's compiler may make it do.
  std::optional<Code> codeOf(const Kernel &kernel, const Point &point,
                             const std::string &binaryHash);
  /// See `DeviceInfo::counts`.
  Json count(const Kernel &kernel, const Point &point);
  Verified verify(const Kernel &kernel, const Point &point,
                  const TensorFiles &inputs = {},
                  const TensorFiles &outputs = {});
  /// Not for a device that estimates, whose time is `Kernel::estimate`.
  std::vector<double> time(const Kernel &kernel, const Point &point,
                           CacheMode cache, size_t count,
                           bool hasUsersInputs = false);

  /// A trial that has its key and its tools, and no result yet.
  Trial startTrial(const Kernel &kernel, const Point &point,
                   CacheMode cache) const;

  /// Compiles, verifies and times one config, or estimates it on the model. A
  /// failure is the trial's status. Without `samples`, it takes up to 15, and
  /// fewer when each is slow.
  Trial evaluate(const Kernel &kernel, const Point &point, CacheMode cache,
                 std::optional<size_t> samples = {},
                 const TensorFiles &inputs = {},
                 const TensorFiles &outputs = {});

  /// The record that carries `stored` over to today's tools, if its result
  /// still holds for `today`, which has been compiled. It may verify the
  /// kernel, and never times it.
  std::optional<Trial> renew(const Kernel &kernel, const Point &point,
                             const Trial &stored, Trial &today);

private:
  bool loadsNativeCode() const;
  WorkerRequest requestFor(const Kernel &kernel, const Point &point,
                           decltype(WorkerRequest::step) step,
                           double seconds) const;
  /// Asks again after a failure, to tell whose fault that is.
  Json ask(Worker &worker, const WorkerRequest &request) const;
  template <typename Step>
  Step::Result askCompiler(const Kernel &kernel, const Point &point,
                           const Step &step);
  template <typename Step>
  Step::Result askDevice(const Kernel &kernel, const Point &point,
                         const Step &step, size_t runs);
  void checkMachine(Worker &worker, const Target &target,
                    bool withDevice) const;
  void checkCommand(Worker &worker, const CandidateError &error) const;
  double secondsFor(const Kernel &kernel, size_t runs) const;

  InterruptScope interrupts;
  std::string program, bundle;
  uint64_t seed;
  bool checksMachine, needsReference;
  Worker deviceWorker;
  mutable std::mutex idleMutex;
  /// The last request that a user's command has answered with a kernel.
  mutable std::optional<WorkerRequest> lastAnswered;
  std::vector<Worker> idle;
  /// Held alone while the CPU is being timed, and shared by compiles.
  std::shared_mutex quiet;
};

/// Runs one step of a trial, and records a `CandidateError` as its failure.
void attempt(Trial &trial, const std::function<void()> &step);

/// For work that only fills the cache. Whoever needs its result meets the same
/// failure, and finds out whose fault that is.
void unlessItFails(const std::function<void()> &headStart);

void noteCompiled(Trial &trial, const Compiled &compiled);
void noteVerified(Trial &trial, const Verified &verified);

} // namespace xetune
