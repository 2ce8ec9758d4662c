#include "codegen/compiler/intel/Zebin.h"

#include "space/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/Endian.h"

#include <yaml-cpp/yaml.h>

using namespace llvm;

namespace xetune {

/// `ObjectFile` would end the process on a damaged binary.
using Elf = object::ELF64LEFile;

[[noreturn]] static void failToRead(const std::string &reason) {
  throw MachineError("cannot read the zebin: " + reason);
}

template <typename T>
static T orFail(Expected<T> value) {
  if (!value)
    failToRead(toString(value.takeError()));
  return std::move(*value);
}

static const Elf::Elf_Shdr *findSection(const Elf &elf, StringRef name) {
  for (const Elf::Elf_Shdr &section : orFail(elf.sections()))
    if (orFail(elf.getSectionName(section)) == name)
      return &section;
  return nullptr;
}

template <typename Read>
static auto readZeInfo(const Elf &elf, const Read &read) try {
  const Elf::Elf_Shdr *section = findSection(elf, ".ze_info");
  if (!section)
    failToRead("it has no .ze_info section");
  return read(
      YAML::Load(toStringRef(orFail(elf.getSectionContents(*section))).str()));
} catch (const YAML::Exception &error) {
  failToRead(error.what());
}

static void checkDefined(const Elf &elf) {
  const Elf::Elf_Shdr *table = findSection(elf, ".symtab");
  for (const Elf::Elf_Sym &symbol : orFail(elf.symbols(table))) {
    StringRef name =
        orFail(symbol.getName(orFail(elf.getStringTableForSymtab(*table))));
    // The driver fills in the symbols that start with __INTEL.
    if (symbol.isUndefined() && !name.empty() && !name.starts_with("__INTEL"))
      throw CandidateError(Status::CompileError,
                           "ocloc left " + name.str() + " undefined");
  }
}

/// Each figure is the largest over the module's kernels and the functions that
/// they call.
BinaryInfo inspectZebin(const std::string &zebin) {
  Elf elf = orFail(Elf::create(zebin));
  checkDefined(elf);
  return readZeInfo(elf, [](const YAML::Node &zeInfo) {
    BinaryInfo info;
    for (const char *list : {"kernels", "functions"})
      for (const YAML::Node &code : zeInfo[list])
        for (auto [key, figure] :
             {std::pair("spill_size", &info.spillBytes),
              std::pair("private_size", &info.privateBytes),
              std::pair("grf_count", &info.registers)})
          *figure = std::max<int64_t>(
              *figure, code["execution_env"][key].as<int32_t>(0));
    return info;
  });
}

Strings kernelsOfZebin(const std::string &zebin) {
  return readZeInfo(orFail(Elf::create(zebin)), [](const YAML::Node &zeInfo) {
    Strings names;
    for (const YAML::Node &kernel : zeInfo["kernels"])
      names.push_back(kernel["name"].as<std::string>());
    return names;
  });
}

std::optional<std::string> gpuOfZebin(const std::string &zebin) {
  // NT_INTELGT_PRODUCT_CONFIG, from ZEELF.h.
  constexpr uint32_t kProductConfig = 6, kAlignment = 4;
  Elf elf = orFail(Elf::create(zebin));
  const Elf::Elf_Shdr *section = findSection(elf, ".note.intelgt.compat");
  if (!section || section->sh_type != ELF::SHT_NOTE)
    return std::nullopt;
  std::optional<std::string> gpu;
  Error error = Error::success();
  for (const Elf::Elf_Note &note : elf.notes(*section, error))
    if (note.getType() == kProductConfig &&
        note.getDesc(kAlignment).size() == sizeof(uint32_t))
      if (uint32_t version =
              support::endian::read32le(note.getDesc(kAlignment).data()))
        gpu = cat(version >> 22, ".", version >> 14 & 255);
  if (error)
    failToRead(toString(std::move(error)));
  return gpu;
}

} // namespace xetune
