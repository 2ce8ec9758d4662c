#include "codegen/compiler/SpirvModule.h"

#include "space/Error.h"
#include "space/Text.h"

#include <spirv-tools/libspirv.hpp>

#include <algorithm>
#include <cstring>
#include <set>
#include <span>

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

/// Fills in a module from the instructions that SPIRV-Tools has decoded.
struct Reader {
  void take(const spv_parsed_instruction_t &instruction);

  SpirvModule &module;
  std::map<uint32_t, SpirvModule::Kernel *> kernels;
  std::map<uint32_t, size_t> widths;
  SpirvModule::Kernel *current = nullptr;
};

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

/// SPIRV-Tools gives up at the first instruction or operand that is newer than
/// itself, and other compilers use such extensions. So it is given only what
/// the reader needs.
static void appendIfNeeded(Words &needed, std::span<const uint32_t> words) {
  size_t start = needed.size();
  switch (words[0] & 0xFFFF) {
  case OpDecorate:
    if (words.size() > 2 && words[2] != kLinkageAttributes &&
        words[2] != kUserSemantic)
      return;
    [[fallthrough]];
  case OpEntryPoint:
  case OpTypeInt:
  case OpFunctionParameter:
    needed.insert(needed.end(), words.begin(), words.end());
    return;
  case OpTypeFloat: // Without its encoding.
    if (words.size() >= 3)
      needed.insert(needed.end(), {3 << 16 | OpTypeFloat, words[1], words[2]});
    return;
  case OpFunction: // Without its hints.
    needed.insert(needed.end(), words.begin(), words.end());
    if (words.size() > 3)
      needed[start + 3] = 0;
    return;
  default:
    return;
  }
}

void Reader::take(const spv_parsed_instruction_t &instruction) {
  auto number = [&](size_t operand) {
    return instruction.words[instruction.operands[operand].offset];
  };
  auto text = [&](size_t operand) {
    return reinterpret_cast<const char *>(instruction.words +
                                          instruction.operands[operand].offset);
  };
  auto kernelOf = [&](uint32_t id) {
    return kernels.contains(id) ? kernels[id] : nullptr;
  };
  switch (instruction.opcode) {
  case OpEntryPoint:
    kernels[number(1)] = &(module.kernels[text(2)] = {.id = number(1)});
    return;
  case OpDecorate:
    if (number(1) == kLinkageAttributes) {
      if (number(3) == kImport)
        module.symbols.emplace_back(text(2));
    } else if (SpirvModule::Kernel *kernel = kernelOf(number(0))) {
      kernel->semantics.emplace_back(text(2));
    }
    return;
  case OpFunction:
    current = kernelOf(instruction.result_id);
    return;
  case OpFunctionParameter:
    if (current)
      current->parameters.push_back(widths[instruction.type_id]);
    return;
  default:
    widths[instruction.result_id] = number(1) / 8;
  }
}

SpirvModule::SpirvModule(std::string_view binary) {
  // The instructions that section 2.4 puts before the annotations.
  static const std::set<uint32_t> preamble = {2,  3,  4,  5,  6,  7,   10,
                                              11, 14, 15, 16, 17, 330, 331};
  Words words = wordsOf(binary);
  Words needed(words.begin(), words.begin() + kHeaderWords);
  size_t preambleEnd = kHeaderWords;
  for (size_t at = kHeaderWords, length = 0; at < words.size(); at += length) {
    length = words[at] >> 16;
    if (length == 0 || length > words.size() - at)
      refuse("the compiler's SPIR-V is damaged: an instruction is cut short");
    if (at == preambleEnd && preamble.contains(words[at] & 0xFFFF))
      preambleEnd += length;
    appendIfNeeded(needed, std::span(words).subspan(at, length));
  }
  annotations = preambleEnd * sizeof(uint32_t);

  std::string messages;
  spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  context.SetMessageConsumer(appendingTo(messages));
  Reader reader{.module = *this};
  auto take = [](void *self, const spv_parsed_instruction_t *instruction) {
    static_cast<Reader *>(self)->take(*instruction);
    return SPV_SUCCESS;
  };
  if (spvBinaryParse(context.CContext(), &reader, needed.data(), needed.size(),
                     nullptr, take, nullptr) != SPV_SUCCESS)
    refuse("the compiler's SPIR-V is damaged: " + messages);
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
  return std::string(binary).insert(module.annotations, marks);
}

std::string withSubgroupSize(const std::string &binary, uint32_t lanes) {
  std::set<uint32_t> unsized;
  for (const auto &[name, kernel] : SpirvModule(binary).kernels)
    unsized.insert(kernel.id);
  Words words = wordsOf(binary);
  size_t modes = 0;
  for (size_t at = kHeaderWords; at < words.size(); at += words[at] >> 16)
    if ((words[at] & 0xFFFF) == OpEntryPoint)
      modes = at + (words[at] >> 16);
    else if (words[at] == (4 << 16 | OpExecutionMode) &&
             words[at + 2] == kSubgroupSize)
      unsized.erase(words[at + 1]);
  if (unsized.empty())
    return binary;
  for (uint32_t id : unsized)
    words.insert(words.begin() + long(modes),
                 {4 << 16 | OpExecutionMode, id, kSubgroupSize, lanes});
  words.insert(words.begin() + kHeaderWords,
               {2 << 16 | OpCapability, kSubgroupDispatch});
  return bytesOf(words);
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
