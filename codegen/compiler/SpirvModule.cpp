#include "codegen/compiler/SpirvModule.h"

#include "space/Error.h"
#include "space/Text.h"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <cstring>
#include <set>

namespace xetune {
namespace {

// The numbers are those of the SPIR-V specification.
enum Opcode : uint32_t {
  OpEntryPoint = 15,
  OpExecutionMode = 16,
  OpCapability = 17,
  OpTypeInt = 21,
  OpTypeFloat = 22,
  OpFunction = 54,
  OpFunctionParameter = 55,
  OpDecorate = 71
};
constexpr uint32_t kLinkageAttributes = 41, kUserSemantic = 5635, kImport = 1;
constexpr uint32_t kSubgroupSize = 35, kSubgroupDispatch = 58;
constexpr std::string_view kMagic = "\x03\x02\x23\x07";
constexpr size_t kHeaderWords = 5;
constexpr spv_target_env kEnvironment = SPV_ENV_UNIVERSAL_1_4;

using Words = std::vector<uint32_t>;

} // namespace

[[noreturn]] static void refuse(const std::string &reason) {
  throw CandidateError(Status::CompileError, reason);
}

static spvtools::MessageConsumer appendingTo(std::string &messages) {
  return [&](spv_message_level_t, const char *, const spv_position_t &,
             const char *message) { messages += message; };
}

static Words wordsOf(std::string_view binary) {
  Words words(binary.size() / sizeof(uint32_t));
  if (words.size() <= kHeaderWords || !binary.starts_with(kMagic))
    refuse("the compiler's output is not SPIR-V");
  std::memcpy(words.data(), binary.data(), words.size() * sizeof(uint32_t));
  return words;
}

static std::string bytesOf(const Words &words) {
  return {reinterpret_cast<const char *>(words.data()),
          words.size() * sizeof(uint32_t)};
}

/// SPIRV-Tools' parser gives up at the first instruction or operand that is
/// newer than itself, and other compilers use such extensions.
SpirvModule::SpirvModule(std::string_view binary) {
  // The instructions that section 2.4 puts before the annotations.
  static const std::set<uint32_t> preamble = {2,  3,  4,  5,  6,  7,   10,
                                              11, 14, 15, 16, 17, 330, 331};
  Words words = wordsOf(binary);
  std::map<uint32_t, Kernel *> byId;
  std::map<uint32_t, size_t> widths;
  Kernel *current = nullptr;
  annotations = kHeaderWords;
  for (size_t at = kHeaderWords, length = 0; at < words.size(); at += length) {
    length = words[at] >> 16;
    auto word = [&](size_t i) {
      if (i >= length || length > words.size() - at)
        refuse("the compiler's SPIR-V is damaged: an instruction is cut short");
      return words[at + i];
    };
    auto text = [&](size_t first) {
      word(first);
      std::string_view rest =
          binary.substr(4 * (at + first), 4 * (length - first));
      return std::string(rest.substr(0, rest.find('\0')));
    };
    uint32_t opcode = word(0) & 0xFFFF;
    if (at == annotations && preamble.contains(opcode))
      annotations += length;
    if (opcode == OpEntryPoint) {
      byId[word(2)] = &(kernels[text(3)] = {.id = word(2)});
      modes = at + length;
    } else if (opcode == OpExecutionMode && byId[word(1)]) {
      byId[word(1)]->hasSubgroupSize |= word(2) == kSubgroupSize;
    } else if (opcode == OpDecorate) {
      if (word(2) == kLinkageAttributes && word(length - 1) == kImport)
        symbols.push_back(text(3));
      if (word(2) == kUserSemantic && byId[word(1)])
        byId[word(1)]->semantics.push_back(text(3));
    } else if (opcode == OpTypeInt || opcode == OpTypeFloat) {
      widths[word(1)] = word(2) / 8;
    } else if (opcode == OpFunction) {
      current = byId[word(2)];
    } else if (opcode == OpFunctionParameter && current) {
      current->parameters.push_back(widths[word(1)]);
    }
  }
}

/// SPV_INTEL_maximum_registers would say the same, but Intel's compiler refuses
/// it as of IGC 2.40. Like Khronos's translator, this uses OpDecorate, since
/// spirv-val 2023.1 refuses OpDecorateString on a function.
std::string withThreadsPerEngine(const std::string &binary, int64_t threads) {
  SpirvModule module(binary);
  std::string text = cat("num-thread-per-eu ", threads);
  std::set<uint32_t> unmarked;
  for (const auto &[name, kernel] : module.kernels)
    if (!std::ranges::count(kernel.semantics, text))
      unmarked.insert(kernel.id);
  text.resize((text.size() / 4 + 1) * 4);
  std::string marks;
  for (uint32_t id : unmarked)
    marks += bytesOf({uint32_t(3 + text.size() / 4) << 16 | OpDecorate, id,
                      kUserSemantic}) +
             text;
  return std::string(binary).insert(4 * module.annotations, marks);
}

std::string withSubgroupSize(const std::string &binary, uint32_t lanes) {
  SpirvModule module(binary);
  std::string modes;
  for (const auto &[name, kernel] : module.kernels)
    if (!kernel.hasSubgroupSize)
      modes +=
          bytesOf({4 << 16 | OpExecutionMode, kernel.id, kSubgroupSize, lanes});
  if (modes.empty())
    return binary;
  return std::string(binary)
      .insert(4 * module.modes, modes)
      .insert(4 * kHeaderWords,
              bytesOf({2 << 16 | OpCapability, kSubgroupDispatch}));
}

std::string asBinarySpirv(const std::string &module) {
  if (module.starts_with(kMagic))
    return module;
  std::string messages;
  spvtools::SpirvTools tools(kEnvironment);
  tools.SetMessageConsumer(appendingTo(messages));
  Words words;
  // MLIR ends the text with a zero byte.
  if (!tools.Assemble(module.substr(0, module.find('\0')), &words))
    refuse("the compiler's output is not SPIR-V: " + messages);
  return bytesOf(words);
}

void validateSpirv(std::string_view binary) {
  std::string messages;
  spvtools::SpirvTools tools(kEnvironment);
  tools.SetMessageConsumer(appendingTo(messages));
  if (!tools.Validate(wordsOf(binary)))
    refuse("invalid SPIR-V: " + messages);
}

} // namespace xetune
