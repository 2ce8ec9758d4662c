// What surrounds an operation: its sources, comparisons and selections, flags,
// saturation and its result.
#include "measure/sim/Arithmetic.h"

#include "llvm/Support/MathExtras.h"

namespace xetune::sim {

template <typename Test>
[[gnu::always_inline]] static inline uint32_t maskOf(int lanes,
                                                     const Test &test) {
  uint32_t mask = 0;
  forLanes(lanes, [&](int i) { mask |= uint32_t{test(i)} << i; });
  return mask;
}

template <typename T>
XETUNE_VECTORIZED static uint32_t compare(const Instruction &inst,
                                          const Lanes<T> &a, const Lanes<T> &b,
                                          bool isUnsigned = false) {
  auto less = [&](const Lanes<T> &x, const Lanes<T> &y) {
    if (std::is_integral_v<T> && isUnsigned)
      return maskOf(inst.lanes,
                    [&](int i) { return uint64_t(x[i]) < uint64_t(y[i]); });
    return maskOf(inst.lanes, [&](int i) { return x[i] < y[i]; });
  };
  auto equal = [&] {
    return maskOf(inst.lanes, [&](int i) { return a[i] == b[i]; });
  };
  switch (inst.condition) {
  case Condition::Eq:
    return equal();
  case Condition::Ne:
    return ~equal();
  case Condition::Gt:
    return less(b, a);
  case Condition::Ge:
    return less(b, a) | equal();
  case Condition::Lt:
    return less(a, b);
  case Condition::Le:
    return less(a, b) | equal();
  case Condition::Unordered:
    return ~(less(a, b) | less(b, a) | equal());
  default:
    throw Unsupported();
  }
}

/// The value that an integer type keeps of `value`.
static int64_t wrap(int64_t value, Type type) {
  int bits = sizeOf(type) * 8;
  return isSigned(type)
             ? llvm::SignExtend64(value, bits)
             : int64_t(value & llvm::maskTrailingOnes<uint64_t>(bits));
}

/// The flags that a result sets, before it is saturated.
template <typename T>
static uint32_t flagsOf(const Instruction &inst, Lanes<T> values) {
  if (inst.condition == Condition::EarlyOut)
    return allLanes(kMaxLanes);
  if constexpr (std::is_integral_v<T>) {
    Type type = isInteger(inst.result.type) ? inst.result.type : Type::Q;
    if (inst.condition == Condition::Overflow)
      return maskOf(inst.lanes,
                    [&](int i) { return wrap(values[i], type) != values[i]; });
    // An unsigned result has a sign only before it wraps.
    if (!inst.saturates && (isSigned(type) || inst.condition <= Condition::Ne))
      forLanes(inst.lanes, [&](int i) { values[i] = wrap(values[i], type); });
  }
  return compare(inst, values, {});
}

template <typename T>
static void saturate(const Instruction &inst, Lanes<T> &values) {
  Type type = inst.result.type;
  T low = 0, high = 1;
  if (isInteger(type)) {
    if (!std::is_integral_v<T> || (type == Type::UQ && inst.domain == type))
      return;
    int bits = sizeOf(type) * 8;
    low = isSigned(type) ? T(llvm::minIntN(bits)) : 0;
    high = T(llvm::maxIntN(std::min(bits + !isSigned(type), 64)));
  }
  for (int i = 0; i < inst.lanes; ++i)
    if (T value = values[i]; inst.domain == Type::UQ && value < 0)
      values[i] = high;
    else
      values[i] = value > low ? std::min(value, high) : low;
}

/// The lanes in which a sel with a condition keeps its first source. A number
/// is chosen over a NaN, and -0 is below 0.
template <typename T>
static uint32_t keepsFirst(const Instruction &inst, const Operands<T> &in) {
  uint32_t first = compare(inst, in.a, in.b, inst.domain == Type::UQ);
  if constexpr (!std::is_integral_v<T>) {
    bool isMinimum = inst.condition >= Condition::Lt;
    uint32_t equal =
        maskOf(inst.lanes, [&](int i) { return in.a[i] == in.b[i]; });
    first = (first & ~equal) | maskOf(inst.lanes, [&](int i) {
              return std::isnan(in.b[i]) ||
                     ((equal >> i & 1) && std::signbit(in.a[i]) == isMinimum);
            });
  }
  return first;
}

template <typename T>
XETUNE_VECTORIZED static void computeIn(Thread &thread, const Instruction &inst,
                                        uint32_t enabled, uint32_t predicate) {
  Operands<T> in;
  int lanes = inst.lanes;
  std::array all = {&in.a, &in.b, &in.c};
  for (size_t i = 0; i < all.size(); ++i)
    if (i < inst.sourceCount)
      load(thread, inst.sources[i], lanes, enabled, *all[i]);
    else
      forLanes(lanes, [&](int lane) { (*all[i])[lane] = 0; });

  if (inst.op == Op::Cmp) {
    uint32_t holds = compare(inst, in.a, in.b, inst.domain == Type::UQ);
    thread.setFlags(inst, enabled, holds);
    if (inst.result.kind == Operand::Null)
      return;
    Packed masks;
    size_t bytes = sizeOf(inst.result.type);
    for (size_t i = 0; i < lanes * bytes; ++i)
      masks[i] = std::byte(-(holds >> i / bytes & 1));
    return scatter(thread, inst.result, lanes, enabled, masks.data());
  }
  if (inst.op == Op::Sel || inst.op == Op::Csel) {
    // A csel with no condition is a workaround, whose sources are all the same.
    uint32_t first = inst.condition == Condition::None ? predicate
                     : inst.op == Op::Csel             ? compare(inst, in.c, {})
                                                       : keepsFirst(inst, in);
    forLanes(lanes,
             [&](int i) { in.a[i] = first >> i & 1 ? in.a[i] : in.b[i]; });
  } else {
    if (inst.op != Op::Mov)
      operate(thread, inst, enabled, in);
    if (inst.condition != Condition::None)
      thread.setFlags(inst, enabled, flagsOf(inst, in.a));
  }
  if (inst.saturates)
    saturate(inst, in.a);

  if constexpr (!std::is_integral_v<T>)
    store(thread, inst.result, lanes, enabled, in.a);
  else if (inst.domain == Type::UQ && !isInteger(inst.result.type))
    store(thread, inst.result, lanes, enabled,
          std::bit_cast<Lanes<uint64_t>>(in.a));
  else
    storeIntegers(thread, inst.result, lanes, enabled, in.a);
}

static void copy(Thread &thread, const Instruction &inst, uint32_t enabled,
                 uint32_t predicate) {
  // The result may overlap the sources, so they are read first.
  std::array<Packed, 3> values;
  for (int i = 0; i < inst.sourceCount; ++i) {
    const std::byte *elements =
        gather(thread, inst.sources[i], inst.lanes, enabled, values[i]);
    if (elements != values[i].data())
      std::memcpy(values[i].data(), elements,
                  size_t{inst.lanes} * sizeOf(inst.result.type));
  }
  scatter(thread, inst.result, inst.lanes, enabled & predicate,
          values[0].data());
  if (inst.sourceCount > 1)
    scatter(thread, inst.result, inst.lanes, enabled & ~predicate,
            values[1].data());
}

void compute(Thread &thread, const Instruction &inst, uint32_t enabled) {
  uint32_t predicate = thread.predicate(inst);
  // The predicate of a sel chooses between its sources.
  if (inst.op != Op::Sel && (inst.op != Op::Copy || inst.sourceCount == 1))
    enabled &= predicate;
  if (!enabled)
    return;
  if (inst.op == Op::Copy)
    copy(thread, inst, enabled, predicate);
  else if (inst.domain == Type::F)
    computeIn<float>(thread, inst, enabled, predicate);
  else if (inst.domain == Type::DF)
    computeIn<double>(thread, inst, enabled, predicate);
  else
    computeIn<int64_t>(thread, inst, enabled, predicate);
}

} // namespace xetune::sim
