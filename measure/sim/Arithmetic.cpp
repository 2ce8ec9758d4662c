// The instructions that compute, as the EU chapter of Intel's Programmer's
// Reference Manual for Alchemist and the vISA documents in Intel's compiler
// describe them. Integers are computed in 64 bits, and cut to the result's
// type.
#include "measure/sim/Lanes.h"

#include "llvm/Support/MathExtras.h"

namespace xetune::sim {
namespace {

template <typename T>
struct Operands {
  Lanes<T> a, b, c;
};

} // namespace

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

/// The accumulator's channels that an instruction uses without naming them.
/// They lie in it as the result does in its register.
static Operand impliedAccumulator(const Instruction &inst) {
  Operand accumulator = inst.result;
  accumulator.kind = Operand::Register;
  accumulator.horizontal = std::max<uint8_t>(accumulator.horizontal, 1);
  accumulator.offset = kAccumulators + inst.result.offset % kRegisterBytes;
  if (accumulator.elementOf(inst.lanes) * sizeOf(accumulator.type) >
      4 * kRegisterBytes)
    throw Unsupported();
  return accumulator;
}

static int32_t &highHalf(Thread &thread, const Operand &accumulator, int lane) {
  return thread.accumulatorsHigh[((accumulator.offset - kAccumulators) / 4 +
                                  accumulator.elementOf(lane)) %
                                 thread.accumulatorsHigh.size()];
}

static void storeIntegers(Thread &thread, const Operand &result, int lanes,
                          uint32_t enabled, const Lanes<int64_t> &values) {
  store(thread, result, lanes, enabled, values);
  if (result.isAccumulator() && sizeOf(result.type) == 4)
    for (int i = 0; i < lanes; ++i)
      if (enabled >> i & 1)
        highHalf(thread, result, i) = int32_t(values[i] >> 32);
}

/// The instructions that read or write the accumulator without naming it. A
/// 32-bit product is a mul by the low half of the second factor into the
/// accumulator, and then a mach or a macl, which adds that by the high half.
static void accumulate(Thread &thread, const Instruction &inst,
                       uint32_t enabled, Operands<int64_t> &in) {
  auto &[a, b, c] = in;
  Operand accumulator = impliedAccumulator(inst);
  if (!isInteger(accumulator.type))
    throw Unsupported();
  load(thread, accumulator, inst.lanes, enabled, c);
  for (int i = 0; i < inst.lanes; ++i) {
    uint64_t x = a[i], y = b[i], sum = c[i];
    if (sizeOf(accumulator.type) == 4)
      sum = uint32_t(sum) | uint64_t(highHalf(thread, accumulator, i)) << 32;
    if (inst.op == Op::Addc || inst.op == Op::Subb) {
      x = uint32_t(x);
      y = uint32_t(y);
      a[i] = int64_t(inst.op == Op::Addc ? x + y : x - y);
      c[i] = a[i] >> 32 & 1;
      continue;
    }
    c[i] = int64_t(sum + x * (inst.op == Op::Mac ? y : y & ~uint64_t{0xFFFF}));
    a[i] = inst.op == Op::Mach ? c[i] >> 32 : c[i];
  }
  if (inst.op != Op::Mac && inst.op != Op::Macl)
    storeIntegers(thread, accumulator, inst.lanes, enabled, c);
}

/// The instructions that are rare enough to run one lane at a time.
static int64_t integerLane(const Instruction &inst, int64_t a, int64_t b,
                           int64_t c) {
  Type type = inst.sources[0].type;
  int bits = sizeOf(type) * 8;
  uint64_t own = a & llvm::maskTrailingOnes<uint64_t>(bits);
  auto word = uint32_t(a);
  switch (inst.op) {
  case Op::Rol:
  case Op::Ror: {
    int left = int((inst.op == Op::Rol ? b : -uint64_t(b)) & (bits - 1));
    return int64_t(own << left | own >> (bits - left) % bits);
  }
  case Op::Bfe: {
    int width = int(a & 31);
    int64_t field = c >> (b & 31) & llvm::maskTrailingOnes<uint32_t>(width);
    return width && isSigned(inst.result.type)
               ? llvm::SignExtend64(field, width)
               : field;
  }
  case Op::Bfi1:
    return llvm::maskTrailingOnes<uint32_t>(a & 31) << (b & 31);
  case Op::Bfi2:
    return (uint32_t(b) << std::countr_zero(word) % 32 & word) | (c & ~word);
  case Op::Bfrev:
    return llvm::reverseBits(word);
  case Op::Cbit:
    return std::popcount(own);
  case Op::Fbh:
    word = a < 0 ? ~word : word;
    return word ? std::countl_zero(word) : -1;
  case Op::Fbl:
    return word ? std::countr_zero(word) : -1;
  case Op::Lzd:
    return std::countl_zero(word);
  case Op::Quotient:
  case Op::Remainder:
    if (bits == 64)
      throw Unsupported();
    return b == 0 ? -1 : inst.op == Op::Quotient ? a / b : a % b;
  case Op::Dp4a:
    for (int shift = 0; shift < 32; shift += 8) {
      auto byteOf = [&](int64_t value, int source) -> int64_t {
        return isSigned(inst.sources[source].type) ? int8_t(value >> shift)
                                                   : uint8_t(value >> shift);
      };
      a = int64_t(uint64_t(a) + byteOf(b, 1) * byteOf(c, 2));
    }
    return a;
  default:
    throw Unsupported();
  }
}

/// Leaves the result in `in.a`.
XETUNE_VECTORIZED static void operate(Thread &thread, const Instruction &inst,
                                      uint32_t enabled, Operands<int64_t> &in) {
  // Unsigned, so that the results wrap.
  using Bits = uint64_t;
  auto each = [&](const auto &function) __attribute__((always_inline)) {
    forLanes(inst.lanes, [&](int i) {
      in.a[i] = int64_t(function(Bits(in.a[i]), Bits(in.b[i]), Bits(in.c[i])));
    });
  };
  bool isWide = sizeOf(inst.sources[0].type) == 8;
  Bits shifts = isWide || sizeOf(inst.result.type) == 8 ? 63 : 31;
  switch (inst.op) {
  case Op::Add:
    return each([](Bits a, Bits b, Bits) { return a + b; });
  case Op::Add3:
    return each([](Bits a, Bits b, Bits c) { return a + b + c; });
  case Op::Mul:
    return each([](Bits a, Bits b, Bits) { return a * b; });
  case Op::Mad:
    return each([](Bits a, Bits b, Bits c) { return a + b * c; });
  case Op::Avg:
    return each([](Bits a, Bits b, Bits) { return int64_t(a + b + 1) >> 1; });
  case Op::Not:
    return each([](Bits a, Bits, Bits) { return ~a; });
  case Op::And:
    return each([](Bits a, Bits b, Bits) { return a & b; });
  case Op::Or:
    return each([](Bits a, Bits b, Bits) { return a | b; });
  case Op::Xor:
    return each([](Bits a, Bits b, Bits) { return a ^ b; });
  case Op::Shl:
    return each([=](Bits a, Bits b, Bits) { return a << (b & shifts); });
  case Op::Shr:
    return each(
        [=, own = isWide ? ~Bits{0} : 0xFFFFFFFF](Bits a, Bits b, Bits) {
          return (a & own) >> (b & shifts);
        });
  case Op::Asr:
    return each(
        [=](Bits a, Bits b, Bits) { return int64_t(a) >> (b & shifts); });
  case Op::Bfn: {
    std::array<Bits, 8> table;
    for (size_t row = 0; row < table.size(); ++row)
      table[row] = -Bits(inst.function >> row & 1);
    auto pick = [](Bits bit, Bits zero, Bits one) {
      return zero ^ (bit & (zero ^ one));
    };
    return each([=](Bits a, Bits b, Bits c) {
      return pick(
          c, pick(b, pick(a, table[0], table[1]), pick(a, table[2], table[3])),
          pick(b, pick(a, table[4], table[5]), pick(a, table[6], table[7])));
    });
  }
  case Op::Mac:
  case Op::Mach:
  case Op::Macl:
  case Op::Addc:
  case Op::Subb:
    return accumulate(thread, inst, enabled, in);
  default:
    for (int i = 0; i < inst.lanes; ++i)
      in.a[i] = integerLane(inst, in.a[i], in.b[i], in.c[i]);
  }
}

/// The bits that the hardware's math unit returns are not public, so these are
/// the C library's. The first step of a correctly rounded division or square
/// root may give the final result and skip the other steps. Here it always
/// does.
template <typename T>
static T floatLane(Op op, T a, T b) {
  switch (op) {
  case Op::Frc:
    return a - std::floor(a);
  case Op::Rndd:
    return std::floor(a);
  case Op::Rnde:
    return T(roundeven(a));
  case Op::Rndu:
    return std::ceil(a);
  case Op::Rndz:
    return std::trunc(a);
  case Op::Inv:
    return 1 / a;
  case Op::Log:
    return std::log2(a);
  case Op::Exp:
    return std::exp2(a);
  case Op::Sqrt:
  case Op::Rsqtm:
    return std::sqrt(a);
  case Op::Rsqrt:
    return T(1 / std::sqrt(double{a}));
  case Op::Sin:
    return std::sin(a);
  case Op::Cos:
    return std::cos(a);
  case Op::Tanh:
    return std::tanh(a);
  case Op::Sigm:
    return T(1 / (1 + std::exp(-double{a})));
  case Op::Pow:
    return std::pow(std::fabs(a), b);
  case Op::Fdiv:
  case Op::Invm:
    return a / b;
  default:
    throw Unsupported();
  }
}

template <typename T>
XETUNE_VECTORIZED static void operate(Thread &thread, const Instruction &inst,
                                      uint32_t enabled, Operands<T> &in) {
  auto &a = in.a, &b = in.b, &c = in.c;
  switch (inst.op) {
  case Op::Add:
    return forLanes(inst.lanes, [&](int i) { a[i] += b[i]; });
  case Op::Mul:
    return forLanes(inst.lanes, [&](int i) { a[i] *= b[i]; });
  case Op::Mad:
    return forLanes(inst.lanes,
                    [&](int i) { a[i] = std::fma(b[i], c[i], a[i]); });
  case Op::Mac:
    if (isInteger(inst.result.type))
      throw Unsupported();
    load(thread, impliedAccumulator(inst), inst.lanes, enabled, c);
    return forLanes(inst.lanes,
                    [&](int i) { a[i] = std::fma(a[i], b[i], c[i]); });
  default:
    for (int i = 0; i < inst.lanes; ++i)
      a[i] = floatLane(inst.op, a[i], b[i]);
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
    uint32_t first = inst.op == Op::Csel ? compare(inst, in.c, {})
                     : inst.condition == Condition::None ? predicate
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
