// SPV_INTEL_maximum_registers would say the same, but Intel's compiler refuses
// it as of IGC 2.40. Like Khronos's translator, this uses OpDecorate, since
// spirv-val 2023.1 refuses OpDecorateString on a function.
#include "codegen/compiler/intel/RegisterMode.h"

#include "space/Text.h"

#include <cstring>
#include <set>

namespace xetune {

std::string withThreadsPerEngine(const std::string &spirv, int64_t threads) {
  // The numbers are those of the SPIR-V specification.
  constexpr uint32_t kHeaderWords = 5, kOpEntryPoint = 15, kOpDecorate = 71,
                     kUserSemantic = 5635;
  // The instructions that its section 2.4 puts before the annotations.
  static const std::set<uint32_t> preamble = {2,  3,  4,  5,  6,  7,   10,
                                              11, 14, 15, 16, 17, 330, 331};
  auto word = [&](size_t index) {
    uint32_t value = 0;
    std::memcpy(&value, &spirv.at(index * sizeof(value)), sizeof(value));
    return value;
  };

  std::string text = cat("num-thread-per-eu ", threads);
  if (spirv.find(text + '\0') != std::string::npos)
    return spirv;
  text.resize((text.size() / 4 + 1) * 4);
  std::string marks;
  size_t at = kHeaderWords;
  for (; preamble.contains(word(at) & 0xFFFF); at += word(at) >> 16) {
    if ((word(at) & 0xFFFF) != kOpEntryPoint)
      continue;
    uint32_t head[] = {uint32_t(3 + text.size() / 4) << 16 | kOpDecorate,
                       word(at + 2), kUserSemantic};
    marks.append(reinterpret_cast<const char *>(head), sizeof(head))
        .append(text);
  }
  return std::string(spirv).insert(at * sizeof(uint32_t), marks);
}

} // namespace xetune
