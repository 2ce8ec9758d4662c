// A times an MXFP4 B. At workgroup level, MLIR 22 fails on the reshape that
// spreads a scale over its block.
//
// The codes are decoded to A's type, and each block's products are scaled in
// f32. Scaling the weights instead would overflow or lose them in f16, whose
// exponent has five bits to the scale's eight.
#include "codegen/matmul/ScaledProduct.h"

#include "codegen/lanes/Blocks.h"
#include "codegen/matmul/MatmulWalk.h"
#include "space/Error.h"

namespace xetune {

static Tile withBits(KernelWriter &w, std::string_view op, const Tile &words,
                     uint32_t bits) {
  return w.apply(op, {words, w.splatLike(int32_t(bits), words)});
}

namespace {

/// Words of eight codes, each taken apart into two groups of bits of four times
/// its value. Those are 2 to 24, whose exponents have the top bit set and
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
  Tile words = lanes::cast(w, "vector.bitcast", bytes,
                           {"", ElementType::I32, {lanes::count(bytes) / 4}});
  Tile halved = withBits(w, "arith.shrui", words, 1);
  Tile hasExponent = either(halved, withBits(w, "arith.shrui", words, 2));
  Tile notZero = withBits(w, "arith.shli", either(words, hasExponent), 2);
  Tile signs = withBits(w, "arith.andi", words, 8 * kEachCode);
  // Code 1 is subnormal: its bit is the leading one, not a mantissa.
  return {either(signs, withBits(w, "arith.andi", notZero, 4 * kEachCode)),
          w.apply("arith.andi", {words, withBits(w, "arith.ori", hasExponent,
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
  return lanes::cast(w, "vector.bitcast", w.apply("arith.ori", {top, low}),
                     {"", type, {kLanes}});
}

/// An E8M0 byte is the exponent of an f32, but for 0, which is 2^-127, and 255,
/// which is NaN. The top bit of the mantissa mends both.
static Tile decodeScale(KernelWriter &w, const Tile &byte) {
  Tile exponent = lanes::cast(w, "arith.extui", byte, {"", ElementType::I32});
  Tile bits = withBits(w, "arith.shli", exponent, 23);
  Tile below = withBits(w, "arith.addi", exponent, -1U);
  Typed isOrdinary =
      lanes::compare(w, "arith.cmpi ult", below, w.splatLike(254, below));
  bits = lanes::select(w, isOrdinary, bits,
                       withBits(w, "arith.ori", bits, 1U << 22));
  Tile scale = lanes::cast(w, "arith.bitcast", bits, {"", ElementType::F32});
  return w.apply("arith.mulf", {scale, lanes::scalar(w, 1 / kDecodedScale)});
}

namespace {

class ScaledWriter : MatmulWalk {
public:
  ScaledWriter(KernelWriter &w, const Matmul &mm, const Point &p)
      : MatmulWalk(w, mm, p), scales(w.matrix(mm.tensors()[2])) {
    auto startOf = [&](const Shape &shape, const Layout &layout) {
      return w.subgroupStart(shape, layout, origin.row, origin.column);
    };
    auto [row, column] = startOf({p[WgM], p[WgN]}, layouts.c);
    Index scaleColumn = w.add(startOf({p[KTile] / kScaleBlock, p[WgN]},
                                      packedLayout(mm, p, kScaleBlock))[1],
                              lanes::id(w));
    for (int64_t i = 0; i < tiling.roundsM; ++i)
      rows.push_back(w.add(row, i * round[0]));
    for (int64_t j = 0; j < tiling.roundsN; ++j) {
      columns.push_back(w.add(column, j * round[1]));
      for (int64_t left = 0; left < p[SgN]; left += kLanes)
        scaleColumns.push_back(w.arith(
            "minui", w.add(scaleColumn, j * round[1] + left), mm.n - 1));
    }
  }

  void write() {
    start();
    int64_t down = p[SgM] / p[DpasM];
    int64_t across = p[SgN] / kLanes;
    std::vector<Tile> sums(rows.size() * down * scaleColumns.size(), zero());
    sums = walk(sums, [&](const Index &k, std::vector<Tile> carried) {
      prefetchAhead(k);
      for (int64_t done = 0; done < p[KTile]; done += mm.b.leastDepth())
        multiply(w.add(k, done), carried);
      return carried;
    });

    Matrix to = p[SplitK] == 1 ? w.matrix(mm.tensors().back()) : partials();
    auto sum = sums.begin();
    for (int64_t i = 0; i < tiling.roundsM * down; ++i) {
      Index row = w.add(rows[i / down], i % down * p[DpasM]);
      for (int64_t j = 0; j < tiling.roundsN * across; ++j) {
        Index column = w.add(columns[j / across], j % across * kLanes);
        lanes::storeBlock(w, w.convert(*sum++, to.type), to, row, column);
      }
    }
  }

private:
  Tile zero() { return w.splat(0, ElementType::F32, {p[DpasM]}, {}); }

  /// For each 16 of the subgroup's columns, the codes of one message's depth.
  std::vector<Codes> loadCodes(const Index &k) {
    Shape message = packedLayout(mm, p, mm.b.packing).instData;
    int64_t depth = mm.b.narrowest();
    Index row = w.arith("divui", k, mm.b.packing);
    std::vector<Codes> codes;
    for (const Index &column : columns) {
      lanes::Pieces bytes = lanes::loadBlocks(
          w, b, {{depth, p[SgN]}, message, depth, true}, row, column);
      for (const Tile &piece : bytes.front())
        codes.push_back(takeApart(w, piece));
    }
    return codes;
  }

  lanes::Pieces loadA(const Index &k) {
    lanes::Pieces all;
    for (const Index &row : rows)
      for (std::vector<Tile> &pieces : lanes::loadBlocks(
               w, a, {{p[SgM], kScaleBlock}, layouts.loadA.instData, p[DpasM]},
               row, k))
        all.push_back(std::move(pieces));
    return all;
  }

  /// A block past the end of K borrows the last scale; its products are zero.
  std::vector<Tile> loadScales(const Index &k) {
    Index block =
        w.arith("minui", w.arith("divui", k, kScaleBlock), scales.shape[0] - 1);
    Index rowStart = w.mul(block, mm.n);
    std::vector<Tile> bytes;
    bytes.reserve(scaleColumns.size());
    for (const Index &column : scaleColumns)
      bytes.push_back(lanes::loadChunk(w, scales.address, scales.type,
                                       w.add(rowStart, column), 1));
    return bytes;
  }

  /// Adds the products of the two blocks that start at `k`.
  void multiply(const Index &k, std::vector<Tile> &sums) {
    std::vector<Codes> codes = loadCodes(k);
    for (int64_t block : {0, 1}) {
      Index at = w.add(k, block * kScaleBlock);
      std::vector<Tile> scaleBytes = loadScales(at);
      lanes::Pieces left = loadA(at);
      for (size_t j = 0; j < codes.size(); ++j) {
        std::array right = {decode(w, codes[j], 2 * block, mm.dtype),
                            decode(w, codes[j], 2 * block + 1, mm.dtype)};
        Tile scale = decodeScale(w, scaleBytes[j]);
        for (size_t i = 0; i < left.size(); ++i) {
          Tile products = w.dpas(left[i][1], right[1],
                                 w.dpas(left[i][0], right[0], zero()));
          Tile &sum = sums[i * codes.size() + j];
          sum = lanes::apply(w, "math.fma", {products, scale, sum});
        }
      }
    }
  }

  Matrix scales;
  /// Where the subgroup's tile starts in each round.
  std::vector<Index> rows, columns;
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
