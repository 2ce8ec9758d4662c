#include "space/ElementType.h"

#include "space/Error.h"
#include "space/Text.h"

#include <algorithm>

namespace xetune {

/// In the order of the enumeration, with MLIR's name first.
static const std::vector<std::vector<std::string>> &spellings() {
  static const std::vector<std::vector<std::string>> table = {
      {"f16", "fp16", "float16", "half"},
      {"bf16", "bfloat16"},
      {"f32", "fp32", "float32", "float"},
      {"f8E4M3FN", "f8e4m3fn", "f8e4m3"},
      {"f8E5M2", "f8e5m2"},
      {"i8", "int8", "s8"},
      {"i16", "int16", "s16"},
      {"i32", "int32", "s32"}};
  return table;
}

std::string toString(ElementType type) {
  return spellings()[size_t(storageOf(type) == ElementType::U8 ? ElementType::I8
                                                               : type)]
      .front();
}

ElementType parseElementType(std::string_view name) {
  std::string typed = lowercase(name);
  std::vector<std::string> known;
  for (const auto &names : spellings()) {
    if (std::ranges::count(names, typed))
      return ElementType(known.size());
    known.push_back(names.front());
  }
  throw InputError(unknownName("type", name, known));
}

} // namespace xetune
