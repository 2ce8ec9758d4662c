#include "codegen/compiler/Launches.h"
#include "codegen/compiler/Toolchain.h"
#include "codegen/compiler/llvm/Spirv.h"
#include "codegen/system/Files.h"
#include "measure/Npy.h"
#include "measure/Verifier.h"
#include "measure/cpu/CpuDevice.h"
#include "measure/model/Counter.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/worker/Bundled.h"
#include "tuner/worker/Protocol.h"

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

/// The tuner holds the deadline.
constexpr double kNoTimeout = INFINITY;

/// Answers one request after another, and keeps what the next may need.
class Server {
public:
  Json handle(WorkerRequest next);

private:
  Compiled run(const step::Compile &compile);
  Json run(const step::Prepare &);
  std::optional<Code> run(const step::Pack &pack);
  Verified run(const step::Verify &verify);
  Json run(const step::Count &);
  std::vector<double> run(const step::Time &time);
  Json run(const step::Check &check);

  /// Compiles the request's config, and binds `kernel` to its problem.
  Candidate candidate(bool withBitcode = false);
  std::string driversBuild(const Candidate &candidate);
  Device &open();
  Program &load();
  Verifier &verifierOfProblem();
  std::unique_ptr<Program> loadOnCpu();
  std::string verifyOn(const Device &judge, Program &program);

  WorkerRequest request;
  std::optional<BundleFile> bundle;
  Cache cache = Cache::fromEnvironment();
  std::optional<Toolchain> toolchain;
  Counter counter;
  std::unique_ptr<Kernel> kernel;
  std::unique_ptr<Device> device, cpu = openCpuDevice();
  /// Of the candidate that was loaded last.
  bool isCustom = false;
  /// Holds the inputs and the reference of the current problem.
  std::optional<Verifier> verifier;
  /// The last few programs stay loaded, since finalists are timed in turn.
  struct Loaded {
    std::string hash, native;
    std::unique_ptr<Program> program;
  };
  std::deque<Loaded> programs;
};

} // namespace

Candidate Server::candidate(bool withBitcode) {
  if (!kernel || kernel->problem != request.problem ||
      kernel->target != request.target) {
    programs.clear();
    verifier.reset();
    kernel = bindKernel(request.problem, request.target);
  }
  if (!toolchain)
    toolchain.emplace(request.ocloc, cache, kNoTimeout);
  Point point = kernel->toPoint(request.config);
  if (request.bundle.empty())
    return toolchain->compile(*kernel, point, withBitcode);
  if (!bundle)
    bundle.emplace(request.bundle);
  Candidate bundled = bundle->candidateFor(*kernel);
  if (!withBitcode)
    return bundled;
  // A bundle holds no LLVM IR.
  auto asTuned =
      bindKernel(bundle->withTunedPool(kernel->problem), kernel->target);
  Candidate today = toolchain->compile(*asTuned, point);
  if (today.spirv != bundled.spirv)
    throw InputError(
        cat("the cpu device compiles the recorded config again, and its "
            "SPIR-V is not that of ",
            request.bundle,
            "; use the xetune and the compiler that made the bundle, "
            "or --device opencl"));
  bundled.bitcode = std::move(today.bitcode);
  bundled.isCustom = today.isCustom;
  return bundled;
}

Device &Server::open() {
  if (!device)
    device = openDevice(request.device);
  // A little less, so that a hung device is named before the tuner gives up.
  device->setTimeout(0.9 * request.seconds);
  // When a GPU drops out, those after it take its number.
  if (device->info.unit != request.unit)
    throw MachineError(cat(device->info.selector,
                           " is not the GPU that it was when the run began"));
  return *device;
}

std::string Server::driversBuild(const Candidate &candidate) {
  if (candidate.spirv.empty())
    return candidate.native;
  return cache
      .getOrMake(
          {"native", request.driver, candidate.spirv, candidate.buildFlags},
          [&]() -> Strings {
            if (candidate.binary && request.oclocIsDrivers)
              return {candidate.native};
            return {open().load(candidate)->nativeCode()};
          })
      .front();
}

Program &Server::load() {
  Candidate loaded = candidate(open().info.runsBitcode);
  isCustom = loaded.isCustom;
  for (auto &[hash, native, program] : programs)
    if (hash == loaded.hash)
      return *program;
  checkFits(loaded.signature.buffers(), device->info);

  constexpr size_t kKept = 12;
  if (programs.size() == kKept)
    programs.pop_front();
  if (bundle) {
    loaded.loadsBinary = std::ranges::count(request.target.pciIds,
                                            device->info.details.pciId) > 0;
  } else if (!request.driver.empty()) {
    loaded.native = driversBuild(loaded);
    loaded.loadsBinary = true;
  }
  programs.push_back({loaded.hash, loaded.native, device->load(loaded)});
  return *programs.back().program;
}

Verifier &Server::verifierOfProblem() {
  return verifier ? *verifier : verifier.emplace(*kernel, request.seed);
}

Compiled Server::run(const step::Compile &compile) {
  const auto &[format, path, isForEstimate] = compile;
  Candidate compiled = candidate(format == "llvm");
  if (format == "xegpu" && compiled.xegpu.empty())
    throw InputError("the compiler gives SPIR-V, and no XeGPU");
  if (format == "spirv" && compiled.spirv.empty())
    throw InputError("the compiler gives a zebin, and no SPIR-V");
  if (format == "xegpu")
    writeFile(path, compiled.xegpu);
  else if (format == "llvm")
    writeFile(path, llvmAssembly(compiled.bitcode));
  else if (format == "spirv")
    writeFile(path, compiled.spirv);
  else if (format == "zebin")
    writeFile(path, compiled.native);
  else if (format == "asm")
    writeFile(path, toolchain->ocloc->disassemble(compiled.native, kNoTimeout));
  CountRequest counted{*kernel, compiled, toolchain->ocloc,
                       request.target.compiler.can.writesKernels,
                       isForEstimate && !bundle};
  if (counted.isForEstimate)
    counted.isRewritten = toolchain->isRewritten(
        *kernel, kernel->toPoint(request.config), compiled);
  Cache none("", 0);
  return {.hash = compiled.hash,
          .binary = counter.describe(counted, bundle ? none : cache),
          .launches = launchesToJson(compiled.signature, compiled.buildFlags),
          .level = compiled.level};
}

Json Server::run(const step::Prepare &) {
  driversBuild(candidate());
  return {};
}

std::optional<Code> Server::run(const step::Pack &pack) {
  Candidate packed = candidate();
  if (!pack.hash.empty() && pack.hash != packed.hash)
    return std::nullopt;
  if (pack.asLoaded) {
    Program &program = load();
    packed.native =
        device->info.hasDriver()
            ? program.nativeCode()
            : std::ranges::find(programs, packed.hash, &Loaded::hash)->native;
  }
  Json interface =
      runtime::launchesToManifest(packed, !kernel->problem.ranges.empty());
  interface["tensors"] = runtime::tensorsToManifest(packed.signature.tensors);
  return makeCode(dump(interface), packed.spirv, packed.native);
}

/// Null for a bundle's kernel, and for one whose LLVM IR cpu cannot run.
std::unique_ptr<Program> Server::loadOnCpu() try {
  return bundle ? nullptr : cpu->load(candidate(/*withBitcode=*/true));
} catch (const NoBitcode &) {
  return nullptr;
} catch (const CandidateError &) {
  return nullptr;
}

/// A kernel that is wrong as machine code gets a second opinion, which tells
/// whose fault that is.
std::string Server::verifyOn(const Device &judge, Program &program) {
  Point point = kernel->toPoint(request.config);
  try {
    return verifier->verify(judge, program, point);
  } catch (const CandidateError &error) {
    std::unique_ptr<Program> onCpu =
        judge.info.needsOcloc ? loadOnCpu() : nullptr;
    if (!onCpu)
      throw;
    verifier->verify(*cpu, *onCpu, point);
    throw CandidateError(
        error.status,
        cat(error.what(),
            "; it passes on cpu, so the fault lies after LLVM IR, "
            "in the SPIR-V back end or in Intel's compiler"));
  }
}

Verified Server::run(const step::Verify &verify) {
  Program &program = load();
  Verifier &own = verifierOfProblem();
  // A slow reference must time out before the tuner's deadline does, since
  // that one is blamed on the candidate.
  own.setTimeout(0.7 * request.seconds);
  for (const auto &[name, path] : verify.inputs) {
    Buffer &given = own.supply(name);
    readNpy(path, given);
    // A user's own indices may send any workgroup to the rows of a sample.
    if (given.tensor().type == ElementType::I32)
      own.runWhole();
  }
  if (!verify.outputs.empty())
    own.runWhole();
  const Device &judge = program.delegate ? *program.delegate : *device;
  std::string how = verifyOn(judge, program);
  for (const Buffer &buffer : own.buffers())
    if (auto file = verify.outputs.find(buffer.tensor().name);
        file != verify.outputs.end())
      writeNpy(file->second, buffer);
  // A GPU cannot see a race, and machine code has no lanes that could race, so
  // a user's kernel also runs once on cpu.
  if (!judge.info.runsBitcode && !bundle && isCustom) {
    if (std::unique_ptr<Program> onCpu = loadOnCpu())
      onCpu->run(own.buffers());
    else if (judge.info.hasDriver() && !how.empty())
      how += ", but not for races";
  }
  return {.how = how, .spillBytes = program.spillBytes()};
}

Json Server::run(const step::Count &) {
  Program &program = load();
  Counts counts = program.count(verifierOfProblem().buffers()).value();
  return {{"instructions", counts.instructions},
          {"dpas", counts.dpas},
          {"load_bytes", counts.loadBytes},
          {"store_bytes", counts.storeBytes},
          {"slm_bytes", counts.l1Bytes}};
}

std::vector<double> Server::run(const step::Time &time) {
  Program &program = load();
  Buffers &buffers = verifierOfProblem().timingBuffers();
  // No input may be drawn while the clock runs.
  if (device->runsSamples() &&
      !std::ranges::all_of(buffers, &Buffer::isComplete))
    program.time(buffers, time.cache, 1);
  return program.time(buffers, time.cache, time.count);
}

void checkTemporarySpace(size_t bytes) {
  writeFile(TemporaryFolder() / "room", std::string(bytes, ' '));
}

/// This leaves the current problem alone, since its reference is costly.
Json Server::run(const step::Check &check) {
  // More than a compiler's files take.
  constexpr size_t kRoom = 8 << 20;
  checkTemporarySpace(kRoom);
  auto known = bindKernel(request.problem, request.target);
  Point point = known->toPoint(request.config);
  Toolchain uncached(request.ocloc, Cache("", 0), kNoTimeout);
  Candidate compiled = uncached.compile(*known, point, check.runs);
  uncached.compilerFor(check.compiler).check(known->target);
  if (check.runs) {
    Device &opened = open();
    Verifier(*known, request.seed)
        .verify(opened, *opened.load(compiled), point);
  }
  return {};
}

Json Server::handle(WorkerRequest next) {
  request = std::move(next);
  return std::visit([&](const auto &step) { return Json(run(step)); },
                    request.step);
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
    Reply reply;
    try {
      reply.result = server.handle(Json::parse(line));
    } catch (const std::exception &) {
      reply.failure = Failure::current();
    }
    replies << dump(reply) + "\n";
  }
  leaveNothing();
}

} // namespace xetune
