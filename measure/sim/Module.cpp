#include "measure/sim/Module.h"

#include "space/Error.h"
#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"

#include <yaml-cpp/yaml.h>

#include <cstring>

using llvm::StringRef;

namespace xetune::sim {

void refuse(const std::string &what) {
  throw Refusal(cat("the sim device cannot run ", what));
}

template <typename T>
static T orRefuse(llvm::Expected<T> value) {
  if (!value)
    refuse("this binary: " + toString(value.takeError()));
  return std::move(*value);
}

/// A figure of `.ze_info`. None that is in use comes near the limit.
static uint32_t figure(const YAML::Node &node, const char *key,
                       uint32_t most = 1 << 16) {
  int64_t value = node[key] ? node[key].as<int64_t>() : 0;
  if (value > most)
    refuse(cat("a kernel whose ", key, " is ", value));
  return std::max<int64_t>(value, 0);
}

static PayloadField readField(const YAML::Node &node) {
  auto mode = node["addrmode"].as<std::string>("stateless");
  if (mode != "stateless" && mode != "slm")
    refuse(cat("a kernel with a ", mode, " argument"));
  return {.type = node["arg_type"].as<std::string>(),
          .offset = figure(node, "offset"),
          .bytes = figure(node, "size"),
          .argument = figure(node, "arg_index"),
          .sourceOffset = figure(node, "source_offset"),
          .sharedAlignment =
              mode == "slm" ? std::max(figure(node, "slm_alignment"), 16U) : 0};
}

static Kernel readKernel(const YAML::Node &node) {
  constexpr uint32_t kMostMemory = 1 << 21;
  const YAML::Node environment = node["execution_env"];
  Kernel kernel{
      .lanes = figure(environment, "simd_size", kMaxLanes),
      .registers = std::max<uint32_t>(figure(environment, "grf_count", 256),
                                      kFewestRegisters),
      .inlineBytes = figure(environment, "inline_data_payload_size", 64),
      .walkOrder = {0, 1, 2},
      .sharedBytes = figure(environment, "slm_size", kMostMemory)};
  if (kernel.lanes < 16)
    refuse(cat("a kernel of ", kernel.lanes, " lanes"));
  if (environment["require_iab"].as<bool>(false) ||
      environment["has_stack_calls"].as<bool>(false))
    refuse("a kernel that calls a function through a stack");
  if (const YAML::Node order = environment["work_group_walk_order_dimensions"])
    if (auto axes = order.as<std::array<uint32_t, 3>>();
        std::ranges::is_permutation(axes, kernel.walkOrder))
      kernel.walkOrder = axes;

  for (const YAML::Node &argument : node["payload_arguments"]) {
    const PayloadField &field = kernel.fields.emplace_back(readField(argument));
    kernel.payloadBytes = std::max<uint32_t>(
        kernel.payloadBytes, llvm::alignTo(field.offset + field.bytes, 32));
  }
  kernel.payloadBytes = std::max(kernel.payloadBytes, kernel.inlineBytes);
  for (const YAML::Node &argument : node["per_thread_payload_arguments"])
    kernel.localIdBytes = figure(argument, "size", 3 * kRegisterBytes);
  for (const YAML::Node &buffer : node["per_thread_memory_buffers"]) {
    uint32_t bytes = figure(buffer, "size", kMostMemory);
    if (buffer["type"].as<std::string>() == "scratch")
      kernel.scratchBytes[figure(buffer, "slot", 1)] = bytes;
    else
      kernel.privateBytes =
          bytes * (buffer["is_simt_thread"].as<bool>(false) ? kernel.lanes : 1);
  }
  return kernel;
}

/// Gives a value to the immediate of the instruction at `offset`.
static void patch(Code &code, uint64_t offset, uint64_t value) {
  size_t index =
      std::ranges::upper_bound(code.offsets, offset) - code.offsets.begin() - 1;
  for (Operand &source : code.instructions[index].sources)
    if (source.kind == Operand::Immediate)
      std::memcpy(source.immediate.data(), &value, sizeof(value));
}

using Elf = llvm::object::ELF64LEFile;
using Data = std::map<std::string, std::vector<std::byte>>;

static void relocate(Kernel &kernel, const Elf &elf,
                     const Elf::Elf_Shdr &section, const Data &data) {
  // The kinds of relocation, from ZEELF.h.
  enum { Address = 1, LowHalf, HighHalf, PerThreadOffset };
  const Elf::Elf_Shdr *symbols = orRefuse(elf.getSection(section.sh_link));
  StringRef names = orRefuse(elf.getStringTableForSymtab(*symbols));
  for (const Elf::Elf_Rel &relocation : orRefuse(elf.rels(section))) {
    uint32_t kind = relocation.getType(/*isMips64EL=*/false);
    const Elf::Elf_Sym *symbol = orRefuse(elf.getEntry<Elf::Elf_Sym>(
        *symbols, relocation.getSymbol(/*isMips64EL=*/false)));
    StringRef name = orRefuse(symbol->getName(names));
    // This one is the size of the implicit arguments, and there are none.
    if (name == "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0")
      continue;
    uint64_t value = kernel.payloadBytes - kernel.inlineBytes;
    if (kind != PerThreadOffset && name != "__INTEL_PER_THREAD_OFF") {
      const Elf::Elf_Shdr *home = orRefuse(elf.getSection(symbol->st_shndx));
      auto bytes = data.find(orRefuse(elf.getSectionName(*home)).str());
      if (bytes == data.end())
        refuse(cat("a kernel that needs the address of ", name.str()));
      value = reinterpret_cast<uint64_t>(bytes->second.data()) +
              uint64_t(symbol->st_value);
    }
    patch(kernel.code, relocation.r_offset,
          kind == HighHalf ? value >> 32 : value);
  }
}

Module::Module(std::string_view zebin, std::string_view assembly) try {
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
    refuse("on a CPU without AVX2");
  // `ObjectFile` would end the process on a damaged binary.
  Elf elf = orRefuse(Elf::create(zebin));
  Elf::Elf_Shdr_Range sections = orRefuse(elf.sections());
  for (const Elf::Elf_Shdr &section : sections) {
    StringRef name = orRefuse(elf.getSectionName(section));
    auto contents = [&] {
      return llvm::toStringRef(orRefuse(elf.getSectionContents(section)));
    };
    if (name == ".ze_info") {
      const YAML::Node info = YAML::Load(contents().str());
      for (const YAML::Node &node : info["kernels"])
        kernels[node["name"].as<std::string>()] = readKernel(node);
    } else if (name.starts_with(".data.") || name.starts_with(".bss.")) {
      uint64_t size = section.sh_size;
      if (size > 1 << 28)
        refuse("a module with more than 256 MB of data");
      // A compiler may widen a load of a table's last elements.
      std::vector<std::byte> &bytes = data[name.str()];
      bytes.assign(llvm::alignTo(size + 1, kRegisterBytes), {});
      if (name.starts_with(".data."))
        std::ranges::copy(contents(), reinterpret_cast<char *>(bytes.data()));
    }
  }
  for (auto &[name, kernel] : kernels) {
    StringRef text =
        StringRef(assembly).split("// .text." + name + "\n").second;
    kernel.code = parseAssembly(text.split("\n// .text.").first);
  }
  for (const Elf::Elf_Shdr &section : sections) {
    StringRef name = orRefuse(elf.getSectionName(section));
    if (name.starts_with(".rela.text") || name.starts_with(".rel.data"))
      refuse(cat("a binary with a section ", name.str()));
    if (name.consume_front(".rel.text.") && kernels.contains(name.str()))
      relocate(kernels.at(name.str()), elf, section, data);
  }
} catch (const YAML::Exception &error) {
  refuse(cat("this binary, whose .ze_info is broken: ", error.what()));
}

void Module::checkInstructions() const {
  for (const auto &[name, kernel] : kernels) {
    const Code &code = kernel.code;
    // A kernel is padded with instructions of this name.
    for (size_t i = 0; i + 1 < code.instructions.size(); ++i)
      if (code.instructions[i].op == Op::Unknown && code.texts[i] != "illegal")
        refuse(cat(code.describe(i), " of ", name));
  }
}

} // namespace xetune::sim
