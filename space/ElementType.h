#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace xetune {

/// The last two are MXFP4's scales and codes. A kernel gets them as `U8`, which
/// MLIR calls i8.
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

struct ElementTraits {
  /// `Packed` values are floats that a kernel gets as bytes.
  enum Kind { Float, Integer, Packed };
  Kind kind;
  int64_t bits;
  /// MLIR's name and then the frameworks'. Empty if no key can name the type.
  std::array<std::string_view, 4> names;
  /// Of a float: the bits of its significand, with the implicit one, and the
  /// exponent of its least normal number.
  int precision = 0, leastExponent = 0;
};

/// In the order of the enumeration.
inline constexpr ElementTraits kElementTraits[] = {
    {ElementTraits::Float, 16, {"f16", "fp16", "float16", "half"}, 11, -14},
    {ElementTraits::Float, 16, {"bf16", "bfloat16"}, 8, -126},
    {ElementTraits::Float, 32, {"f32", "fp32", "float32", "float"}, 24, -126},
    {ElementTraits::Float, 8, {"f8E4M3FN", "f8e4m3fn", "f8e4m3"}, 4, -6},
    {ElementTraits::Float, 8, {"f8E5M2", "f8e5m2"}, 3, -14},
    {ElementTraits::Integer, 8, {"i8", "int8", "s8"}},
    {ElementTraits::Integer, 16, {"i16", "int16", "s16"}},
    {ElementTraits::Integer, 32, {"i32", "int32", "s32"}},
    {ElementTraits::Integer, 8},
    {ElementTraits::Packed, 8},
    {ElementTraits::Packed, 4}};

constexpr const ElementTraits &traitsOf(ElementType type) {
  return kElementTraits[size_t(type)];
}

constexpr int64_t bitWidth(ElementType type) { return traitsOf(type).bits; }
constexpr int precisionOf(ElementType type) { return traitsOf(type).precision; }
constexpr int leastExponentOf(ElementType type) {
  return traitsOf(type).leastExponent;
}

/// The type of the elements in memory that hold values of `type`.
constexpr ElementType storageOf(ElementType type) {
  return traitsOf(type).kind == ElementTraits::Packed ? ElementType::U8 : type;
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
  return traitsOf(type).kind == ElementTraits::Integer;
}

/// A floating-point type of fewer than 32 bits.
constexpr bool isNarrowFloat(ElementType type) {
  return traitsOf(type).kind == ElementTraits::Float && bitWidth(type) < 32;
}

/// MLIR's name for the type as it is stored.
std::string toString(ElementType type);

/// Takes MLIR's names and the frameworks' ones (FP16, float16, half).
ElementType parseElementType(std::string_view name);

} // namespace xetune
