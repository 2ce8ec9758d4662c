// The key `strides`, which lets a tensor be a view into a larger one.
#pragma once

#include "space/BlockIo.h"
#include "space/Family.h"

namespace xetune {

/// Every family has it. A tensor's strides are the nested key `strides.NAME`.
constexpr const char *kStridesKey = "strides";

/// The problem's key for a tensor's strides.
std::string stridesKey(const std::string &tensor);
/// By the name of the tensor. Throws `InputError` for what is no list.
std::map<std::string, Shape> stridesIn(const Problem &problem);
Problem withoutStrides(Problem problem);

/// Gives each tensor the strides that the problem has for its name. Those of a
/// canonical problem end in 1, and no two elements share a place.
std::vector<Tensor> withStrides(const Problem &problem,
                                std::vector<Tensor> tensors);

/// `Family::complete`, which also checks the strides and respells them. The
/// family sees the problem without them, and then with them.
void completeWithStrides(const Family &family, Problem &problem);

/// For a family that cannot address a tensor. `why` ends the sentence.
[[noreturn]] void refuseStrides(const Tensor &tensor, const std::string &why);

/// Whether the axis has one index in every launch, so that its stride means
/// nothing.
bool isSingle(const Tensor &tensor, const Extents &sizes, size_t dim);
/// `Tensor::allStrides` in the problem at hand.
Shape stridesOf(const Tensor &tensor);
/// Whether these strides give each element the place that it has, at these
/// sizes. That of an axis of size 1 does not count.
bool hasStrides(const Tensor &tensor, const Shape &strides,
                const GivenSizes &sizes);
/// The largest number that divides the offset of every row, or 0 if the tensor
/// is dense.
int64_t rowAlignment(const Tensor &tensor);
/// The bytes of the elements alone, without the gaps between them.
int64_t bytesOfElements(const Tensor &tensor);

/// Sees a tensor as matrices. The axes before `row` number them, and those from
/// `column` on are merged into a row.
struct MatrixAxes {
  size_t row, column;

  static MatrixAxes lastTwoOf(const Tensor &tensor) {
    size_t rank = tensor.shape.size();
    return {.row = rank - std::min<size_t>(rank, 2), .column = rank - 1};
  }
};

/// The elements from one row to the next, of a tensor that has strides. Absent
/// if those do not let the axes merge.
std::optional<int64_t> pitchOf(const Tensor &tensor, MatrixAxes axes);

/// Why block I/O cannot reach every matrix of a tensor at every size of its
/// ranges, or null.
const char *brokenBlockRule(const Tensor &tensor, MatrixAxes axes);

} // namespace xetune
