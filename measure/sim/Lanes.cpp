#include "measure/sim/Lanes.h"

#include "llvm/ADT/APFloat.h"

namespace xetune::sim {

/// Where a lane's element lies, for an operand with an address register.
static int64_t indirectOffset(const Thread &thread, const Operand &operand,
                              int lane) {
  int row = operand.kind == Operand::IndirectRows ? lane / operand.width : 0;
  int64_t offset = uint16_t(thread.get<uint16_t>(operand.offset + 2 * row) +
                            operand.displacement) +
                   operand.elementOf(lane) * sizeOf(operand.type);
  return offset + sizeOf(operand.type) <= kAccumulators ? offset : -1;
}

/// Calls `visit` with an unsigned integer of a type's size.
template <typename Visit>
static void withSize(Type type, const Visit &visit) {
  switch (sizeOf(type)) {
  case 1:
    return visit(uint8_t());
  case 2:
    return visit(uint16_t());
  case 4:
    return visit(uint32_t());
  default:
    return visit(uint64_t());
  }
}

const std::byte *gather(const Thread &thread, const Operand &operand, int lanes,
                        uint32_t enabled, Packed &spare) {
  const std::byte *first = operand.kind == Operand::Register
                               ? &thread.state[operand.offset]
                               : operand.immediate.data();
  if (operand.kind == Operand::Register && (operand.isDense() || lanes == 1))
    return first;
  withSize(operand.type, [&](auto unit) {
    constexpr size_t kBytes = sizeof(unit);
    if (operand.kind < Operand::Indirect) {
      const Operand region = operand;
      for (int lane = 0; lane < lanes; ++lane)
        std::memcpy(&spare[lane * kBytes],
                    first + region.elementOf(lane) * kBytes, kBytes);
      return;
    }
    for (int lane = 0; lane < lanes; ++lane) {
      int64_t offset = indirectOffset(thread, operand, lane);
      if (offset >= 0 && (enabled >> lane & 1))
        std::memcpy(&spare[lane * kBytes], &thread.state[offset], kBytes);
      else
        std::memset(&spare[lane * kBytes], kUndefinedByte, kBytes);
    }
  });
  return spare.data();
}

void scatter(Thread &thread, const Operand &operand, int lanes,
             uint32_t enabled, const std::byte *elements) {
  if (operand.kind == Operand::Null)
    return;
  if (operand.kind == Operand::Register && operand.isDense() &&
      enabled == allLanes(lanes)) {
    std::memcpy(&thread.state[operand.offset], elements,
                size_t(lanes) * sizeOf(operand.type));
    return;
  }
  withSize(operand.type, [&](auto unit) {
    const Operand region = operand;
    for (uint32_t rest = enabled; rest; rest &= rest - 1) {
      int lane = std::countr_zero(rest);
      int64_t offset =
          region.kind == Operand::Register
              ? region.offset + region.elementOf(lane) * int64_t{sizeof(unit)}
              : indirectOffset(thread, region, lane);
      if (offset < 0)
        throw Undefined("an operand is outside the registers");
      std::memcpy(&thread.state[offset], elements + lane * sizeof(unit),
                  sizeof(unit));
    }
  });
}

namespace {

/// Rounds to nearest even, whatever the thread's mode is.
struct Bfloat {
  Bfloat() = default;
  explicit Bfloat(float value) {
    auto wide = std::bit_cast<uint32_t>(value);
    bits = (std::isnan(value) ? wide | 0x400000
                              : wide + 0x7FFF + (wide >> 16 & 1)) >>
           16;
  }
  explicit operator float() const {
    return std::bit_cast<float>(uint32_t{bits} << 16);
  }
  uint16_t bits;
};

template <const llvm::fltSemantics &(*Format)()>
struct Float8 {
  Float8() = default;
  [[gnu::noinline]] explicit Float8(float value) {
    llvm::APFloat number(value);
    bool isInexact = false;
    number.convert(Format(), llvm::RoundingMode::NearestTiesToEven, &isInexact);
    bits = number.bitcastToAPInt().getZExtValue();
  }
  [[gnu::noinline]] explicit operator float() const {
    return llvm::APFloat(Format(), llvm::APInt(8, bits)).convertToFloat();
  }
  uint8_t bits;
};

} // namespace

/// A float becomes an integer by truncation, and always saturates.
template <typename To, typename From>
[[gnu::always_inline]] static inline To convert(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_class_v<To> || std::is_class_v<From> ||
                (std::is_integral_v<From> && std::is_same_v<To, _Float16>))
    return To(float(value));
  else if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>)
    return std::isnan(value)                             ? 0
           : value <= From(Limits::min())                ? Limits::min()
           : value >= From((Limits::max() >> 1) + 1) * 2 ? Limits::max()
                                                         : To(value);
  else
    return To(value);
}

template <typename To, typename From>
XETUNE_VECTORIZED static void convertAll(const void *from, int lanes,
                                         void *to) {
  for (size_t first = 0; first < size_t(lanes); first += 8) {
    From given[8];
    To made[8];
    std::memcpy(given,
                static_cast<const std::byte *>(from) + first * sizeof(From),
                sizeof(given));
#pragma GCC unroll 8
    for (int lane = 0; lane < 8; ++lane)
      made[lane] = convert<To>(given[lane]);
    std::memcpy(static_cast<std::byte *>(to) + first * sizeof(To), made,
                sizeof(made));
  }
}

using Conversion = void (*)(const void *from, int lanes, void *to);
using Bf8 = Float8<llvm::APFloat::Float8E5M2>;
using Hf8 = Float8<llvm::APFloat::Float8E4M3FN>;

/// In the order of `Type`.
template <typename T>
constexpr Conversion kStores[] = {
    convertAll<uint8_t, T>,  convertAll<int8_t, T>,   convertAll<uint16_t, T>,
    convertAll<int16_t, T>,  convertAll<uint32_t, T>, convertAll<int32_t, T>,
    convertAll<uint64_t, T>, convertAll<int64_t, T>,  convertAll<_Float16, T>,
    convertAll<Bfloat, T>,   convertAll<float, T>,    convertAll<double, T>,
    convertAll<Bf8, T>,      convertAll<Hf8, T>};

template <typename T>
static Conversion loadOf(Type type) {
  if constexpr (std::is_integral_v<T>) {
    static constexpr Conversion kLoads[] = {
        convertAll<T, uint8_t>,  convertAll<T, int8_t>,
        convertAll<T, uint16_t>, convertAll<T, int16_t>,
        convertAll<T, uint32_t>, convertAll<T, int32_t>,
        convertAll<T, T>,        convertAll<T, T>};
    return kLoads[size_t(type)];
  } else {
    static constexpr Conversion kLoads[] = {
        convertAll<T, _Float16>, convertAll<T, Bfloat>, convertAll<T, float>,
        convertAll<T, double>,   convertAll<T, Bf8>,    convertAll<T, Hf8>};
    return kLoads[size_t(type) - size_t(Type::HF)];
  }
}

template <typename T>
XETUNE_VECTORIZED void load(const Thread &thread, const Operand &operand,
                            int lanes, uint32_t enabled, Lanes<T> &values) {
  bool isScalar = operand.isScalar() && operand.kind < Operand::Indirect;
  Packed spare;
  // The first group may be read whole, however few lanes there are.
  std::memset(spare.data(), 0, 8 * sizeof(double));
  int count = isScalar ? 1 : lanes;
  loadOf<T>(operand.type)(gather(thread, operand, count, enabled, spare), count,
                          values.data());
  if (T value = values[0]; isScalar)
    forLanes(lanes, [&](int i) { values[i] = value; });
  if constexpr (std::is_integral_v<T>) {
    auto negated = [&](int i) { return T(-uint64_t(values[i])); };
    if (operand.absolute && isSigned(operand.type))
      forLanes(lanes,
               [&](int i) { values[i] = std::max(values[i], negated(i)); });
    if (operand.negate)
      forLanes(lanes, [&](int i) { values[i] = negated(i); });
    if (operand.invert)
      forLanes(lanes, [&](int i) { values[i] = ~values[i]; });
  } else {
    if (operand.absolute)
      forLanes(lanes, [&](int i) { values[i] = std::fabs(values[i]); });
    if (operand.negate)
      forLanes(lanes, [&](int i) { values[i] = -values[i]; });
  }
}

template <typename T>
XETUNE_VECTORIZED void store(Thread &thread, const Operand &operand, int lanes,
                             uint32_t enabled, const Lanes<T> &values) {
  Conversion conversion = kStores<T>[size_t(operand.type)];
  if (operand.kind == Operand::Register && operand.isDense() && lanes >= 8 &&
      enabled == allLanes(lanes))
    return conversion(values.data(), lanes, &thread.state[operand.offset]);
  alignas(8) Packed packed;
  conversion(values.data(), lanes, packed.data());
  scatter(thread, operand, lanes, enabled, packed.data());
}

template void load(const Thread &, const Operand &, int, uint32_t,
                   Lanes<int64_t> &);
template void load(const Thread &, const Operand &, int, uint32_t,
                   Lanes<float> &);
template void load(const Thread &, const Operand &, int, uint32_t,
                   Lanes<double> &);
template void store(Thread &, const Operand &, int, uint32_t,
                    const Lanes<int64_t> &);
template void store(Thread &, const Operand &, int, uint32_t,
                    const Lanes<uint64_t> &);
template void store(Thread &, const Operand &, int, uint32_t,
                    const Lanes<float> &);
template void store(Thread &, const Operand &, int, uint32_t,
                    const Lanes<double> &);

} // namespace xetune::sim
