#include "tuner/linalg/Sizes.h"

#include "space/Error.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;

namespace xetune {

constexpr int64_t kOpenSize = 65521;

template <typename Sizes>
static Sizes withStandIns(Sizes sizes) {
  std::ranges::replace(sizes, ShapedType::kDynamic, kOpenSize);
  return sizes;
}

Shape dimsOf(mlir::Value value) {
  return withStandIns(cast<ShapedType>(value.getType()).getShape().vec());
}

SmallVector<int64_t> loopsOf(linalg::LinalgOp op) {
  return withStandIns(op.getStaticLoopRanges());
}

static bool isOpen(int64_t size) { return size > 0 && size % kOpenSize == 0; }

static std::string textOf(int64_t size) {
  if (!isOpen(size))
    return cat(size);
  while (isOpen(size))
    size /= kOpenSize;
  return cat(size, "..", 2 * size);
}

Problem checkedProblem(const Match &match) {
  Problem problem = match.problem;
  if (llvm::all_of(llvm::make_second_range(match.tensors),
                   [](mlir::Value each) {
                     return cast<ShapedType>(each.getType()).hasStaticShape();
                   }))
    return canonical(problem);
  for (auto &[name, value] : problem.keys) {
    const auto *size = std::get_if<int64_t>(&value);
    const auto *shape = std::get_if<Shape>(&value);
    if (!(size && isOpen(*size)) && !(shape && llvm::any_of(*shape, isOpen)) &&
        !std::holds_alternative<Shapes>(value))
      continue;
    if (findFamily(problem.kernel).key(name).rangeRank == 0)
      throw InputError(
          cat("it has dynamic sizes in '", name,
              "', which a kernel needs fixed; specialize the shapes first"));
    if (size)
      value = textOf(*size);
    else if (shape->size() == 1)
      value = Strings{textOf(shape->back())};
    else
      value = Strings{textOf(product(*shape) / shape->back()),
                      textOf(shape->back())};
  }
  return canonical(problem);
}

Problem spanning(Problem problem, const std::string &ends) {
  std::optional<std::pair<int64_t, int64_t>> given =
      parseRange(ends, "dynamic");
  if (!given || given->first == given->second)
    throw InputError(
        cat("'dynamic' is a range of several sizes, as in 1..8192, not '", ends,
            "'"));
  for (auto &[name, range] : problem.ranges) {
    range.high = range.low * given->second;
    range.low *= given->first;
  }
  return canonical({.kernel = problem.kernel, .keys = writtenKeys(problem)});
}

mlir::Value dimOf(ImplicitLocOpBuilder &b, mlir::Value value, int64_t dim) {
  auto type = cast<ShapedType>(value.getType());
  if (!type.isDynamicDim(dim))
    return arith::ConstantIndexOp::create(b, type.getDimSize(dim));
  if (isa<MemRefType>(type))
    return memref::DimOp::create(b, value, dim);
  Operation *maker = value.getDefiningOp();
  if (auto op = dyn_cast_or_null<DestinationStyleOpInterface>(maker))
    return dimOf(b, op.getTiedOpOperand(cast<OpResult>(value))->get(), dim);
  if (auto empty = dyn_cast_or_null<tensor::EmptyOp>(maker))
    return empty.getDynamicSize(dim);
  if (auto expand = dyn_cast_or_null<tensor::ExpandShapeOp>(maker))
    return getValueOrCreateConstantIndexOp(b, b.getLoc(),
                                           expand.getMixedOutputShape()[dim]);
  if (auto collapse = dyn_cast_or_null<tensor::CollapseShapeOp>(maker)) {
    mlir::Value size = arith::ConstantIndexOp::create(b, 1);
    ReassociationIndices group = collapse.getReassociationIndices()[dim];
    for (int64_t part : group)
      size = b.createOrFold<arith::MulIOp>(size,
                                           dimOf(b, collapse.getSrc(), part));
    return size;
  }
  if (auto gather = dyn_cast_or_null<tensor::GatherOp>(maker))
    return dimOf(b, gather.getIndices(), dim);
  return tensor::DimOp::create(b, value, dim);
}

SmallVector<mlir::Value> dynamicSizesOf(ImplicitLocOpBuilder &b,
                                        mlir::Value value) {
  SmallVector<mlir::Value> sizes;
  auto type = cast<ShapedType>(value.getType());
  for (int64_t dim = 0; dim < type.getRank(); ++dim)
    if (type.isDynamicDim(dim))
      sizes.push_back(dimOf(b, value, dim));
  return sizes;
}

using Sizes = std::map<std::string, mlir::Value>;

/// A kernel may see several of a value's dimensions as one, so this counts
/// elements. That tells one size, if the tensor's others are known.
static void deduceFromCount(ImplicitLocOpBuilder &b, const Tensor &tensor,
                            mlir::Value value, Sizes &sizes) {
  auto isUnknown = [&](const Extent &extent) {
    return !extent.isFixed() && !sizes.contains(extent.name());
  };
  if (llvm::count_if(tensor.extents, isUnknown) != 1)
    return;
  mlir::Value count = arith::ConstantIndexOp::create(b, 1);
  for (int64_t dim = 0; dim < std::ssize(dimsOf(value)); ++dim)
    count = b.createOrFold<arith::MulIOp>(count, dimOf(b, value, dim));
  for (const Extent &extent : tensor.extents)
    if (!isUnknown(extent))
      count = b.createOrFold<arith::DivUIOp>(
          count, extent.isFixed()
                     ? arith::ConstantIndexOp::create(b, extent.value)
                     : sizes.at(extent.name()));
  sizes[llvm::find_if(tensor.extents, isUnknown)->name()] = count;
}

Sizes runTimeSizesOf(ImplicitLocOpBuilder &b, const Match &match,
                     const std::vector<Tensor> &tensors) {
  Sizes sizes;
  for (size_t round = 0; round < match.problem.ranges.size(); ++round)
    for (const Tensor &tensor : tensors)
      deduceFromCount(b, tensor, match.tensors.at(tensor.name), sizes);
  for (const Tensor &tensor : tensors) {
    mlir::Value value = match.tensors.at(tensor.name);
    if (dimsOf(value).size() == tensor.extents.size())
      for (auto [dim, extent] : llvm::enumerate(tensor.extents))
        if (!extent.isFixed() && !sizes.contains(extent.name()))
          sizes[extent.name()] = dimOf(b, value, int64_t(dim));
  }
  return sizes;
}

} // namespace xetune
