#include "codegen/compiler/intel/Ocloc.h"

#include "codegen/compiler/intel/Assembly.h"
#include "codegen/system/ChildProcess.h"
#include "codegen/system/Files.h"
#include "space/Text.h"

#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/VersionTuple.h"

#include <yaml-cpp/yaml.h>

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

/// The largest value of each figure in `.ze_info`, over the module's kernels
/// and the functions that they call.
static BinaryInfo readZeInfo(StringRef text) try {
  const YAML::Node zeInfo = YAML::Load(text.str());
  BinaryInfo info;
  for (const char *list : {"kernels", "functions"})
    for (const YAML::Node &code : zeInfo[list])
      for (auto [key, figure] : {std::pair("spill_size", &info.spillBytes),
                                 std::pair("private_size", &info.privateBytes),
                                 std::pair("grf_count", &info.registers)})
        *figure = std::max(*figure, code["execution_env"][key].as<int64_t>(0));
  return info;
} catch (const YAML::Exception &error) {
  throw MachineError(cat("cannot read ocloc's output: ", error.what()));
}

template <typename T>
static T orFail(Expected<T> value) {
  if (!value)
    throw MachineError("cannot read ocloc's output: " +
                       toString(value.takeError()));
  return std::move(*value);
}

static BinaryInfo inspect(const std::string &zebin) {
  auto elf = orFail(
      object::ObjectFile::createELFObjectFile(MemoryBufferRef(zebin, "zebin")));
  for (object::SymbolRef symbol : elf->symbols()) {
    StringRef name = orFail(symbol.getName());
    // The driver fills in the symbols that start with __INTEL.
    if (orFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined &&
        !name.empty() && !name.starts_with("__INTEL"))
      throw CandidateError(Status::CompileError,
                           "ocloc left " + name.str() + " undefined");
  }
  for (object::SectionRef section : elf->sections())
    if (orFail(section.getName()) == ".ze_info")
      return readZeInfo(orFail(section.getContents()));
  throw MachineError("ocloc's output has no .ze_info section");
}

IntelBinary Ocloc::compile(const std::string &spirv, const std::string &device,
                           const std::string &buildFlags,
                           double timeout) const {
  TemporaryFolder folder;
  writeFile(folder / "in.spv", spirv);
  ProgramResult outcome =
      run(*this,
          {"compile", "-spirv_input", "-file", folder / "in.spv", "-device",
           device, "-options", buildFlags, "-out_dir", folder.path(), "-output",
           "out", "-output_no_suffix"},
          timeout);
  if (outcome.exitStatus == kInvalidDevice)
    throw InputError(cat("ocloc ", version,
                         " does not know the target's "
                         "ocloc_device, '",
                         device, "'"));
  if (outcome.exitStatus != 0)
    throw CandidateError(Status::CompileError, "ocloc: " + outcome.output);

  IntelBinary binary{readFile(folder / "out.bin")};
  binary.info = inspect(binary.zebin);
  binary.info.loop = mainLoopMix(disassemble(binary.zebin, timeout));
  return binary;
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
