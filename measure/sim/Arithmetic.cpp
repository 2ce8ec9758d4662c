// The instructions that compute, as the EU chapter of Intel's Programmer's
// Reference Manual for Alchemist and the vISA documents in Intel's compiler
// describe them. Integers are computed in 64 bits, and cut to the result's
// type.
#include "measure/sim/Arithmetic.h"

#include "llvm/Support/MathExtras.h"

namespace xetune::sim {

/// The accumulator's channels that an instruction uses without naming them.
/// They lie in it as the result does in its register.
static Operand impliedAccumulator(const Instruction &inst) {
  Operand accumulator = inst.result;
  accumulator.kind = Operand::Register;
  accumulator.horizontal = std::max<uint8_t>(accumulator.horizontal, 1);
  accumulator.offset = kAccumulators + inst.result.offset % kRegisterBytes;
  if (int64_t(accumulator.elementOf(inst.lanes)) * sizeOf(accumulator.type) >
      int64_t(4) * kRegisterBytes)
    throw Unsupported();
  return accumulator;
}

static int32_t &highHalf(Thread &thread, const Operand &accumulator, int lane) {
  return thread.accumulatorsHigh[((accumulator.offset - kAccumulators) / 4 +
                                  accumulator.elementOf(lane)) %
                                 thread.accumulatorsHigh.size()];
}

void storeIntegers(Thread &thread, const Operand &result, int lanes,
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

XETUNE_VECTORIZED void operate(Thread &thread, const Instruction &inst,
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
XETUNE_VECTORIZED void operate(Thread &thread, const Instruction &inst,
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

template void operate(Thread &, const Instruction &, uint32_t,
                      Operands<float> &);
template void operate(Thread &, const Instruction &, uint32_t,
                      Operands<double> &);

} // namespace xetune::sim
