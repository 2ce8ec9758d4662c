#include "measure/Buffer.h"

#include "measure/Gaps.h"
#include "space/Error.h"
#include "space/Text.h"

#include "llvm/ADT/APFloat.h"

#include <Eigen/Core>

#include <array>
#include <atomic>
#include <bit>
#include <cstring>

namespace xetune {

static uint64_t nextStamp() {
  static std::atomic<uint64_t> last;
  return ++last;
}

namespace {
/// APFloat is slow, so it only fills tables.
template <const llvm::fltSemantics &(*Format)()>
class Float8 {
public:
  Float8() = default;
  /// Of a float's lower half, rounding only asks whether it is zero.
  explicit Float8(float value) {
    static const auto codes = [] {
      std::array<uint8_t, 1 << 16> all{};
      for (uint32_t top = 0; top < all.size(); ++top) {
        llvm::APFloat number(std::bit_cast<float>(top << 16));
        bool isInexact = false;
        number.convert(Format(), llvm::RoundingMode::NearestTiesToEven,
                       &isInexact);
        all[top] = number.bitcastToAPInt().getZExtValue();
      }
      return all;
    }();
    auto word = std::bit_cast<uint32_t>(value);
    bits = codes[word >> 16 | uint32_t(uint16_t(word) != 0)];
  }
  explicit operator double() const {
    static const auto values = [] {
      std::array<double, 1 << 8> all{};
      for (size_t code = 0; code < all.size(); ++code)
        all[code] =
            llvm::APFloat(Format(), llvm::APInt(8, code)).convertToDouble();
      return all;
    }();
    return values[bits];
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
      memory(std::make_unique<LazyBytes>(described.bytes())),
      version(nextStamp()) {
  if (!memory->data())
    throw MachineError(cat("out of memory for the ", described.bytes(),
                           " bytes of tensor ", described.name));
  if (!described.strides.empty())
    poison();
}

Buffer Buffer::clone() const {
  Buffer copy(described);
  std::ranges::copy(bytes(), copy.mutableBytes().begin());
  return copy;
}

void Buffer::mirror(const Buffer &source) {
  defineBytes(
      [from = source.memory.get()](int64_t offset, std::span<std::byte> part) {
        from->need(offset, std::ssize(part));
        std::copy_n(from->data() + offset, part.size(), part.begin());
      });
}

std::span<const std::byte> Buffer::bytes() const {
  memory->needAll();
  return {memory->data(), size_t(described.bytes())};
}

std::span<std::byte> Buffer::mutableBytes() {
  return {lazyBytes().data(), bytes().size()};
}

const LazyBytes &Buffer::lazyBytes() {
  version = nextStamp();
  return *memory;
}

/// Gives `visit` the elements from a row-major index on, in pieces that lie
/// together in memory.
template <typename T>
static void forEachPiece(const Tensor &tensor, const LazyBytes &memory,
                         int64_t index, size_t count, const auto &visit) {
  for (int64_t end = index + int64_t(count); index < end;) {
    int64_t length = end - index;
    if (!tensor.strides.empty())
      length =
          std::min(length, tensor.shape.back() - index % tensor.shape.back());
    int64_t offset = offsetOf(tensor, index);
    memory.need(int64_t(offset * sizeof(T)), int64_t(length * sizeof(T)));
    visit(std::span(reinterpret_cast<T *>(memory.data()) + offset, length));
    index += length;
  }
}

void Buffer::read(int64_t first, std::span<double> values) const {
  withType(described.type, [&]<typename T>(T) {
    double *to = values.data();
    forEachPiece<T>(described, *memory, first, values.size(),
                    [&](std::span<T> piece) {
                      for (T element : piece)
                        *to++ = double(element);
                    });
  });
}

void Buffer::write(int64_t first, std::span<const double> values) {
  withType(described.type, [&]<typename T>(T) {
    const double *from = values.data();
    forEachPiece<T>(described, lazyBytes(), first, values.size(),
                    [&](std::span<T> piece) {
                      for (T &element : piece)
                        element = narrow<T>(*from++);
                    });
  });
}

void Buffer::defineBytes(LazyBytes::Maker maker) {
  version = nextStamp();
  if (described.strides.empty())
    return memory->define(std::move(maker));
  memory->define([gaps = Gaps(described), maker = std::move(maker)](
                     int64_t offset, std::span<std::byte> part) {
    maker(offset, part);
    gaps.paint(offset, part);
  });
}

void Buffer::poison() {
  defineBytes([](int64_t, std::span<std::byte> part) {
    std::ranges::fill(part, kPoison);
  });
}

void Buffer::define(std::function<void(int64_t, std::span<double>)> elements) {
  if (!described.strides.empty())
    elements = [gaps = Gaps(described), byIndex = std::move(elements)](
                   int64_t first, std::span<double> values) {
      std::ranges::fill(values, 0);
      gaps.forEachRun(
          first, first + std::ssize(values), [&](const Gaps::Run &run) {
            if (run.index >= 0)
              byIndex(run.index, values.subspan(run.offset - first, run.count));
          });
    };
  withType(described.type, [&]<typename T>(T) {
    defineBytes([elements = std::move(elements)](int64_t offset,
                                                 std::span<std::byte> part) {
      std::array<double, LazyBytes::kPartBytes / sizeof(T)> room;
      std::span values(room.data(), part.size() / sizeof(T));
      elements(offset / int64_t(sizeof(T)), values);
      std::ranges::transform(values, reinterpret_cast<T *>(part.data()),
                             [](double value) { return narrow<T>(value); });
    });
  });
}

void Buffer::generate(
    uint64_t seed,
    const std::function<double(int64_t, RandomStream &)> &element) {
  draw(seed, std::cref(element));
  memory->needAll();
}

void Buffer::fill(Fill kind, uint64_t seed) {
  ElementType type = described.type;
  if (type == ElementType::U8)
    fillBetween(0, UINT8_MAX, seed);
  else if (kind == Fill::SmallIntegers)
    fillBetween(-2, 2, seed);
  else if (kind == Fill::Wide)
    draw(seed, [type](int64_t, RandomStream &r) { return r.wide(type); });
  else if (isInteger(type))
    fillBetween(-128, 127, seed);
  else
    draw(seed, [](int64_t, RandomStream &r) { return r.nearOne(); });
}

void Buffer::fillBetween(int64_t low, int64_t high, uint64_t seed) {
  draw(seed, [=](int64_t, RandomStream &random) {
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
  defineBytes([=](int64_t offset, std::span<std::byte> part) {
    int64_t size = byteSize(type);
    for (int64_t at = 0; at < std::ssize(part); at += size) {
      RandomStream random(seed, (offset + at) / size);
      uint32_t bits = anyFloat(type, random);
      std::memcpy(&part[at], &bits, size);
    }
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
