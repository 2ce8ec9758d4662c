// The ops that are a kernel by themselves.
#include "space/Error.h"
#include "space/Text.h"
#include "tuner/linalg/Buffers.h"
#include "tuner/linalg/Contraction.h"
#include "tuner/linalg/Matchers.h"
#include "tuner/linalg/Sizes.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace xetune {

/// A match of `op` alone, whose problem has only its type so far.
static Match start(Operation *op, const char *kernel,
                   std::map<std::string, mlir::Value> inputs) {
  Match match{.anchor = op,
              .problem = {kernel},
              .tensors = std::move(inputs),
              .ops = {op}};
  mlir::Value written = writtenBy(op);
  checkOperands(op, written);
  for (const auto &[name, input] : match.tensors) {
    checkOperands(op, input);
    if (isa<MemRefType>(input.getType()) && mayOverlap(input, written))
      throw InputError(name + " may overlap Y");
  }
  match.tensors["Y"] = written;
  match.problem.keys["dtype"] = typeName(getElementTypeOrSelf(written));
  return match;
}

static Match rowsOf(Operation *op, mlir::Value table, mlir::Value index) {
  Match match = start(op, "gather", {{"X", table}, {"index", index}});
  if (isa<MemRefType>(index.getType()) &&
      !getElementTypeOrSelf(index).isSignlessInteger(32))
    throw InputError("its indices are a memref of " +
                     typeName(getElementTypeOrSelf(index)) +
                     "; make them i32, or match before bufferization");
  Shape shape = dimsOf(table);
  match.problem.keys.insert({{"rows", shape.front()},
                             {"cols", product(shape) / shape.front()},
                             {"count", product(dimsOf(index))}});
  return match;
}

static Match matchGather(tensor::GatherOp op) {
  if (op.getGatherDims() != ArrayRef<int64_t>{0})
    throw InputError("it gathers along other dimensions than the first");
  return rowsOf(op, op.getSource(), op.getIndices());
}

/// Y[i..., j] = X[index[i...], j], as frameworks write an embedding.
static std::optional<Match> matchEmbedding(linalg::GenericOp op) {
  if (op.getNumDpsInputs() != 1 || op.getNumDpsInits() != 1 ||
      op.getNumReductionLoops() != 0)
    return std::nullopt;
  Block &body = *op.getBlock();
  Operation *read = body.getTerminator()->getOperand(0).getDefiningOp();
  if (!isa_and_nonnull<tensor::ExtractOp, memref::LoadOp>(read) ||
      read->getNumOperands() != 3 || read->getBlock() != &body)
    return std::nullopt;
  mlir::Value table = read->getOperand(0);
  mlir::Value row = read->getOperand(1);
  if (auto cast = row.getDefiningOp<arith::IndexCastOp>())
    row = cast.getIn();
  auto column = read->getOperand(2).getDefiningOp<linalg::IndexOp>();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (row != body.getArgument(0) || !column ||
      column.getDim() + 1 != op.getNumLoops() || !maps[1].isIdentity() ||
      maps[0] != maps[1].dropResult(column.getDim()) ||
      op.getRegion().isAncestor(table.getParentRegion()) ||
      !isa<ShapedType>(op.getInputs().front().getType()))
    return std::nullopt;

  if (!llvm::all_of(body, [&](Operation &inner) {
        return &inner == read || isMemoryEffectFree(&inner);
      }))
    throw InputError("its body has effects that a kernel would drop, such as "
                     "an assertion; remove them first");
  Match match = rowsOf(op, table, op.getInputs().front());
  if (dimsOf(table).back() != dimsOf(match.result()).back())
    throw InputError("it takes only part of each row");
  return match;
}

static Match matchConcat(tensor::ConcatOp op) {
  std::map<std::string, mlir::Value> inputs;
  Shapes shapes;
  for (mlir::Value input : op.getInputs()) {
    inputs[cat("X", shapes.size())] = input;
    shapes.push_back(dimsOf(input));
  }
  Match match = start(op, "concat", inputs);
  match.problem.keys.insert(
      {{"inputs", shapes}, {"axis", int64_t(op.getDim())}});
  return match;
}

template <typename Op>
static Match matchPacking(Op op, const char *kernel, mlir::Value plain,
                          mlir::Value packed) {
  if (!op.getInnerTiles().empty())
    throw InputError("its inner tiles are values, and a kernel is tuned for "
                     "known ones; make them constants and canonicalize");
  Match match = start(op, kernel, {{"X", op.getSource()}});
  Shape shape = dimsOf(plain);
  match.problem.keys.insert({{"shape", shape},
                             {"inner_dims_pos", op.getInnerDimsPos().vec()},
                             {"inner_tiles", op.getStaticInnerTiles().vec()},
                             {"outer_dims_perm", op.getOuterDimsPerm().vec()}});
  for (auto [dim, tile] :
       llvm::zip(op.getInnerDimsPos(), op.getStaticInnerTiles()))
    shape[dim] = roundUp(shape[dim], tile);
  if (product(shape) != product(dimsOf(packed)))
    throw InputError("its packed tensor has more tiles than it needs");
  return match;
}

static Match matchPack(linalg::PackOp op) {
  if (mlir::Value padding = op.getPaddingValue()) {
    std::optional<double> value = uniformValue(padding);
    if (value != 0 || std::signbit(value.value_or(0)))
      throw InputError("it pads with something other than zero");
  }
  return matchPacking(op, "pack", op.getSource(), op.getDest());
}

static Match matchUnpack(linalg::UnPackOp op) {
  return matchPacking(op, "unpack", op.getDest(), op.getSource());
}

static Match matchSoftmax(linalg::SoftmaxOp op) {
  Match match = start(op, "softmax", {{"X", op.getInput()}});
  Shape shape = dimsOf(op.getInput());
  if (product({shape.begin() + long(op.getDimension()) + 1, shape.end()}) != 1)
    throw InputError("it is not over the last dimension; transpose it");
  if (getElementTypeOrSelf(op.getInput()) !=
      getElementTypeOrSelf(op.getOutput()))
    throw InputError("its input and its result differ in type");
  shape.resize(op.getDimension() + 1);
  match.problem.keys["shape"] = shape;
  return match;
}

std::optional<Match> matchSingleOp(Operation *op, const Claimed &) {
  std::optional<Match> match =
      llvm::TypeSwitch<Operation *, std::optional<Match>>(op)
          .Case<tensor::GatherOp>(matchGather)
          .Case<linalg::GenericOp>(matchEmbedding)
          .Case<tensor::ConcatOp>(matchConcat)
          .Case<linalg::PackOp>(matchPack)
          .Case<linalg::UnPackOp>(matchUnpack)
          .Case<linalg::SoftmaxOp>(matchSoftmax)
          .Default([](Operation *) { return std::optional<Match>(); });
  if (match)
    match->problem = checkedProblem(*match);
  return match;
}

} // namespace xetune
