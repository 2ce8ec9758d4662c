// What the tuner and its workers say to each other: a `WorkerRequest` and a
// `Reply`, each as one line of JSON.
#pragma once

#include "codegen/compiler/intel/Ocloc.h"
#include "tuner/formats/CodeJson.h"

namespace xetune {

/// Tensor name to the path of a .npy file.
using TensorFiles = std::map<std::string, std::string>;

struct Compiled {
  std::string hash;
  std::optional<BinaryInfo> binary;
  /// See `launchesToJson`.
  Json launches;
  KernelLevel level = KernelLevel::Workgroup;
};

struct Verified {
  /// Where and how fully.
  std::string how;
  /// As the driver reports it.
  std::optional<int64_t> spillBytes;
};

/// What a worker can do with a candidate. Each step names its `Result`.
namespace step {

/// Unless `format` is empty, it also writes that form of the code to `path`.
struct Compile {
  std::string format, path;
  /// See `CountRequest`. It may cost a second compile.
  bool isForEstimate = false;
  using Result = Compiled;
};

/// Has the driver's build ready in the cache, for the GPU's own worker.
struct Prepare {
  using Result = Json;
};

/// With `asLoaded`, the machine code is that which the device has loaded.
/// With a `hash`, it gives nothing if the candidate now has another.
struct Pack {
  bool asLoaded = false;
  std::string hash;
  using Result = std::optional<Code>;
};

struct Verify {
  TensorFiles inputs, outputs;
  using Result = Verified;
};

/// What the threads of the whole grid do, on the random inputs.
struct Count {
  using Result = Json;
};

struct Time {
  CacheMode cache = CacheMode::Cold;
  size_t count = 0;
  using Result = std::vector<double>;
};

/// Tries the machine: it compiles the candidate past the cache, checks
/// `compiler`, and with `runs` verifies the candidate too.
struct Check {
  bool runs = false;
  CompilerSpec compiler;
  using Result = Json;
};

} // namespace step

struct WorkerRequest {
  std::variant<step::Compile, step::Prepare, step::Pack, step::Verify,
               step::Count, step::Time, step::Check>
      step;
  Problem problem;
  Target target;
  Config config;
  /// If not empty, the bundle whose code takes the compiler's place.
  std::string bundle;
  std::optional<Ocloc> ocloc;
  /// The `selector` and the `unit` of a `DeviceInfo`.
  std::string device, unit;
  /// Not empty if the device loads machine code: it names the GPU and the
  /// driver. Where that driver is of ocloc's release, ocloc's code serves.
  std::string driver;
  bool oclocIsDrivers = false;
  uint64_t seed = 0;
  /// How long the tuner waits for the reply.
  double seconds = 0;
};

/// An exception, on its way from a worker to the tuner.
struct Failure {
  enum Kind { Candidate, Input, Machine, Killed };
  Kind kind = Machine;
  std::string message;
  /// For `Candidate`.
  Status status = Status::Crash;

  /// Of the exception that is being handled. One that xetune does not expect is
  /// a fault of its own, and so never a candidate's.
  static Failure current();
  [[noreturn]] void rethrow() const;
};

struct Reply {
  Json result;
  std::optional<Failure> failure;
};

void to_json(Json &out, const Compiled &value);
void from_json(const Json &in, Compiled &value);
void to_json(Json &out, const Verified &value);
void from_json(const Json &in, Verified &value);
void to_json(Json &out, const WorkerRequest &value);
void from_json(const Json &in, WorkerRequest &value);
void to_json(Json &out, const Reply &value);
void from_json(const Json &in, Reply &value);

/// The variable that names a worker's own temporary folder.
constexpr const char *kOwnFolderVariable = "XETUNE_WORKER_FOLDER";

/// Throws a `MachineError` unless a temporary file of this size can be written.
/// Writing it also finds the end of a quota.
void checkTemporarySpace(size_t bytes);

/// A worker's main loop, over the socket that is its standard input.
void serve();

} // namespace xetune
