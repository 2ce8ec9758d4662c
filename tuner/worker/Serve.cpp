#include "codegen/compiler/Launches.h"
#include "codegen/compiler/Toolchain.h"
#include "codegen/compiler/llvm/Spirv.h"
#include "codegen/system/ChildProcess.h"
#include "codegen/system/Files.h"
#include "measure/Npy.h"
#include "measure/Verifier.h"
#include "measure/cpu/CpuDevice.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/worker/Protocol.h"

#include "tuner/worker/Bundled.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <tbb/global_control.h>

#include <cmath>
#include <csignal>
#include <deque>
#include <iostream>
#include <poll.h>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

namespace xetune {
namespace {

using Files = std::map<std::string, std::string>;

/// The tuner holds the deadline.
constexpr double kNoTimeout = INFINITY;

class Server {
public:
  Json handle(const Json &request);

private:
  Json compile(const Candidate &candidate, const Json &request) const;
  Json verify(Program &program, const Point &point, const Json &request);
  std::string nativeCode(const Candidate &candidate, const Json &request);
  Program &load(Candidate candidate, const Json &request);
  Program &loadOrMove(const Candidate &candidate, const Json &request);
  void open(const Json &request);
  void check(const Json &request);
  Candidate candidateFor(const Point &point, const Json &request);

  std::optional<BundleFile> bundle;
  Cache cache = Cache::fromEnvironment();
  std::optional<Toolchain> toolchain;
  std::unique_ptr<Kernel> kernel;
  std::unique_ptr<Device> device;
  /// Whether `device` has taken the place of the one that was asked for.
  bool hasMoved = false;
  /// Holds the inputs and the reference of the current problem.
  std::optional<Verifier> verifier;
  /// The last few, by hash, since finalists are timed in turn.
  std::deque<std::pair<std::string, std::unique_ptr<Program>>> programs;
};

} // namespace

Json Server::compile(const Candidate &candidate, const Json &request) const {
  std::string format = request.value("emit", "");
  std::string path = request.value("path", "");
  if (format == "xegpu" && candidate.source.xegpu.empty())
    throw InputError("the compiler gives SPIR-V, and no XeGPU");
  if (format == "xegpu")
    writeFile(path, candidate.source.xegpu);
  else if (format == "llvm")
    writeFile(path, llvmAssembly(candidate.lowered));
  else if (format == "spirv")
    writeFile(path, candidate.lowered.spirv);
  else if (format == "zebin")
    writeFile(path, candidate.binary.value().zebin);
  else if (format == "asm")
    writeFile(path, toolchain->ocloc->disassemble(
                        candidate.binary.value().zebin, kNoTimeout));
  Json reply = {{"hash", candidate.hash},
                {"launches", launchesToJson(*kernel, candidate.source)},
                {"binary", candidate.binary && !bundle
                               ? Json(candidate.binary->info)
                               : Json()}};
  if (format != "bundle")
    return reply;
  writeFile(path + ".spv", candidate.lowered.spirv);
  if (candidate.binary)
    writeFile(path + ".bin", candidate.binary->zebin);
  reply["launches"] = launchesToManifest(*kernel, candidate.source);
  return reply;
}

/// `cpu` runs LLVM IR, which a bundle does not hold.
Candidate Server::candidateFor(const Point &point, const Json &request) {
  bool withBitcode = request.at("op") == "compile"
                         ? request.value("emit", "") == "llvm"
                         : request.at("device") == describeCpu().selector;
  std::string path = request.at("bundle");
  if (path.empty())
    return toolchain->compile(*kernel, point, withBitcode);
  if (!bundle)
    bundle.emplace(path);
  Candidate candidate = bundle->candidateFor(*kernel);
  if (!withBitcode)
    return candidate;
  LoweredModule today = toolchain->compile(*kernel, point).lowered;
  if (today.spirv != candidate.lowered.spirv)
    throw InputError(
        cat("the cpu device compiles the recorded config again, and its "
            "SPIR-V is not that of ",
            path,
            "; use the xetune and the compiler that made the bundle, "
            "or --device opencl"));
  candidate.lowered = std::move(today);
  return candidate;
}

/// The model needs a kernel verified, and not timed, so any device will do.
Program &Server::loadOrMove(const Candidate &candidate, const Json &request) {
  try {
    return load(candidate, request);
  } catch (const NoBitcode &) {
    if (!request.value("any_device", false))
      throw;
    for (const DeviceInfo &other : listDevices())
      if (other.id.kind != DeviceId::Cpu && !other.refusal) {
        programs.clear();
        device = openDevice(other.selector);
        hasMoved = true;
        return load(candidate, request);
      }
    throw;
  }
}

/// A compile worker leaves this in the cache, so that the GPU's own process has
/// nothing to compile. It is what the driver would build: ocloc's work if the
/// two are of one release, and else the driver's own.
std::string Server::nativeCode(const Candidate &candidate,
                               const Json &request) {
  return cache
      .getOrMake({"native", request.at("driver"), candidate.hash},
                 [&]() -> Strings {
                   if (candidate.binary && request.at("ocloc_is_drivers"))
                     return {candidate.binary->zebin};
                   open(request);
                   return {device->nativeCode(candidate)};
                 })
      .front();
}

Program &Server::load(Candidate candidate, const Json &request) {
  constexpr size_t kKept = 12;
  for (auto &[hash, program] : programs)
    if (hash == candidate.hash)
      return *program;
  if (programs.size() == kKept)
    programs.pop_front();
  if (request.contains("driver")) {
    candidate.binary = {nativeCode(candidate, request)};
    candidate.loadsBinary = true;
  }

  return *programs.emplace_back(candidate.hash, device->load(candidate)).second;
}

Json Server::verify(Program &program, const Point &point, const Json &request) {
  for (const auto &[name, path] : request.at("inputs").get<Files>())
    readNpy(path, verifier->supply(name));
  auto outputs = request.at("outputs").get<Files>();
  if (!outputs.empty())
    verifier->runWhole();
  std::string how = verifier->verify(*device, program, point);
  for (const Buffer &buffer : verifier->buffers())
    if (auto file = outputs.find(buffer.tensor().name); file != outputs.end())
      writeNpy(file->second, buffer);
  return {{"verification", how}, {"spill_bytes", program.spillBytes()}};
}

void Server::open(const Json &request) {
  if (!device)
    device = openDevice(request.at("device"));
  // A little less, so that a hung device is named before the tuner gives up.
  device->setTimeout(0.9 * request.at("seconds").get<double>());
  // When a GPU drops out, those after it take its number.
  if (!hasMoved && device->info.unit != request.at("unit").get<std::string>())
    throw MachineError(cat(device->info.selector,
                           " is not the GPU that it was when the run began"));
}

void checkTemporarySpace(size_t bytes) {
  writeFile(TemporaryFolder() / "room", std::string(bytes, ' '));
}

/// This leaves the current problem alone, since its reference is costly.
void Server::check(const Json &request) {
  // More than a compiler's files take.
  constexpr size_t kRoom = 8 << 20;
  checkTemporarySpace(kRoom);
  auto known = bindKernel(request.at("problem"), request.at("target"));
  Point point = known->toPoint(request.at("config"));
  Toolchain uncached(request.at("ocloc").get<std::optional<Ocloc>>(),
                     Cache("", 0), kNoTimeout);
  Candidate candidate = uncached.compile(*known, point, request.at("run"));
  auto compiler = request.at("compiler").get<CompilerSpec>();
  uncached.compilerFor(compiler).check(known->target);
  if (!request.at("run"))
    return;
  open(request);
  Verifier(*known, request.at("seed"))
      .verify(*device, *device->load(candidate), point);
}

Json Server::handle(const Json &request) {
  if (request.at("op") == "check") {
    check(request);
    return Json::object();
  }
  auto problem = request.at("problem").get<Problem>();
  auto target = request.at("target").get<Target>();
  if (!kernel || kernel->problem != problem || kernel->target != target) {
    programs.clear();
    verifier.reset();
    kernel = bindKernel(problem, target);
  }
  if (!toolchain)
    toolchain.emplace(request.at("ocloc").get<std::optional<Ocloc>>(), cache,
                      kNoTimeout);
  Point point = kernel->toPoint(request.at("config"));
  Candidate candidate = candidateFor(point, request);
  if (request.at("op") == "compile")
    return compile(candidate, request);
  if (request.at("op") == "prepare") {
    nativeCode(candidate, request);
    return Json::object();
  }

  open(request);
  candidate.loadsBinary =
      bundle && candidate.binary &&
      std::ranges::count(target.pciIds, device->info.details.pciId);
  std::vector<Tensor> tensors = kernel->tensors();
  tensors.insert(tensors.end(), candidate.source.scratch.begin(),
                 candidate.source.scratch.end());
  checkFits(tensors, device->info);
  if (!verifier)
    verifier.emplace(*kernel, request.at("seed"));
  Program &program = loadOrMove(candidate, request);
  if (request.at("op") == "verify")
    return verify(program, point, request);
  return program.time(verifier->timingBuffers(),
                      parseCacheMode(request.at("cache")), request.at("count"));
}

static Json failure(const std::string &kind, const std::exception &error) {
  return {{"kind", kind}, {"error", error.what()}};
}

/// If the tuner is killed, nothing of its worker may outlive it: no hung
/// kernel, no compiler, no file.
static void leaveNothing() {
  const char *folder = std::getenv(kOwnFolderVariable);
  if (!folder)
    return;
  std::ignore = llvm::sys::fs::remove_directories(folder);
  kill(0, SIGKILL);
}

static void endWithTheTuner() {
  std::signal(SIGPIPE, SIG_IGN);
  std::thread([] {
    pollfd tuner{STDIN_FILENO, POLLRDHUP};
    while (poll(&tuner, 1, -1) <= 0) {
    }
    leaveNothing();
  }).detach();
}

void serve() {
  rlimit noCoreFiles{0, 0};
  setrlimit(RLIMIT_CORE, &noCoreFiles);
  endWithTheTuner();
#if LLVM_THREAD_SANITIZER_BUILD
  // It cannot see oneTBB fork and join a device's loops, and would report each.
  tbb::global_control serial(tbb::global_control::max_allowed_parallelism, 1);
#endif
  Server server;
  llvm::raw_fd_ostream replies(STDIN_FILENO, false, true);
  for (std::string line; std::getline(std::cin, line);) {
    Json reply;
    try {
      reply = server.handle(Json::parse(line));
    } catch (const CandidateError &error) {
      reply = failure(toString(error.status), error);
    } catch (const InputError &error) {
      reply = failure("input", error);
    } catch (const Killed &error) {
      reply = failure("killed", error);
    } catch (const MachineError &error) {
      reply = failure("machine", error);
    } catch (const std::system_error &error) {
      reply = failure("machine", error);
    } catch (const std::bad_alloc &) {
      reply = failure("machine", MachineError("out of memory"));
    }
    replies << dump(reply) + "\n";
  }
  leaveNothing();
}

} // namespace xetune
