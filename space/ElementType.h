#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace xetune {

/// The last two are MXFP4's scales and codes. A kernel gets them as `U8`, which
/// MLIR calls i8. No problem key can name these three.
enum class ElementType {
  F16,
  BF16,
  F32,
  F8E4M3,
  F8E5M2,
  I8,
  I16,
  I32,
  U8,
  F8E8M0,
  F4E2M1
};

constexpr int64_t bitWidth(ElementType type) {
  constexpr int64_t kWidths[] = {16, 16, 32, 8, 8, 8, 16, 32, 8, 8, 4};
  return kWidths[size_t(type)];
}

/// The type of the elements in memory that hold values of `type`.
constexpr ElementType storageOf(ElementType type) {
  return type > ElementType::U8 ? ElementType::U8 : type;
}

/// The size of one such element.
constexpr int64_t byteSize(ElementType type) {
  return bitWidth(storageOf(type)) / 8;
}

/// How many values share one.
constexpr int32_t packingOf(ElementType type) {
  return int32_t(bitWidth(storageOf(type)) / bitWidth(type));
}

constexpr bool isInteger(ElementType type) {
  return type >= ElementType::I8 && type <= ElementType::U8;
}

/// A floating-point type of fewer than 32 bits.
constexpr bool isNarrowFloat(ElementType type) {
  return !isInteger(storageOf(type)) && type != ElementType::F32;
}

/// MLIR's name for the type as it is stored.
std::string toString(ElementType type);

/// Takes MLIR's names and the frameworks' ones (FP16, float16, half).
ElementType parseElementType(std::string_view name);

} // namespace xetune
