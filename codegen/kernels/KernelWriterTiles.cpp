// The writer's operations on tiles, at any level.
#include "codegen/kernels/KernelWriter.h"

#include "llvm/Support/FormatVariadic.h"

#include <algorithm>
#include <cmath>

namespace xetune {

std::string KernelWriter::namesOf(const Tiles &tiles) {
  Strings names;
  for (const Tile &tile : tiles)
    names.push_back(tile.name);
  return join(names);
}

const Shape &KernelWriter::heldShape(const Tile &tile) const {
  bool whole = level == Level::Workgroup || tile.layout.sgData.empty();
  return whole ? tile.shape : tile.layout.sgData;
}

std::string KernelWriter::shapedType(const Tile &tile) const {
  return cat(join(heldShape(tile), "x"), "x", toString(tile.type));
}

std::string KernelWriter::typeOf(const Tile &tile) const {
  return tile.shape.empty() ? toString(tile.type)
                            : cat("vector<", shapedType(tile), ">");
}

std::string KernelWriter::resultLayouts(const Tiles &results) {
  if (level == Level::Lane || results.empty() || results[0].layout.name.empty())
    return "";
  Strings attributes;
  for (const Tile &tile : results)
    attributes.push_back(
        cat("layout_result_", attributes.size(), " = ", alias(tile.layout)));
  return cat(" {", join(attributes), "}");
}

Tile KernelWriter::computeLike(Tile like, const std::string &operation) {
  like.name = compute(operation + typeOf(like));
  return like;
}

Tile KernelWriter::splat(double value, ElementType type, const Shape &shape,
                         const NamedLayout &layout) {
  Tile tile{.type = type, .shape = shape, .layout = layout};
  std::string literal = isInteger(type) ? cat(int64_t(value))
                                        : llvm::formatv("{0:e9}", value).str();
  std::string name = isInteger(type) ? cat("c", literal, "_", toString(type))
                     : value == 0    ? "zero"
                     : value == 1    ? "one"
                                     : "cst";
  if (std::isinf(value)) {
    // MLIR spells these by their bits, which are given here for f32.
    literal = value < 0 ? "0xFF800000" : "0x7F800000";
    name = value < 0 ? "minus_inf" : "inf";
  } else if (std::isnan(value)) {
    literal = "0x7FC00000";
    name = "nan";
  }
  if (!shape.empty())
    literal = cat("dense<", literal, ">");
  if (std::string attribute = resultLayouts({tile}); !attribute.empty())
    literal = cat(attribute.substr(1), " ", literal);
  tile.name = constant(cat(literal, " : ", typeOf(tile)), name);
  return tile;
}

Tile KernelWriter::splatLike(double value, const Tile &like) {
  return splat(value, like.type, like.shape, like.layout);
}

KernelWriter::Tiles KernelWriter::broadcast(Tiles operands) {
  Shape shape = std::ranges::max(operands, {}, &Tile::shape).shape;
  for (Tile &operand : operands)
    if (operand.shape != shape)
      operand = cast("vector.broadcast", operand, operand.type, shape);
  return operands;
}

Tile KernelWriter::apply(std::string_view op, Tiles operands) {
  operands = broadcast(std::move(operands));
  return computeLike(operands[0], cat(op, " ", namesOf(operands),
                                      resultLayouts({operands[0]}), " : "));
}

Tile KernelWriter::sum(const Tile &a, const Tile &b) {
  return apply(isInteger(a.type) ? "arith.addi" : "arith.addf", {a, b});
}

Condition KernelWriter::compare(std::string_view op, const Tile &a,
                                const Tile &b) {
  Tile result = apply(cat(op, ","), {a, b});
  return Condition::named(
      result.name, result.shape.empty()
                       ? "i1"
                       : cat("vector<", join(heldShape(result), "x"), "xi1>"));
}

Tile KernelWriter::select(const Condition &condition, const Tile &a,
                          const Tile &b) {
  Tiles choices = broadcast({a, b});
  if (condition.always())
    return choices[0];
  return computeLike(choices[0],
                     cat("arith.select ", valueOf(condition), ", ",
                         namesOf(choices), resultLayouts({choices[0]}), " : ",
                         condition.test->type, ", "));
}

Tile KernelWriter::cast(std::string_view op, const Tile &from, ElementType type,
                        const Shape &shape) {
  return computeLike({.type = type, .shape = shape, .layout = from.layout},
                     cat(op, " ", from.name, resultLayouts({from}), " : ",
                         typeOf(from), " to "));
}

Tile KernelWriter::rearrange(std::string_view op, const Tile &from,
                             const Shape &shape, const NamedLayout &layout,
                             std::string_view operands) {
  Tile result{.type = from.type, .shape = shape, .layout = layout};
  return computeLike(result,
                     cat(op, " ", from.name, operands, resultLayouts({result}),
                         " : ", typeOf(from), " to "));
}

Tile KernelWriter::convert(const Tile &tile, ElementType type) {
  if (tile.type == type)
    return tile;
  const char *op = type == ElementType::F32 ? "arith.extf" : "arith.truncf";
  return cast(isInteger(tile.type) ? "arith.sitofp" : op, tile, type,
              tile.shape);
}

Tile KernelWriter::relayout(const Tile &tile, const NamedLayout &layout) {
  Tile result = tile;
  result.layout = layout;
  if (tile.layout == layout)
    return result;
  return computeLike(result, cat("xegpu.convert_layout ", tile.name,
                                 " <{input_layout = ", alias(tile.layout),
                                 ", target_layout = ", alias(layout), "}> : "));
}

Tile KernelWriter::dpas(const Tile &a, const Tile &b, const Tile &accumulator) {
  std::string attributes;
  if (level != Level::Lane)
    attributes =
        cat(" {layout_a = ", alias(a.layout), ", layout_b = ", alias(b.layout),
            ", layout_cd = ", alias(accumulator.layout),
            ", layout_result_0 = ", alias(accumulator.layout), "}");
  return computeLike(accumulator,
                     cat("xegpu.dpas ", namesOf({a, b, accumulator}),
                         attributes, " : ", typeOf(a), ", ", typeOf(b), ", ",
                         typeOf(accumulator), " -> "));
}

} // namespace xetune
