// A times an MXFP4 B. At workgroup level, MLIR 22 fails on the reshape that
// spreads a scale over its block.
//
// The codes are decoded to A's type, and each block's products are scaled in
// f32. Scaling the weights instead would overflow or lose them in f16, whose
// exponent has five bits to the scale's eight.
#include "codegen/kernels/matmul/ScaledProduct.h"

#include "codegen/kernels/Lanes.h"
#include "codegen/kernels/matmul/MatmulMainLoop.h"
#include "space/Error.h"

namespace xetune {

static Tile withBits(KernelWriter &w, std::string_view op, const Tile &words,
                     uint32_t bits) {
  return w.apply(op, {words, w.splatLike(int32_t(bits), words)});
}

namespace {

/// Strings of eight codes, each taken apart into two groups of bits of four
/// times its value. Those are 2 to 24, whose exponents have the top bit set and
/// differ in the two lowest, in both f16 and bf16. So decoding takes integer
/// logic alone.
struct Codes {
  /// In bits 3 and 2 of each code: its sign, and whether it is not zero.
  Tile top;
  /// In bits 2 to 0: the low bits of the exponent, and the mantissa.
  Tile low;
};

constexpr double kDecodedScale = 4;
constexpr uint32_t kEachCode = 0x11111111;

} // namespace

static Codes takeApart(KernelWriter &w, const Tile &bytes) {
  auto either = [&](const Tile &a, const Tile &b) {
    return w.apply("arith.ori", {a, b});
  };
  Tile words = w.cast("vector.bitcast", bytes, ElementType::I32,
                      {lanes::count(bytes) / 4});
  Tile halved = withBits(w, "arith.shrui", words, 1);
  Tile hasExponent = either(halved, withBits(w, "arith.shrui", words, 2));
  Tile notZero = withBits(w, "arith.shli", either(words, hasExponent), 2);
  Tile signs = withBits(w, "arith.andi", words, 8 * kEachCode);
  // Code 1 is subnormal: its bit is the leading one, not a mantissa.
  return {
      .top = either(signs, withBits(w, "arith.andi", notZero, 4 * kEachCode)),
      .low = w.apply("arith.andi", {words, withBits(w, "arith.ori", hasExponent,
                                                    14 * kEachCode)})};
}

/// The `index`-th 16 codes, as a dpas operand.
static Tile decode(KernelWriter &w, const Codes &codes, int64_t index,
                   ElementType type) {
  auto place = [&](const Tile &words, uint32_t shift, uint32_t bits) {
    std::vector<Tile> copies(4, lanes::element(w, words, 2 * index));
    copies.resize(8, lanes::element(w, words, 2 * index + 1));
    Tile shifted = w.apply("arith.shrui",
                           {lanes::vectorOf(w, copies),
                            lanes::integers(w, {0, 8, 16, 24, 0, 8, 16, 24})});
    // The product has a byte's low code in its low half, and the other above.
    Tile pairs =
        withBits(w, "arith.muli", withBits(w, "arith.andi", shifted, 0xFF),
                 0x1001U << shift);
    return withBits(w, "arith.andi", pairs, (bits << shift) * 0x10001);
  };
  Tile top = place(codes.top, 12, 0b1100);
  Tile low = place(codes.low, type == ElementType::F16 ? 9 : 6, 0b0111);
  return w.let("B_operand",
               w.cast("vector.bitcast", w.apply("arith.ori", {top, low}), type,
                      {kLanes}));
}

/// An E8M0 byte is the exponent of an f32, but for 0, which is 2^-127, and 255,
/// which is NaN. The top bit of the mantissa mends both.
static Tile decodeScale(KernelWriter &w, const Tile &byte) {
  Tile exponent = w.cast("arith.extui", byte, ElementType::I32, {});
  Tile bits = withBits(w, "arith.shli", exponent, 23);
  Tile below = withBits(w, "arith.addi", exponent, -1U);
  Condition isOrdinary =
      w.compare("arith.cmpi ult", below, w.splatLike(254, below));
  bits = w.select(isOrdinary, bits, withBits(w, "arith.ori", bits, 1U << 22));
  Tile scale = w.cast("arith.bitcast", bits, ElementType::F32, {});
  return w.apply("arith.mulf", {scale, lanes::scalar(w, 1 / kDecodedScale)});
}

namespace {

class ScaledWriter : MatmulMainLoop {
public:
  ScaledWriter(KernelWriter &w, const Matmul &mm, const Point &p)
      : MatmulMainLoop(w, mm, p),
        scales(matrixOf(w, mm.tensors()[2].stored())) {
    Position own = w.subgroupOffsets({p[WgM], p[WgN]}, layouts.c);
    corner = {.row = w.let("sg_row", origin.row + own[0]),
              .column = w.let("sg_column", origin.column + own[1])};
    own = w.subgroupOffsets({p[KTile] / kScaleBlock, p[WgN]},
                            packedLayout(mm, p, kScaleBlock));
    Index column = origin.column + own[1] + w.laneId();
    for (int64_t j = 0; j < tiling.roundsN; ++j)
      for (int64_t left = 0; left < p[SgN]; left += kLanes)
        scaleColumns.push_back(w.let(
            "scale_column", minimum(column + (j * round[1] + left), mm.n - 1)));
  }

  void write() {
    prefetchPrologue();
    int64_t down = p[SgM] / p[DpasM];
    int64_t across = p[SgN] / kLanes;
    std::vector<Tile> sums(tiling.roundsM * down * scaleColumns.size(), zero());
    sums = loopOverK(sums, [&](const Index &k, std::vector<Tile> carried) {
      prefetchAhead(k);
      for (int64_t done = 0; done < p[KTile]; done += mm.b.leastDepth())
        multiply(k + done, carried);
      return carried;
    });

    Matrix to = p[SplitK] == 1 ? matrixOf(w, mm.tensors().back()) : partials();
    auto sum = sums.begin();
    for (int64_t i = 0; i < tiling.roundsM * down; ++i)
      for (int64_t j = 0; j < tiling.roundsN * across; ++j)
        storeTile(w, to,
                  {.row = rowIn(i / down) + i % down * p[DpasM],
                   .column = columnIn(j / across) + j % across * kLanes},
                  w.convert(*sum++, to.type));
  }

private:
  Tile zero() { return w.splat(0, ElementType::F32, {p[DpasM]}); }
  // Where the subgroup's tile starts in a round.
  Index rowIn(int64_t i) const { return corner.row + i * round[0]; }
  Index columnIn(int64_t j) const { return corner.column + j * round[1]; }

  /// For each 16 of the subgroup's columns, the codes of one message's depth.
  std::vector<Codes> loadCodes(const Index &k) {
    Shape message = packedLayout(mm, p, mm.b.packing()).instData;
    int64_t depth = mm.b.narrowest();
    std::vector<Codes> codes;
    for (int64_t j = 0; j < tiling.roundsN; ++j) {
      Fragments bytes = loadFragments(
          w, b, {.row = k / mm.b.packing(), .column = columnIn(j)},
          {.tile = {depth, p[SgN]},
           .message = message,
           .fragmentRows = depth,
           .packed = true});
      for (const Tile &fragment : bytes.front())
        codes.push_back(takeApart(w, fragment));
    }
    return codes;
  }

  Fragments loadA(const Index &k) {
    Fragments all;
    for (int64_t i = 0; i < tiling.roundsM; ++i)
      for (std::vector<Tile> &row :
           loadFragments(w, a, {.row = rowIn(i), .column = k},
                         {.tile = {p[SgM], kScaleBlock},
                          .message = layouts.loadA.instData,
                          .fragmentRows = p[DpasM]}))
        all.push_back(std::move(row));
    return all;
  }

  /// A block past the end of K borrows the last scale; its products are zero.
  std::vector<Tile> loadScales(const Index &k) {
    Index rowStart = minimum(k / kScaleBlock, scales.shape[0] - 1) * mm.n;
    std::vector<Tile> bytes;
    bytes.reserve(scaleColumns.size());
    for (const Index &column : scaleColumns)
      bytes.push_back(lanes::loadChunk(w, scales.address, scales.type,
                                       rowStart + column, 1));
    return bytes;
  }

  /// Adds the products of the two blocks that start at `k`.
  void multiply(const Index &k, std::vector<Tile> &sums) {
    std::vector<Codes> codes = loadCodes(k);
    for (int64_t block : {0, 1}) {
      Index at = k + block * kScaleBlock;
      std::vector<Tile> scaleBytes = loadScales(at);
      Fragments left = loadA(at);
      for (size_t j = 0; j < codes.size(); ++j) {
        std::array right = {decode(w, codes[j], 2 * block, mm.dtype),
                            decode(w, codes[j], 2 * block + 1, mm.dtype)};
        Tile scale = w.let("scale", decodeScale(w, scaleBytes[j]));
        for (size_t i = 0; i < left.size(); ++i) {
          Tile products = w.dpas(left[i][1], right[1],
                                 w.dpas(left[i][0], right[0], zero()));
          Tile &sum = sums[i * codes.size() + j];
          sum = w.let("acc", w.apply("math.fma", {products, scale, sum}));
        }
      }
    }
  }

  Matrix scales;
  /// Where the subgroup's tile starts in the first round.
  Place corner;
  /// This lane's column in each 16, kept inside the matrix.
  std::vector<Index> scaleColumns;
};

} // namespace

void writeScaledProduct(KernelWriter &w, const Matmul &mm, const Point &p) {
  if (p[KTile] % mm.b.leastDepth() != 0 || p[SgM] % p[DpasM] != 0)
    throw CandidateError(Status::CompileError,
                         "the tiles do not divide into instructions");
  checkNotReplicated({p[WgM], p[WgN]}, MatmulLayouts(mm, p).c);
  ScaledWriter(w, mm, p).write();
}

} // namespace xetune
