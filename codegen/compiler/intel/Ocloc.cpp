#include "codegen/compiler/intel/Ocloc.h"

#include "codegen/compiler/intel/Zebin.h"
#include "codegen/system/ChildProcess.h"
#include "codegen/system/Files.h"
#include "space/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/VersionTuple.h"

#include <cstring>
#include <filesystem>
#include <set>
#include <sys/socket.h>

using namespace llvm;

namespace xetune {

/// Earlier releases lack the block I/O built-ins that the kernels call.
constexpr VersionTuple kOldestVersion(25, 18);

// ocloc exits with the low byte of an `ocloc_error_t`, from its ocloc_api.h.
constexpr int kOutOfHostMemory = uint8_t(-6), kInvalidDevice = uint8_t(-33);

class ResidentOcloc {
public:
  explicit ResidentOcloc(const Strings &command)
      : child(ChildProcess::spawnServer("ocloc", command, folder / "log", {})) {
  }

  ProgramResult run(const Strings &arguments, double timeout) {
    std::filesystem::resize_file(folder / "log", 0);
    std::string request;
    for (const std::string &word : arguments)
      request += (word.empty() ? " " : word) + '\0';
    // If this fails, the child has ended, and so has its output.
    send(child.output, request.c_str(), request.size() + 1, MSG_NOSIGNAL);
    std::string reply = child.read(
        timeout, [](const std::string &text) { return text.ends_with('\n'); });
    std::string log = readFile(folder / "log");
    if (reply.empty())
      throw CandidateError(
          Status::Crash,
          cat("ocloc exited with ", child.exitStatus(log), ": ", log));
    return {.exitStatus = std::stoi(reply), .output = log};
  }

private:
  TemporaryFolder folder;
  ChildProcess child;
};

/// Throws if the exit status says that ocloc had no chance to judge its input.
static ProgramResult run(const Ocloc &ocloc, Strings arguments,
                         double timeout) {
  ProgramResult result;
  if (ocloc.server.empty()) {
    arguments.insert(arguments.begin(), ocloc.path);
    result = runProgram("ocloc", {.command = arguments}, timeout);
  } else {
    // A failure may have harmed the process, so only a success keeps it.
    auto resident = ocloc.resident
                        ? std::move(ocloc.resident)
                        : std::make_shared<ResidentOcloc>(ocloc.server);
    result = resident->run(arguments, timeout);
    if (result.exitStatus == 0)
      ocloc.resident = resident;
  }
  result.output = StringRef(result.output).trim().str();
  if (result.exitStatus == kOutOfHostMemory)
    throw Killed(cat(ocloc.path, " exited with ", result.exitStatus, ": ",
                     result.output));
  return result;
}

/// Nothing if there is no such program, or it is not a recent ocloc.
static std::optional<Ocloc> probe(const std::string &path) try {
  constexpr double kTimeout = 60;
  if (!sys::fs::can_execute(path))
    return std::nullopt;
  ProgramResult outcome = run({.path = path}, {"--version"}, kTimeout);
  VersionTuple version;
  if (outcome.exitStatus != 0 || version.tryParse(outcome.output) ||
      version < kOldestVersion)
    return std::nullopt;
  return Ocloc{.path = path, .version = outcome.output};
} catch (const std::runtime_error &error) {
  throw MachineError(cat("cannot ask ", path, " for its version: ",
                         error.what(), "; mend it, or set XETUNE_OCLOC=none"));
}

std::optional<Ocloc> Ocloc::find(const std::string &program) {
  if (auto chosen = sys::Process::GetEnv("XETUNE_OCLOC")) {
    if (*chosen == "none")
      return std::nullopt;
    if (auto found = probe(*chosen))
      return found;
    throw InputError("XETUNE_OCLOC is '" + *chosen + "', which is no ocloc " +
                     kOldestVersion.getAsString() +
                     " or later; give its full path, or 'none'");
  }
  if (auto onPath = sys::findProgramByName("ocloc"))
    if (auto found = probe(*onPath))
      return found;
  std::filesystem::path bin =
      std::filesystem::weakly_canonical(program).parent_path();
  // A package brings its own.
  std::string root = bin.parent_path() / "libexec/xetune/ocloc";
  if (!sys::fs::exists(root))
    root = userFolder("XDG_DATA_HOME", ".local/share") + "/ocloc";
  std::optional<Ocloc> unpacked = probe(root + "/ocloc");
  std::string lib = root + "/usr/lib/x86_64-linux-gnu";
  std::string server = bin / "xetune-ocloc";
  if (unpacked && sys::fs::can_execute(server) &&
      sys::fs::exists(lib + "/libocloc.so"))
    unpacked->server = {lib + "/ld-linux-x86-64.so.2", "--library-path", lib,
                        server};
  return unpacked;
}

/// Compiles `input` in the file `name`, and returns the file out.`extension`.
static std::string build(const Ocloc &ocloc, const std::string &name,
                         const std::string &input, const std::string &device,
                         const Strings &flags, const std::string &extension,
                         double timeout) {
  TemporaryFolder folder;
  writeFile(folder / name, input);
  Strings arguments = {
      "compile",  "-file",       folder / name, "-device", device,
      "-out_dir", folder.path(), "-output",     "out",     "-output_no_suffix"};
  llvm::append_range(arguments, flags);
  ProgramResult outcome = run(ocloc, arguments, timeout);
  if (outcome.exitStatus == kInvalidDevice)
    throw InputError(cat("ocloc ", ocloc.version,
                         " does not know the target's "
                         "ocloc_device, '",
                         device, "'"));
  // It ends with its command line, whose folder is new each time.
  if (outcome.exitStatus != 0)
    throw CandidateError(
        Status::CompileError,
        "ocloc: " +
            StringRef(outcome.output).split("Command was:").first.trim().str());
  return readFile(folder / ("out." + extension));
}

std::string Ocloc::compile(const std::string &spirv, const std::string &device,
                           const std::string &buildFlags,
                           double timeout) const {
  std::string zebin =
      build(*this, "in.spv", spirv, device,
            {"-spirv_input", "-options", buildFlags}, "bin", timeout);
  inspectZebin(zebin);
  return zebin;
}

std::string Ocloc::translate(const std::string &source,
                             const std::string &device, double timeout) const {
  return build(*this, "in.cl", source, device,
               {"-spv_only", "-options", "-cl-std=CL3.0 -w"}, "spv", timeout);
}

void Ocloc::checkDevice(const std::string &zebin, const std::string &device,
                        double timeout) const {
  // It lists versions such as 20.1.0, one to a line.
  if (std::optional<std::string> gpu = gpuOfZebin(zebin);
      gpu && !StringRef(run(*this, {"ids", device}, timeout).output)
                  .contains(cat("\n", *gpu, ".")))
    throw InputError(cat("the zebin is for a GPU of version ", *gpu,
                         ", and not for the target's ", device));
}

std::string Ocloc::disassemble(const std::string &zebin, double timeout) const {
  TemporaryFolder folder;
  writeFile(folder / "in.bin", zebin);
  ProgramResult outcome =
      run(*this, {"disasm", "-file", folder / "in.bin", "-dump", folder.path()},
          timeout);
  if (outcome.exitStatus != 0)
    throw MachineError("ocloc cannot disassemble: " + outcome.output);

  std::set<std::filesystem::path> kernels;
  for (const auto &entry : std::filesystem::directory_iterator(folder.path()))
    if (entry.path().extension() == ".asm")
      kernels.insert(entry.path());
  std::string assembly;
  for (const auto &file : kernels)
    assembly += "// " + file.stem().string() + "\n" + readFile(file);
  return assembly;
}

} // namespace xetune
