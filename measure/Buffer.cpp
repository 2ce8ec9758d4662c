#include "measure/Buffer.h"

#include "space/BlockIo.h"
#include "space/Error.h"
#include "space/Text.h"

#include "llvm/ADT/APFloat.h"

#include <Eigen/Core>
#include <tbb/parallel_for.h>

#include <atomic>
#include <cstring>

namespace xetune {

constexpr std::byte kPoison{0x7F};

static uint64_t nextStamp() {
  static std::atomic<uint64_t> last;
  return ++last;
}

namespace {
template <const llvm::fltSemantics &(*Format)()>
class Float8 {
public:
  Float8() = default;
  explicit Float8(float value) {
    llvm::APFloat number(value);
    bool isInexact = false;
    number.convert(Format(), llvm::RoundingMode::NearestTiesToEven, &isInexact);
    bits = number.bitcastToAPInt().getZExtValue();
  }
  explicit operator double() const {
    return llvm::APFloat(Format(), llvm::APInt(8, bits)).convertToDouble();
  }

private:
  uint8_t bits = 0;
};
} // namespace

/// Calls `visit` with a value of the C++ type that holds `type`.
template <typename Visit>
static auto withType(ElementType type, const Visit &visit) {
  switch (type) {
  case ElementType::F16:
    return visit(Eigen::half());
  case ElementType::BF16:
    return visit(Eigen::bfloat16());
  case ElementType::F8E4M3:
    return visit(Float8<llvm::APFloat::Float8E4M3FN>());
  case ElementType::F8E5M2:
    return visit(Float8<llvm::APFloat::Float8E5M2>());
  case ElementType::I16:
    return visit(int16_t());
  case ElementType::I8:
    return visit(int8_t());
  case ElementType::U8:
  case ElementType::F8E8M0:
  case ElementType::F4E2M1:
    return visit(uint8_t());
  case ElementType::I32:
    return visit(int32_t());
  case ElementType::F32:
    break;
  }
  return visit(float());
}

/// Integers wrap, as they do on the GPU.
template <typename T>
static T narrow(double value) {
  if constexpr (std::is_integral_v<T>)
    return T(int64_t(value));
  else
    return T(float(value));
}

Buffer::Buffer(const Tensor &tensor)
    : described(tensor.stored()),
      data(static_cast<std::byte *>(std::aligned_alloc(
               kTensorAlignment, roundUp(described.bytes(), kTensorAlignment))),
           std::free),
      version(nextStamp()) {
  if (!data)
    throw MachineError(cat("out of memory for the ", described.bytes(),
                           " bytes of tensor ", described.name));
}

Buffer Buffer::clone() const {
  Buffer copy(described);
  std::ranges::copy(bytes(), copy.data.get());
  return copy;
}

std::span<const std::byte> Buffer::bytes() const {
  return {data.get(), size_t(described.bytes())};
}

std::span<std::byte> Buffer::mutableBytes() {
  version = nextStamp();
  return {data.get(), size_t(described.bytes())};
}

void Buffer::read(int64_t first, std::span<double> values) const {
  withType(described.type, [&]<typename T>(T) {
    const T *from = reinterpret_cast<const T *>(data.get()) + first;
    for (double &value : values)
      value = double(*from++);
  });
}

void Buffer::write(int64_t first, std::span<const double> values) {
  withType(described.type, [&]<typename T>(T) {
    std::ranges::transform(values,
                           reinterpret_cast<T *>(mutableBytes().data()) + first,
                           narrow<T>);
  });
}

void Buffer::poison() { std::ranges::fill(mutableBytes(), kPoison); }

void Buffer::generate(
    uint64_t seed,
    const std::function<double(int64_t, RandomStream &)> &element) {
  withType(described.type, [&]<typename T>(T) {
    T *elements = reinterpret_cast<T *>(mutableBytes().data());
    tbb::parallel_for(int64_t{0}, product(described.shape), [&](int64_t i) {
      RandomStream random(seed, i);
      elements[i] = narrow<T>(element(i, random));
    });
  });
}

void Buffer::fill(Fill kind, uint64_t seed) {
  ElementType type = described.type;
  if (type == ElementType::U8)
    fillBetween(0, UINT8_MAX, seed);
  else if (kind == Fill::SmallIntegers)
    fillBetween(-2, 2, seed);
  else if (kind == Fill::Wide)
    generate(seed, [&](int64_t, RandomStream &r) { return r.wide(type); });
  else if (isInteger(type))
    fillBetween(-128, 127, seed);
  else
    generate(seed, [](int64_t, RandomStream &r) { return r.nearOne(); });
}

void Buffer::fillBetween(int64_t low, int64_t high, uint64_t seed) {
  generate(seed, [&](int64_t, RandomStream &random) {
    return double(random.between(low, high));
  });
}

/// The bits of a float, of which a quarter have a zero, subnormal, infinite or
/// NaN value. A NaN is quiet, since a mere copy may quieten a signalling one.
static uint32_t anyFloat(ElementType type, RandomStream &random) {
  uint32_t sign = 1U << (8 * byteSize(type) - 1);
  uint32_t fraction = (1U << (precisionOf(type) - 1)) - 1;
  uint32_t exponent = (sign - 1) & ~fraction;
  auto bits = uint32_t(random.bits());
  if (random.oneIn(4)) {
    bits = random.oneIn(2) ? bits | exponent : bits & ~exponent;
    bits &= random.oneIn(2) ? ~fraction : ~0U;
  }
  bool isNan = (bits & exponent) == exponent && (bits & fraction) != 0;
  return isNan ? bits | (fraction + 1) / 2 : bits;
}

void Buffer::fillBits(uint64_t seed) {
  ElementType type = described.type;
  if (isInteger(type))
    return fill(Fill::Wide, seed);
  std::byte *elements = mutableBytes().data();
  tbb::parallel_for(int64_t{0}, product(described.shape), [&](int64_t i) {
    RandomStream random(seed, i);
    uint32_t bits = anyFloat(type, random);
    std::memcpy(elements + i * byteSize(type), &bits, byteSize(type));
  });
}

double roundTo(ElementType type, double value) {
  return withType(type,
                  [&]<typename T>(T) { return double(narrow<T>(value)); });
}

double poisonValue(ElementType type) {
  Buffer one({"", type, {1}});
  one.poison();
  double value = 0;
  one.read(0, {&value, 1});
  return value;
}

} // namespace xetune
