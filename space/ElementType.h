#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace xetune {

/// `U8` is for packed codes and exponents. MLIR calls it i8, and no problem key
/// can name it.
enum class ElementType { F16, BF16, F32, I8, I32, U8 };

constexpr int64_t byteSize(ElementType type) {
  if (type == ElementType::I8 || type == ElementType::U8)
    return 1;
  return type == ElementType::F16 || type == ElementType::BF16 ? 2 : 4;
}

constexpr bool isInteger(ElementType type) { return type >= ElementType::I8; }

/// MLIR's name for the type.
std::string toString(ElementType type);

/// Takes MLIR's names and the frameworks' ones (FP16, float16, half).
ElementType parseElementType(std::string_view name);

} // namespace xetune
