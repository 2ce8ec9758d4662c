#include "measure/Buffer.h"

#include "space/BlockIo.h"
#include "space/Error.h"
#include "space/Text.h"

#include <Eigen/Core>
#include <tbb/parallel_for.h>

#include <atomic>

namespace xetune {

constexpr std::byte kPoison{0x7F};

static uint64_t nextStamp() {
  static std::atomic<uint64_t> last;
  return ++last;
}

/// Calls `visit` with a value of the C++ type that holds `type`.
template <typename Visit>
static auto withType(ElementType type, const Visit &visit) {
  switch (type) {
  case ElementType::F16:
    return visit(Eigen::half());
  case ElementType::BF16:
    return visit(Eigen::bfloat16());
  case ElementType::I8:
    return visit(int8_t());
  case ElementType::U8:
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

Buffer::Buffer(Tensor tensor)
    : described(std::move(tensor)),
      data(static_cast<std::byte *>(std::aligned_alloc(
               kTensorAlignment, roundUp(described.bytes(), kTensorAlignment))),
           std::free),
      version(nextStamp()) {
  if (!data)
    throw MachineError(cat("out of memory for the ", described.bytes(),
                           " bytes of tensor ", described.name));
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

/// SplitMix64's output function: each element is drawn on its own, so that any
/// number of threads give the same data.
static uint64_t scramble(uint64_t x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

void Buffer::fill(Fill kind, uint64_t seed) {
  // Floats are multiples of 2^-11, so that none is subnormal in f16: whether
  // the GPU flushes those is not specified.
  if (kind == Fill::SmallIntegers)
    fillBetween(-2, 2, seed);
  else if (isInteger(described.type))
    fillBetween(-128, 127, seed);
  else
    fillBetween(-2048, 2047, seed, 0x1p-11);
}

void Buffer::fillBetween(int64_t low, int64_t high, uint64_t seed,
                         double scale) {
  uint64_t count = high - low + 1;
  withType(described.type, [&]<typename T>(T) {
    T *elements = reinterpret_cast<T *>(mutableBytes().data());
    uint64_t start = scramble(seed);
    tbb::parallel_for(int64_t{0}, product(described.shape), [&](int64_t i) {
      uint64_t bits = scramble(start + i * 0x9E3779B97F4A7C15) >> 32;
      elements[i] =
          narrow<T>(double(low + int64_t(bits * count >> 32)) * scale);
    });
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
