// Every listed mapping but the transposing one is the same in bytes: lay a
// block out densely, cut it into rows of 16 units, and give lane l column l.
#include "measure/cpu/Collectives.h"
#include "measure/emulator/Dpas.h"
#include "space/Layout.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace xetune {

/// Transposes a square of units whose rows have 16 bytes, by interleaving its
/// two halves once for each bit of a row number.
template <typename Unit, size_t... I>
static void transposeSquare(const std::byte *from, size_t fromStride,
                            std::byte *to, size_t toStride,
                            std::index_sequence<I...>) {
  using Row [[gnu::vector_size(16)]] = Unit;
  constexpr size_t kSide = sizeof...(I);
  Row rows[kSide];
  (std::memcpy(&rows[I], from + I * fromStride, sizeof(Row)), ...);
#pragma GCC unroll 4
  for (size_t bit = 1; bit < kSide; bit *= 2) {
    Row next[kSide];
#pragma GCC unroll 8
    for (size_t i = 0; i < kSide / 2; ++i) {
      Row a = rows[i];
      Row b = rows[i + kSide / 2];
      next[2 * i] = __builtin_shufflevector(a, b, (I / 2 + I % 2 * kSide)...);
      next[2 * i + 1] =
          __builtin_shufflevector(a, b, (kSide / 2 + I / 2 + I % 2 * kSide)...);
    }
    ((rows[I] = next[I]), ...);
  }
  (std::memcpy(to + I * toStride, &rows[I], sizeof(Row)), ...);
}

template <typename Unit>
static void transpose(const std::byte *from, size_t fromStride, size_t rows,
                      size_t columns, std::byte *to, size_t toStride) {
  constexpr size_t kSide = 16 / sizeof(Unit);
  bool squares = rows % kSide == 0 && columns % kSide == 0;
  size_t step = squares ? kSide : 1;
  for (size_t row = 0; row < rows; row += step) {
    for (size_t column = 0; column < columns; column += step) {
      const std::byte *source = from + row * fromStride + column * sizeof(Unit);
      std::byte *target = to + column * toStride + row * sizeof(Unit);
      if (squares)
        transposeSquare<Unit>(source, fromStride, target, toStride,
                              std::make_index_sequence<kSide>());
      else
        std::memcpy(target, source, sizeof(Unit));
    }
  }
}

void moveBlocks(WorkgroupMemory &memory, Actor actor,
                const BlockMessage &message, const BlockArguments &at,
                std::byte *lanes, uint32_t laneStride) {
  int64_t elementBytes = message.bits / 8;
  int64_t rowBytes = message.width * elementBytes;
  int64_t unit = std::max(elementBytes, rowBytes / kLanes);
  int64_t perLane = ceilDiv(message.height * rowBytes, kLanes * unit);
  auto turn = unit == 2 ? transpose<uint16_t> : transpose<uint8_t>;
  if (unit == 4)
    turn = transpose<uint32_t>;

  for (int64_t block = 0; block < message.count; ++block) {
    std::byte *own = lanes + block * perLane * unit;
    if (message.op != BlockOp::Write && rowBytes == kLanes * unit)
      if (const std::byte *rows = memory.viewBlock(message, at, block)) {
        turn(rows, at.pitch, perLane, kLanes, own, laneStride);
        continue;
      }

    std::array<std::byte, size_t{32} * 64> dense{};
    if (message.op == BlockOp::Write)
      turn(own, laneStride, kLanes, perLane, dense.data(), kLanes * unit);
    memory.moveBlock(message, at, block, actor, dense.data(), rowBytes);
    if (message.op == BlockOp::ReadTranspose)
      for (int64_t lane = 0; lane < kLanes; ++lane)
        std::memcpy(own + lane * laneStride, &dense[lane * rowBytes], rowBytes);
    else if (message.op != BlockOp::Write)
      turn(dense.data(), kLanes * unit, perLane, kLanes, own, laneStride);
  }
}

void multiplyLanes(const MatrixMad &mad, const std::byte *a, const std::byte *b,
                   const std::byte *accumulator, std::byte *result) {
  Precision precision{Precision::Signed, 8};
  if (!isInteger(mad.type))
    precision = {
        mad.type == ElementType::F16 ? Precision::Half : Precision::Bfloat, 16};
  Precision ofB = precision;
  if (mad.codes != MatrixMad::LikeA)
    ofB = {mad.codes == MatrixMad::Signed4 ? Precision::Signed
                                           : Precision::Unsigned,
           4};
  DpasShape shape{precision, ofB, 8};
  if (mad.rows == shape.rows)
    return dpasByLane(shape, a, b, accumulator, result);

  auto rows = size_t(mad.rows);
  std::array<std::array<uint16_t, 8>, kLanes> ofA{};
  std::array<std::array<uint32_t, 8>, kLanes> sums{};
  for (size_t lane = 0; lane < kLanes; ++lane) {
    std::memcpy(&ofA[lane], a + lane * rows * 2, rows * 2);
    std::memcpy(&sums[lane], accumulator + lane * rows * 4, rows * 4);
  }
  auto *padded = reinterpret_cast<std::byte *>(sums.data());
  dpasByLane(shape, reinterpret_cast<std::byte *>(ofA.data()), b, padded,
             padded);
  for (size_t lane = 0; lane < kLanes; ++lane)
    std::memcpy(result + lane * rows * 4, &sums[lane], rows * 4);
}

} // namespace xetune
