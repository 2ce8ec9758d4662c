// The devices that run a candidate.
#pragma once

#include "codegen/Candidate.h"
#include "measure/Buffer.h"
#include "runtime/Gpu.h"
#include "space/DeviceId.h"
#include "space/Error.h"

#include <set>

namespace xetune {

/// The `driver` of a device that is part of xetune.
constexpr const char *kBuiltInDriver = "built in";

/// What a device is and what it can do. Shared code asks the second, and never
/// the first.
struct DeviceInfo {
  /// What `--device` calls it.
  std::string selector;
  /// Its kind is `Gpu` for every Intel GPU; see `idFor`.
  DeviceId id;
  std::string driver;
  /// For `xetune devices`.
  std::string description;
  /// Whether it needs the compiler's LLVM IR.
  bool runsBitcode = false;
  /// Whether it runs the machine code of ocloc, where there is any.
  bool needsOcloc = false;
  /// Whether its programs can `count`.
  bool counts = false;
  /// Whether our own code stands in for Intel's block I/O and dpas built-ins.
  bool emulated = false;
  int64_t memoryBytes = 0, maxBufferBytes = 0;
  /// Tells a GPU or stack from the others of its model, however a process
  /// numbers them. Empty for a device that is no Intel GPU.
  std::string unit;
  /// The driver's answers.
  runtime::GpuInfo details;
  /// Why xetune cannot use this Intel GPU, if it cannot.
  std::optional<std::string> refusal;

  /// Whether its times are the cost model's. It then only verifies.
  bool estimates() const { return id.isEstimate(); }
  /// A device without one runs kernels on the host's cores.
  bool hasOwnProcessor() const { return !unit.empty(); }
  bool hasDriver() const { return driver != kBuiltInDriver; }
  bool isUsableGpu() const { return hasOwnProcessor() && !refusal; }
  /// Whether the host may do other work without spoiling a time.
  bool allowsWorkBeside() const { return estimates() || hasOwnProcessor(); }

  /// The device as it judges code for `target`: a GPU's times count for its own
  /// target alone.
  DeviceId idFor(const Target &target) const;
};

/// The device runs LLVM IR, and the compiler has given none that it can read.
struct NoBitcode : InputError {
  explicit NoBitcode(const std::string &why)
      : InputError("the cpu device cannot run this compiler's kernels, since " +
                   why + "; verify them with --device opencl or --device sim") {
  }
};

/// For each launch, the workgroups to run.
using WorkgroupSample = std::vector<std::set<Dim3>>;

class Device;

/// A candidate, loaded on a device that must outlive it. A fault of the kernel
/// is a `CandidateError`.
class Program {
public:
  virtual ~Program() = default;

  /// Runs the launches once, on poisoned scratch buffers. `sample` is only for
  /// a device that `runsSamples`.
  virtual void run(Buffers &buffers,
                   const WorkgroupSample *sample = nullptr) = 0;

  /// Warms up, then times `count` runs, in microseconds.
  virtual std::vector<double> time(Buffers &buffers, CacheMode cache,
                                   size_t count) = 0;

  /// Runs the whole grid, and says what its threads did.
  virtual std::optional<Counts> count(Buffers &) { return std::nullopt; }

  /// The spill size that the driver reports, if it does.
  virtual std::optional<int64_t> spillBytes() const { return std::nullopt; }
  /// The machine code that a driver has loaded, if it gives that back.
  virtual std::string nativeCode() const { return {}; }

  /// The device that runs it, if that is not the one that loaded it.
  const Device *delegate = nullptr;
};

class Device {
public:
  explicit Device(DeviceInfo info) : info(std::move(info)) {}
  virtual ~Device() = default;

  const DeviceInfo info;
  /// The seconds for which to wait for the device, each time.
  virtual void setTimeout(double) {}
  virtual bool runsSamples() const { return false; }
  virtual std::unique_ptr<Program> load(const Candidate &candidate) = 0;
};

/// The APIs through which drivers are reached, as `--device` calls them.
const Strings &deviceApis();

/// The devices that are part of xetune, which every machine has.
std::vector<DeviceInfo> builtInDevices();

/// Those, and then the devices of each API, with the usable GPUs first.
std::vector<DeviceInfo> listDevices();

/// The target of this name that was guessed for a GPU of this machine, if any.
std::optional<Target> findGuessedTarget(const std::string &name);

/// A device of xetune's own, with the host's memory.
DeviceInfo describeBuiltIn(const DeviceId &id, const std::string &description);

/// Takes a `DeviceInfo::selector`.
std::unique_ptr<Device> openDevice(const std::string &selector);

/// Refuses, before anything is allocated, tensors that the device cannot hold
/// or that the host cannot verify.
void checkFits(const std::vector<Tensor> &tensors, const DeviceInfo &device);

} // namespace xetune
