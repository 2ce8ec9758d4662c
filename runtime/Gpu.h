// Finds devices, loads binaries on them and launches those, through whichever
// API a driver offers.
#pragma once

#include "space/BlockIo.h"
#include "space/Error.h"
#include "space/Text.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace xetune::runtime {

/// What the driver says of a device, or of one stack of a card that has
/// several.
struct GpuInfo {
  std::string name, driver;
  int64_t memoryBytes = 0, maxAllocationBytes = 0, cacheBytes = 0;

  /// OpenCL also has other devices, for which the fields below stay empty.
  bool isIntelGpu = false;
  /// Both APIs give a GPU the same UUID. It is empty if the driver has none.
  std::string uuid;
  uint32_t pciId = 0;
  /// The die: its architecture, release and revision, as in 20.1.0.
  std::array<uint32_t, 3> ipVersion{};
  int64_t cores = 0, clockMhz = 0, narrowestSubgroup = 0;
  bool hasDpas = false;
};

/// Why xetune's kernels cannot run on an Intel GPU, or nothing if they can.
std::optional<std::string> whyUnsupported(const GpuInfo &info);

/// Intel's compute runtime has a version for each API, as in 25.18.33578.6 and
/// 1.6.33578, which share their third number. Zero for any other version.
uint32_t driverBuild(const std::string &version);

struct Module {
  std::string_view spirv;
  /// This is loaded in place of the SPIR-V, unless the driver refuses it.
  std::string_view native;
  std::string buildFlags;
  /// OpenCL C to link in, for a device that is no Intel GPU.
  std::string library;
};

/// A driver object, which is released with the last copy of its handle. It must
/// not outlive its `Gpu`.
using Handle = std::shared_ptr<void>;

struct Kernel {
  Handle module, handle;
  size_t argumentCount = 0;
  std::optional<int64_t> spillBytes;
};

struct Argument {
  /// A scalar's bits, an address or a `cl_mem`.
  uint64_t value;
  size_t bytes = sizeof(void *);
  /// Under OpenCL, whether it is an address in shared memory, and no `cl_mem`.
  bool isAddress = false;
};

Argument argumentFor(const Handle &memory);

/// A launch, as the driver takes it.
struct Command {
  Kernel kernel;
  /// In workgroups, and in lanes.
  std::array<int64_t, 3> grid, block;
  std::vector<Argument> arguments;
};

/// Launches that are timed as one.
using Sequence = std::vector<Command>;

/// One in-order queue on one device. Every call returns when its work is done.
/// One that adopts an application's context has no queue, and only loads and
/// enqueues.
///
/// A module or a launch that the driver refuses, a lost device and a hang throw
/// `CandidateError`, and all else `MachineError`. After a loss or a hang, the
/// `Gpu` is of no further use.
class Gpu {
public:
  explicit Gpu(GpuInfo info) : info(std::move(info)) {}
  Gpu(const Gpu &) = delete;
  Gpu &operator=(const Gpu &) = delete;
  virtual ~Gpu() = default;

  const GpuInfo info;
  /// The seconds that any one wait may take.
  double timeout = 120;

  std::vector<Kernel> load(const Module &module,
                           const std::vector<std::string> &kernels);
  /// What the driver has made of a kernel's module, as `Module::native`.
  virtual std::string nativeCode(const Kernel &kernel) = 0;
  /// Adds launches to an application's queue or command list, each to start
  /// when the one before has ended. It neither waits nor allocates.
  virtual void enqueue(void *queue, const Sequence &sequence) = 0;
  /// Why a kernel cannot use so many bytes of an application's memory, or null.
  /// Drivers take any pointer, and the kernel then loses the device.
  virtual const char *whyUnusable(const Argument &memory, int64_t bytes) = 0;
  /// Device memory that is aligned for block I/O, and never compressed.
  virtual Handle allocate(size_t bytes) = 0;
  virtual void write(const Handle &memory,
                     std::span<const std::byte> bytes) = 0;
  virtual void read(const Handle &memory, std::span<std::byte> bytes) = 0;

  /// Runs the launches once.
  virtual void run(const Sequence &sequence) = 0;
  /// Gives each sequence's microseconds by the device's clock, from its first
  /// launch's start to its last one's end. The device does not wait for the
  /// host within one. To make sure of that, they may all be run again.
  virtual std::vector<double>
  time(const std::vector<const Sequence *> &sequences) = 0;

protected:
  static constexpr const char
      *kMisaligned = "does not start at a multiple of 64 bytes",
      *kTooSmall = "is too small",
      *kUnreachable = "is not in memory that the GPU can reach; allocate it "
                      "through the GPU's context";

  virtual std::vector<Kernel>
  build(const Module &module, const std::vector<std::string> &kernels) = 0;
  /// Calls `isDone`, which may block for some milliseconds, until it holds.
  void waitUntil(const std::function<bool()> &isDone);
  [[noreturn]] void fail(Status status, const std::string &message);

  /// Releasing an object can block on a lost or hung device, so there it is
  /// left until the process ends.
  template <typename Object, typename Release>
  Handle own(Object *object, Release release) {
    return {object, [this, release](Object *owned) {
              if (!isBroken)
                release(owned);
            }};
  }

private:
  std::atomic<bool> isBroken = false;
};

struct FoundGpu {
  GpuInfo info;
  std::function<std::unique_ptr<Gpu>()> open;
};

struct Api {
  std::string name;
  /// Finds no GPU if the API's library or a driver for it is not installed.
  std::vector<FoundGpu> (*discover)();
};

/// Lists the APIs, with the preferred one first.
const std::vector<Api> &apis();

} // namespace xetune::runtime
