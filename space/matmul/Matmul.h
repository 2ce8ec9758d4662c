// A matmul and its config as plain values, shared by the rules, the cost
// model, the code generator and the reference.
#pragma once

#include "space/Epilogue.h"
#include "space/Strides.h"
#include "space/matmul/Convolution.h"
#include "space/matmul/Weights.h"

namespace xetune {

/// A or B, with K as one side and M or N as the other, "outer" side.
struct MatmulOperand {
  enum Path { Block, Transposed, Gather };
  const char *name;
  /// Whether K runs along a row in memory.
  bool kIsContiguous;
  /// Why block I/O cannot reach the operand, or null.
  const char *brokenRule;
  Path path;
  ElementType type;
  /// How many values along K share an element in memory.
  int32_t packing = 1;
  /// Whether it is a convolution's patches, which lie in no one matrix.
  bool isImplicit = false;

  /// The width of an element in memory.
  int64_t bits() const { return 8 * byteSize(type); }
  double bytesPerValue() const { return double(byteSize(type)) / packing; }
  /// The elements in the 32 bytes of a dpas operand's row, which is also the
  /// narrowest row that a message moves.
  int32_t narrowest() const { return int32_t(32 / byteSize(type)); }
  /// The values along K in the least message.
  int32_t leastDepth() const { return narrowest() * packing; }
};

/// C = epilogue((accumulate ? C : 0) + A B), for each matrix of the batch.
/// Scaled and grouped matmuls, and convolutions, are forms of it.
struct Matmul {
  explicit Matmul(const Problem &problem);
  /// Also sets `dpas` from the kernel's target. Knobs, rules and layouts need
  /// it.
  explicit Matmul(const Kernel &kernel);

  /// `m` and `batch`, which may be ranges.
  Extent rows, matrices;
  int64_t m, n, k, batch;
  ElementType dtype, out;
  bool transposeA, transposeB, accumulate;
  std::vector<Epilogue> epilogue;
  std::optional<Weights> weights;
  /// The groups of rows that each have a B of their own, or 0.
  int64_t groups;
  std::optional<Convolution> conv;
  MatmulOperand a, b;
  /// Whether C, and so D, can be reached by block I/O.
  bool blockOutput;
  MatrixInstruction dpas = {};

  bool isBatched() const { return !matrices.is(1); }
  /// The type in which dpas adds.
  ElementType productType() const {
    return isInteger(dtype) ? ElementType::I32 : ElementType::F32;
  }
  /// The type of the sums when the loop over K has ended.
  ElementType accumulator() const {
    return weights ? ElementType::F32 : productType();
  }
  /// Whether A is quantized too, with a scale for each row.
  bool hasRowScales() const { return weights && isInteger(dtype); }
  /// The type of the scales and the zeros.
  ElementType scaleType() const;
  /// The type in which the epilogue computes.
  ElementType epilogueType() const {
    return isInteger(out) ? ElementType::I32 : ElementType::F32;
  }
  int64_t bits() const { return 8 * byteSize(dtype); }
  bool isPlain() const { return !weights && !groups && !conv; }
  /// An integer dpas takes codes as they are, and MXFP4's decoder keeps a state
  /// that the sums need.
  bool canShareDecoding() const {
    return weights && !isInteger(dtype) && weights->format != Weights::Mxfp4;
  }
  /// The groups that have rows, if rows are dealt to groups at random. Else 1.
  double activeGroups() const;
  /// The most rows that a group is likely to have, or else all rows.
  int64_t likelyRows() const;
  /// The tiles along M. No tile spans two groups, so each group adds one.
  Extent tilesOfRows(int64_t height) const {
    return ceilDiv(rows, height) + std::max<int64_t>(groups - 1, 0);
  }
  /// The tensors that the product itself reads: A and B, or X and W, and then
  /// those of scale, zeros and offsets that the problem has.
  std::vector<Tensor> factors() const;
  /// A's scales if it has any, the tensors that the epilogue reads, and then
  /// the output.
  std::vector<Tensor> results() const;
  std::vector<Tensor> tensors() const;
  /// The partial sums of split-K. Their rows are padded for block I/O.
  Tensor partials(int64_t splitK) const;
  /// How the kernel sees one of its tensors as matrices.
  MatrixAxes axesOf(const Tensor &tensor) const;

private:
  /// For its strides.
  Problem problem;
};

/// Positions in a matmul's `Point`.
enum MatmulKnob {
  DpasM,
  SgM,
  SgN,
  WgM,
  WgN,
  SgLayoutM,
  SgLayoutN,
  KTile,
  SplitK,
  KSlices,
  Grf,
  LoadAM,
  LoadAK,
  LoadBN,
  LoadBK,
  PrefetchANb,
  PrefetchAM,
  PrefetchAK,
  PrefetchBNb,
  PrefetchBN,
  PrefetchBK,
  Order,
  WgSwizzle,
  SplitBarrier,
  /// Only a problem with quantized weights has it.
  ScaleSums,
  /// Only a problem that `canShareDecoding` has it.
  SharedDecode,
};

/// The knobs that play the same part for A and for B.
struct OperandKnobs {
  MatmulKnob wg, sg, sgLayout, loadOuter, loadK;
  MatmulKnob distance, prefetchOuter, prefetchK;
  struct {
    const char *wg, *sg, *sgLayout, *loadOuter, *loadK;
    const char *distance, *prefetchOuter, *prefetchK;
  } names;
};
constexpr OperandKnobs kKnobsOfA = {
    .wg = WgM,
    .sg = SgM,
    .sgLayout = SgLayoutM,
    .loadOuter = LoadAM,
    .loadK = LoadAK,
    .distance = PrefetchANb,
    .prefetchOuter = PrefetchAM,
    .prefetchK = PrefetchAK,
    .names = {"wg_m", "sg_m", "sg_layout_m", "load_a_m", "load_a_k",
              "prefetch_a_nb", "prefetch_a_m", "prefetch_a_k"}};
constexpr OperandKnobs kKnobsOfB = {
    .wg = WgN,
    .sg = SgN,
    .sgLayout = SgLayoutN,
    .loadOuter = LoadBN,
    .loadK = LoadBK,
    .distance = PrefetchBNb,
    .prefetchOuter = PrefetchBN,
    .prefetchK = PrefetchBK,
    .names = {"wg_n", "sg_n", "sg_layout_n", "load_b_n", "load_b_k",
              "prefetch_b_nb", "prefetch_b_n", "prefetch_b_k"}};

/// The workgroup tile of split-K's second launch, which adds the partial sums.
constexpr int64_t kReduceRows = 8, kReduceColumns = 64;

/// How a config divides a matmul.
struct MatmulTiling {
  MatmulTiling(const Matmul &matmul, const Point &p);

  /// The subgroups of one slice of K, and of the whole workgroup.
  int64_t sliceSubgroups, subgroups;
  /// The subgroup tiles that each subgroup is dealt, along M and N.
  int64_t roundsM, roundsN;
  /// Workgroup tiles along M and N.
  int64_t tilesM, tilesN;
  /// K steps in each slice of each split.
  int64_t steps;
  /// Rows of workgroup tiles that are walked together, column by column.
  int64_t swizzle;
  /// Whether a step reaches past the end of K.
  bool overhangs;
  /// Whether the subgroups keep in step by a split barrier.
  bool hasBarrier;

  int64_t workgroupOf(int64_t tileM, int64_t tileN) const;
};

/// The part of a step's B that one subgroup loads. With `shared_decode`, the
/// subgroups along M divide their columns among them, and then K.
struct PartOfB {
  explicit PartOfB(const Point &p);
  int64_t depth, columns;
};

/// The SLM of `shared_decode`, which holds the 16-bit weights of two steps.
inline int64_t exchangeBytes(const Point &p) {
  return p[SharedDecode] == 1 ? int64_t{4} * p[KTile] * p[WgN] : 0;
}

/// The layouts of one round of a config's tiles.
struct MatmulLayouts {
  MatmulLayouts(const Matmul &matmul, const Point &p);
  Layout loadA, loadB, dpasA, dpasB, c;
};

/// The layout of a quantized B's elements or scales, of which there is one for
/// each `run` of values along K. It follows from that of its values.
Layout packedLayout(const Matmul &matmul, const Point &p, int64_t run);

/// The prefetch of an operand's whole workgroup tile, as it lies in memory.
struct PrefetchPlan {
  PrefetchPlan(const MatmulOperand &operand, const OperandKnobs &knobs,
               const Point &p);
  Shape shape;
  Layout layout;
};

} // namespace xetune
