// A times an MXFP4 B. MLIR 22 can neither unpack the bytes nor spread a scale
// over its block at workgroup level, since both take a reshape.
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

/// Turns eight bytes into the 16 values of a dpas operand.
static Tile decode(KernelWriter &w, const Tile &bytes, ElementType type) {
  // The exponent and mantissa of a code, at bits 11 to 9 of an f16, make its
  // value times 2^-14. Each product puts one code's bits in each half of a
  // word.
  Tile words =
      lanes::cast(w, "arith.extui", bytes, {"", ElementType::I32, {8}});
  auto place = [&](int shift, uint32_t mask) {
    return withBits(w, "arith.andi",
                    withBits(w, "arith.muli", words, 0x1001U << shift),
                    mask * 0x10001U);
  };
  Tile magnitudes = place(9, 0x0E00);
  Tile small =
      lanes::cast(w, "vector.bitcast",
                  w.apply("arith.ori", {magnitudes, place(12, 0x8000)}),
                  {"", ElementType::F16, {16}});
  Tile values = w.apply("arith.mulf", {small, w.splatLike(0x1p14, small)});
  if (type == ElementType::F16)
    return values;

  // Each value is exact in the upper half of its f32, so nothing needs
  // rounding.
  Tile halves =
      lanes::cast(w, "vector.bitcast", w.convert(values, ElementType::F32),
                  {"", type, {32}});
  Shape upper;
  for (int64_t i = 1; i < lanes::count(halves); i += 2)
    upper.push_back(i);
  return {w.define(cat("vector.shuffle ", halves.name, ", ", halves.name, " [",
                       join(upper), "] : ", w.vectorType(halves), ", ",
                       w.vectorType(halves))),
          type,
          {16}};
}

/// An E8M0 byte is the exponent of an f32, but for 0, which is 2^-127, and 255,
/// which is NaN. The top bit of the mantissa mends both.
static Tile decodeScale(KernelWriter &w, const Tile &byte) {
  Tile exponent = lanes::cast(w, "arith.extui", byte, {"", ElementType::I32});
  Tile bits = withBits(w, "arith.shli", exponent, 23);
  Tile below = withBits(w, "arith.addi", exponent, -1U);
  Typed isOrdinary =
      lanes::compare(w, "arith.cmpi ult", below, w.splatLike(254, below));
  return lanes::cast(w, "arith.bitcast",
                     lanes::select(w, isOrdinary, bits,
                                   withBits(w, "arith.ori", bits, 1U << 22)),
                     {"", ElementType::F32});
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

  /// For each 16 of the subgroup's columns, the bytes of one message's depth.
  std::vector<Tile> loadCodes(const Index &k) {
    Shape message = packedLayout(mm, p, mm.b.packing).instData;
    int64_t depth = mm.b.narrowest();
    Index row = w.arith("divui", k, mm.b.packing);
    std::vector<Tile> codes;
    for (const Index &column : columns)
      for (const std::vector<Tile> &pieces : lanes::loadBlocks(
               w, b, {{depth, p[SgN]}, message, depth, true}, row, column))
        codes.insert(codes.end(), pieces.begin(), pieces.end());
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
    constexpr int64_t kOperandBytes = 8;
    std::vector<Tile> codes = loadCodes(k);
    for (int64_t block : {0, 1}) {
      Index at = w.add(k, block * kScaleBlock);
      std::vector<Tile> scaleBytes = loadScales(at);
      lanes::Pieces left = loadA(at);
      for (size_t j = 0; j < codes.size(); ++j) {
        std::vector<Tile> right;
        for (int64_t half : {0, 1})
          right.push_back(decode(
              w,
              lanes::slice(w, codes[j], (2 * block + half) * kOperandBytes,
                           kOperandBytes),
              mm.dtype));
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
  ScaledWriter(w, mm, p).write();
}

} // namespace xetune
