#include "space/Strides.h"

#include "space/Error.h"
#include "space/Text.h"

#include <ranges>
#include <utility>

namespace xetune {

std::string stridesKey(const std::string &tensor) {
  return cat(kStridesKey, ".", tensor);
}

static bool isOfStrides(const Problem::Keys::value_type &entry) {
  return entry.first.substr(0, entry.first.find('.')) == kStridesKey;
}

std::map<std::string, Shape> stridesIn(const Problem &problem) {
  std::map<std::string, Shape> all;
  for (const auto &[key, value] :
       problem.keys | std::views::filter(isOfStrides)) {
    if (key == kStridesKey)
      throw InputError("'strides' must be a map from a tensor's name to its "
                       "strides, as in {X: [768, 64, 1]}",
                       key);
    std::string name = key.substr(key.find('.') + 1);
    if (!std::holds_alternative<Shape>(value))
      throw InputError(
          cat("the strides of ", name, " must be a list of whole numbers"),
          kStridesKey);
    all[name] = std::get<Shape>(value);
  }
  return all;
}

Problem withoutStrides(Problem problem) {
  std::erase_if(problem.keys, isOfStrides);
  return problem;
}

std::vector<Tensor> withStrides(const Problem &problem,
                                std::vector<Tensor> tensors) {
  for (Tensor &tensor : tensors)
    tensor.strides = problem.get<Shape>(stridesKey(tensor.name));
  return tensors;
}

void refuseStrides(const Tensor &tensor, const std::string &why) {
  throw InputError(cat("the strides of ", tensor.name, " are [",
                       join(tensor.strides), "], but ", why),
                   kStridesKey);
}

bool isSingle(const Tensor &tensor, const Extents &sizes, size_t dim) {
  return sizes[dim].is(1) && !(tensor.isPool && dim == 0);
}

/// Each axis must step over all that the axes with smaller strides span.
static void checkStrides(const Tensor &tensor) {
  Extents sizes = tensor.allExtents();
  const Shape &strides = tensor.strides;
  if (strides.size() != sizes.size())
    refuseStrides(tensor, cat("it is ", join(tensor.shape, "x"),
                              ", and needs one for each axis"));
  if (std::ranges::min(strides) < 0)
    refuseStrides(tensor, "none may be negative");
  std::vector<size_t> order;
  for (size_t dim = sizes.size(); dim-- > 0;)
    if (!isSingle(tensor, sizes, dim))
      order.push_back(dim);
  if (!order.empty() && order.front() + 1 == sizes.size() &&
      strides.back() != 1)
    refuseStrides(tensor, "the last must be 1, since a kernel moves the "
                          "neighbours in a row together");
  // The row stays first, also beside a stride of 0.
  std::ranges::stable_sort(order, {}, [&](size_t dim) {
    return std::max<int64_t>(strides[dim], 1);
  });
  int64_t span = 1;
  int64_t most = kMaxTensorBytes / byteSize(tensor.type);
  for (size_t dim : order) {
    if (strides[dim] < span)
      refuseStrides(tensor, cat("its elements would overlap: at a size of ",
                                join(tensor.shape, "x"), ", axis ", dim,
                                " needs a stride of at least ", span));
    if (strides[dim] >
        (most - span) / std::max<int64_t>(sizes[dim].most - 1, 1))
      refuseStrides(tensor, cat("it would span more than the limit of ",
                                kMaxTensorBytes >> 30, " GiB"));
    span += (sizes[dim].most - 1) * strides[dim];
  }
  if (tensor.isPool && order.back() != 0)
    refuseStrides(tensor, "it is a pool of any size, so the first must be the "
                          "largest");
}

/// An axis of size 1 gets the stride that steps over those after it. Empty if
/// the tensor is dense.
static Shape respelled(Tensor tensor) {
  Extents sizes = tensor.allExtents();
  Shape strides = std::exchange(tensor.strides, {});
  Extents dense = tensor.allStrides();
  bool isDense = true;
  int64_t after = 1;
  for (size_t dim = sizes.size(); dim-- > 0;) {
    if (isSingle(tensor, sizes, dim))
      strides[dim] = after;
    else
      isDense &= dense[dim].is(strides[dim]);
    after = std::max(after, sizes[dim].most * strides[dim]);
  }
  return isDense ? Shape() : strides;
}

/// A problem has the same tensors on every target.
static std::vector<Tensor> tensorsOf(const Problem &problem) {
  return bindKernel(problem, builtInTargets().front())->tensors();
}

void completeWithStrides(const Family &family, Problem &problem) {
  std::map<std::string, Shape> given = stridesIn(problem);
  if (given.empty())
    return family.complete(problem);
  if (family.hasUsersRules)
    throw InputError(
        cat("a ", family.name, " kernel addresses its tensors itself, so ",
            given.begin()->first,
            " cannot have 'strides'; declare it with the shape of the whole "
            "buffer"),
        kStridesKey);
  problem = withoutStrides(std::move(problem));
  family.complete(problem);

  std::vector<Tensor> dense = tensorsOf(problem);
  Strings names;
  for (const Tensor &tensor : dense)
    names.push_back(tensor.name);
  for (const auto &[name, strides] : given) {
    if (!std::ranges::count(names, name))
      throw InputError(cat("'strides' names ", name.substr(0, 64),
                           ", but the tensors of this ", family.name, " are ",
                           join(names)),
                       kStridesKey);
    Tensor tensor = named(dense, name).stored();
    tensor.strides = strides;
    checkStrides(tensor);
    if (Shape spelled = respelled(tensor); !spelled.empty())
      problem.keys[stridesKey(name)] = spelled;
  }
  family.complete(problem);

  std::vector<Tensor> taken = tensorsOf(problem);
  for (const Tensor &wanted : withStrides(problem, taken))
    if (named(taken, wanted.name).strides != wanted.strides)
      refuseStrides(wanted, cat(family.name, " takes it only dense"));
}

Shape stridesOf(const Tensor &tensor) {
  Shape strides;
  for (const Extent &stride : tensor.allStrides())
    strides.push_back(stride.value);
  return strides;
}

bool hasStrides(const Tensor &tensor, const Shape &strides,
                const GivenSizes &sizes) {
  Extents extents = tensor.stored().allExtents();
  Extents own = tensor.allStrides();
  if (strides.size() != own.size())
    return false;
  for (size_t dim = 0; dim < own.size(); ++dim)
    if (strides[dim] != own[dim].at(sizes) &&
        (extents[dim].at(sizes) > 1 || (tensor.isPool && dim == 0)))
      return false;
  return true;
}

int64_t rowAlignment(const Tensor &tensor) {
  int64_t common = 0;
  for (size_t dim = 0; dim + 1 < tensor.strides.size(); ++dim)
    common = std::gcd(common, tensor.strides[dim]);
  return common;
}

int64_t bytesOfElements(const Tensor &tensor) {
  return product(tensor.stored().shape) * byteSize(tensor.type);
}

/// The stride of the axes from `first` to before `end` as one, or 0 if they
/// hold one element.
static std::optional<int64_t> mergedStride(const Tensor &tensor, size_t first,
                                           size_t end) {
  Extents sizes = tensor.stored().allExtents();
  int64_t merged = 0;
  Extent next;
  for (size_t dim = end; dim-- > first;) {
    if (sizes[dim].is(1))
      continue;
    if (merged == 0)
      merged = tensor.strides[dim];
    else if (!next.is(tensor.strides[dim]))
      return std::nullopt;
    next = sizes[dim] * tensor.strides[dim];
  }
  return merged;
}

std::optional<int64_t> pitchOf(const Tensor &tensor, MatrixAxes axes) {
  Extents sizes = tensor.stored().allExtents();
  std::optional<int64_t> pitch = mergedStride(tensor, axes.row, axes.column);
  if (mergedStride(tensor, axes.column, sizes.size()).value_or(2) > 1)
    return std::nullopt;
  if (pitch == 0)
    return productOf({sizes.begin() + long(axes.column), sizes.end()}).most;
  return pitch;
}

const char *brokenBlockRule(const Tensor &tensor, MatrixAxes axes) {
  Tensor worst = tensor.stored();
  Extents sizes = worst.allExtents();
  worst.extents.clear();
  std::ranges::transform(sizes, worst.shape.begin(), &Extent::worstCase);
  worst.strides = stridesOf(worst);
  int64_t bytes = byteSize(tensor.type);
  int64_t base = 0;
  for (size_t dim = 0; dim < axes.row; ++dim)
    if (!isSingle(tensor, sizes, dim))
      base = std::gcd(base, worst.strides[dim]);
  auto rows = worst.shape.begin() + long(axes.row);
  auto columns = worst.shape.begin() + long(axes.column);
  return brokenSurfaceRule(
      {.base = uint64_t(base * bytes),
       .width = product({columns, worst.shape.end()}) * bytes,
       .height = product({rows, columns}),
       .pitch = pitchOf(worst, axes).value_or(0) * bytes});
}

} // namespace xetune
