#include "codegen/intel/Ocloc.h"

#include "codegen/Files.h"
#include "codegen/intel/Assembly.h"
#include "space/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/VersionTuple.h"

#include <filesystem>
#include <set>

using namespace llvm;

namespace xetune {
namespace {

struct Outcome {
  int exitCode;
  std::string output;
  /// The signal that ended it, if one did.
  std::string signal;

  /// A crash is tried again, since it may be the machine's doing.
  void throwIfCrashed() const {
    if (!signal.empty())
      throw CandidateError(Status::Crash,
                           "ocloc died: " + signal +
                               (output.empty() ? "" : ": " + output));
  }
};

} // namespace

/// Earlier releases lack the block I/O built-ins that the kernels call.
constexpr VersionTuple kOldestVersion(25, 18);

static Outcome run(const std::string &program, std::vector<StringRef> arguments,
                   const TemporaryFolder &folder) {
  std::string log = folder / "log";
  arguments.insert(arguments.begin(), program);
  std::string why;
  bool notStarted = false;
  int exitCode = sys::ExecuteAndWait(
      program, arguments, std::nullopt,
      {StringRef(), StringRef(log), StringRef(log)}, 0, 0, &why, &notStarted);
  if (notStarted)
    throw MachineError("cannot run " + program + ": " + why);
  return {exitCode, StringRef(readFile(log)).trim().str(), why};
}

static std::optional<Ocloc> probe(const std::string &path) {
  if (!sys::fs::can_execute(path))
    return std::nullopt;
  Outcome outcome = run(path, {"--version"}, TemporaryFolder());
  VersionTuple version;
  if (outcome.exitCode != 0 || version.tryParse(outcome.output) ||
      version < kOldestVersion)
    return std::nullopt;
  return Ocloc{path, outcome.output};
}

std::optional<Ocloc> Ocloc::find() {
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
  return probe(userFolder("XDG_DATA_HOME", ".local/share") + "/ocloc/ocloc");
}

/// The largest value of a key in `.ze_info`, over the module's kernels.
static int64_t largest(StringRef zeInfo, StringRef key) {
  int64_t result = 0;
  for (StringRef line : split(zeInfo, '\n')) {
    auto [name, text] = line.split(':');
    int64_t value = 0;
    if (name.trim() == key && to_integer(text.trim(), value))
      result = std::max(result, value);
  }
  return result;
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
  for (object::SectionRef section : elf->sections()) {
    if (orFail(section.getName()) != ".ze_info")
      continue;
    StringRef text = orFail(section.getContents());
    return {largest(text, "spill_size"), largest(text, "private_size"),
            largest(text, "grf_count")};
  }
  throw MachineError("ocloc's output has no .ze_info section");
}

IntelBinary Ocloc::compile(const std::string &spirv, const std::string &device,
                           const std::string &buildFlags) const {
  TemporaryFolder folder;
  writeFile(folder / "in.spv", spirv);
  Outcome outcome = run(path,
                        {"compile", "-spirv_input", "-file", folder / "in.spv",
                         "-device", device, "-options", buildFlags, "-out_dir",
                         folder.path(), "-output", "out", "-output_no_suffix"},
                        folder);
  outcome.throwIfCrashed();
  if (outcome.exitCode != 0)
    throw CandidateError(Status::CompileError, "ocloc: " + outcome.output);

  IntelBinary binary{readFile(folder / "out.bin")};
  binary.info = inspect(binary.zebin);
  binary.info.loop = mainLoopMix(disassemble(binary.zebin));
  return binary;
}

std::string Ocloc::disassemble(const std::string &zebin) const {
  TemporaryFolder folder;
  writeFile(folder / "in.bin", zebin);
  Outcome outcome =
      run(path, {"disasm", "-file", folder / "in.bin", "-dump", folder.path()},
          folder);
  outcome.throwIfCrashed();
  if (outcome.exitCode != 0)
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
