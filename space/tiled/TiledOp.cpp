#include "space/tiled/TiledOp.h"

#include "space/Error.h"
#include "space/Strides.h"
#include "space/Text.h"

#include <algorithm>

namespace xetune {

const Strings &bodyNames() {
  static const Strings names = {"add",  "mul",  "relu",
                                "gelu", "silu", "silu_mul"};
  return names;
}

Operand::Operand(const std::string &name, ElementType type,
                 std::vector<Size> extents, IndexMap map)
    : tensor{name, type}, sizes(std::move(extents)), map(std::move(map)) {
  for (const Size &size : sizes)
    tensor.shape.push_back(size.value);
}

Operand::Operand(const std::string &name, ElementType type, const Shape &shape,
                 IndexMap map)
    : Operand(Tensor{name, type, shape}, std::move(map)) {}

Operand::Operand(Tensor described, IndexMap map)
    : tensor(std::move(described)), map(std::move(map)) {
  for (const Extent &extent : tensor.allExtents())
    sizes.push_back(
        {.value = extent.value,
         .ranged = extent.isFixed() ? std::nullopt : std::optional(extent)});
}

bool Operand::isRepeatedAlongRows() const {
  return std::ranges::any_of(map, [&](const IndexStep &each) {
    const auto *repeat = std::get_if<step::Repeat>(&each);
    return repeat && repeat->dim + 1 == sizes.size();
  });
}

TiledOp::TiledOp(Operand result, std::vector<Operand> inputs, Body body)
    : output(std::move(result)),
      parts{{{Shape(rank()), output.tensor.shape}, std::move(inputs)}},
      body(body) {
  output.tensor.access = Access::Write;
}

std::vector<Tensor> TiledOp::tensors() const {
  std::vector<Tensor> all;
  for (const Part &part : parts)
    for (const Operand &input : part.inputs)
      if (!std::ranges::count(all, input.tensor.name, &Tensor::name))
        all.push_back(input.tensor);
  if (table)
    all.push_back(*table);
  all.push_back(written().tensor);
  return all;
}

std::vector<const Operand *> TiledOp::operands(const Part &part) const {
  std::vector<const Operand *> all;
  all.reserve(part.inputs.size() + 1);
  for (const Operand &input : part.inputs)
    all.push_back(&input);
  all.push_back(&written());
  return all;
}

bool TiledOp::hasRunTimeSizes() const {
  return std::ranges::any_of(operands(parts.front()), [](const Operand *each) {
    return std::ranges::any_of(each->sizes, [](const Size &size) {
      return size.argument.has_value();
    });
  });
}

TiledOp withStrides(const Problem &problem, TiledOp op) {
  auto give = [&](Operand &operand) {
    Tensor &tensor = operand.tensor;
    tensor = withStrides(problem, std::vector{tensor}).front();
    if (!tensor.strides.empty() && operand.sizes.back().argument)
      refuseStrides(tensor, "its shape follows from 'dynamic_tiles'");
  };
  for (Part &part : op.parts)
    std::ranges::for_each(part.inputs, give);
  give(op.pool ? *op.pool : op.output);
  return op;
}

int64_t verifiedRowOf(int64_t number, int64_t rows) {
  // No pool has so many rows that this prime divides their number.
  constexpr int64_t kStep = 2654435761;
  return number < rows ? rows - 1 - number * kStep % rows : -1;
}

Key copiedTypeKey() {
  return {.name = "dtype",
          .kind = Key::Type,
          .choices = {"f16", "bf16", "f32", "i8", "i32"}};
}

ElementType typeOf(const Problem &problem) {
  return parseElementType(problem.get<std::string>("dtype"));
}

int64_t normalAxis(int64_t axis, size_t rank, const std::string &key) {
  auto count = int64_t(rank);
  if (axis < -count || axis >= count)
    throw InputError(cat("'", key, "' names axis ", axis,
                         ", but a tensor of rank ", rank, " has axes 0 to ",
                         count - 1),
                     key);
  return axis < 0 ? axis + count : axis;
}

Shape edgeCaseShape(size_t rank, std::mt19937_64 &random) {
  static const Shape leading = {1, 2, 2, 3, 4, 5};
  static const Shape aligned = {16, 32, 48, 64, 64, 96, 128, 160, 272};
  static const Shape odd = {1, 2, 3, 4, 5, 6, 8, 12, 24, 31, 33, 40, 100, 257};
  Shape shape;
  while (shape.size() < rank) {
    const Shape &inner = random() % 2 ? aligned : odd;
    const Shape &sizes = shape.size() + 2 < rank ? leading : inner;
    shape.push_back(oneOf(sizes, random));
  }
  if (rank == 1 && random() % 2)
    shape[0] *= 41;
  return shape;
}

} // namespace xetune
