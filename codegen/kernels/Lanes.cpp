#include "codegen/kernels/Lanes.h"

namespace xetune::lanes {

Tile scalar(KernelWriter &w, double value) {
  return w.splat(value, ElementType::F32);
}

Tile integers(KernelWriter &w, const Shape &values) {
  Tile result{.type = ElementType::I32, .shape = {std::ssize(values)}};
  result.name = w.constant(
      cat("dense<[", join(values), "]> : ", w.typeOf(result)), "cst");
  return result;
}

Tile toI32(KernelWriter &w, const Index &index) {
  return {.name = w.valueOf(index, "i32"), .type = ElementType::I32};
}

Index toIndex(const Tile &i32) { return widen(Index::named(i32.name, "i32")); }

Index loadIndex(KernelWriter &w, const Tensor &table, const Index &position) {
  return toIndex(
      w.let(table.name + "_entry",
            loadChunk(w, w.address(table, position), table.type, 0, 1)));
}

Tile withBits(KernelWriter &w, std::string_view op, const Tile &value,
              int64_t bits) {
  int64_t unused = 64 - bitWidth(value.type);
  return w.apply(op,
                 {value, w.splatLike(double(bits << unused >> unused), value)});
}

Tile roundQuickly(KernelWriter &w, const Tile &values, ElementType type,
                  int64_t keptNans) {
  if (type != ElementType::BF16)
    return w.convert(values, type);
  Tile bits = w.cast("arith.bitcast", values, ElementType::I32, values.shape);
  // Half a unit in the last place is added. As an integer it takes one
  // instruction, but may carry out of a NaN's payload. As a float it takes two.
  auto raised = [&](bool keepsNan) {
    if (!keepsNan)
      return withBits(w, "arith.addi", bits, 0x8000);
    Tile power =
        w.cast("arith.bitcast", withBits(w, "arith.andi", bits, 0xFF800000),
               ElementType::F32, values.shape);
    return w.apply("math.fma", {power, scalar(w, 0x1p-8), values});
  };
  std::vector<Tile> upper;
  for (int64_t i = 0; i < count(values); ++i)
    upper.push_back(element(w,
                            w.cast("vector.bitcast", raised(i < keptNans), type,
                                   {2 * count(values)}),
                            2 * i + 1));
  return vectorOf(w, upper);
}

Tile element(KernelWriter &w, const Tile &vector, int64_t index) {
  if (vector.shape.empty())
    return vector;
  return {.name = w.compute(cat("vector.extract ", vector.name, "[", index,
                                "] : ", toString(vector.type), " from ",
                                w.typeOf(vector))),
          .type = vector.type};
}

Tile slice(KernelWriter &w, const Tile &vector, int64_t first, int64_t size) {
  if (size == count(vector))
    return vector;
  return w.computeLike({.type = vector.type, .shape = {size}},
                       cat("vector.extract_strided_slice ", vector.name,
                           " {offsets = [", first, "], sizes = [", size,
                           "], strides = [1]} : ", w.typeOf(vector), " to "));
}

Tile vectorOf(KernelWriter &w, const std::vector<Tile> &scalars) {
  return w.computeLike(
      {.type = scalars.front().type, .shape = {std::ssize(scalars)}},
      cat("vector.from_elements ", KernelWriter::namesOf(scalars), " : "));
}

static std::vector<Tile> elementsOf(KernelWriter &w, const Tile &value) {
  std::vector<Tile> scalars;
  scalars.reserve(count(value));
  for (int64_t i = 0; i < count(value); ++i)
    scalars.push_back(element(w, value, i));
  return scalars;
}

Tile combine(KernelWriter &w, const Reduction &how, std::vector<Tile> values) {
  for (size_t next = 0; next + 1 < values.size(); next += 2)
    values.push_back(w.apply(how.op, {values[next], values[next + 1]}));
  return values.back();
}

Tile withinLane(KernelWriter &w, const Reduction &how,
                const std::vector<Tile> &values) {
  return combine(w, how, elementsOf(w, combine(w, how, values)));
}

Tile acrossLanes(KernelWriter &w, const Reduction &how, const Tile &value) {
  std::vector<Tile> scalars = elementsOf(w, value);
  for (Tile &each : scalars)
    each.name = w.define(cat("gpu.subgroup_reduce ", how.kind, " ", each.name,
                             " uniform : (f32) -> f32"));
  return value.shape.empty() ? scalars.front() : vectorOf(w, scalars);
}

Tile shiftedExp2(KernelWriter &w, const Tile &x, const Tile &max,
                 double factor) {
  Tile below = w.apply("arith.subf", {x, max});
  return w.apply("math.exp2",
                 {w.apply("arith.mulf", {below, w.splatLike(factor, below)})});
}

/// The operands and attributes of a scattered load or store.
static std::string chunkAccess(KernelWriter &w, const std::string &address,
                               const Index &offset, const Condition &mask,
                               int64_t size, std::string_view policy) {
  std::string at = w.valueOf(offset);
  return cat(address, "[", at, "], ", w.valueOf(mask), " <{",
             size > 1 ? cat("chunk_size = ", size, " : i64, ") : "",
             w.cacheHints(policy), "}> : ");
}

Tile loadChunk(KernelWriter &w, const std::string &address, ElementType type,
               const Index &offset, int64_t size) {
  Tile result{.type = type, .shape = size > 1 ? Shape{size} : Shape{}};
  result.name = w.define(
      cat("xegpu.load ", chunkAccess(w, address, offset, {}, size, "cached"),
          "i64, index, i1 -> ", w.typeOf(result)));
  return result;
}

void storeChunk(KernelWriter &w, const Tile &value, const std::string &address,
                const Index &offset, const Condition &mask) {
  w.line(cat("xegpu.store ", value.name, ", ",
             chunkAccess(w, address, offset, mask, count(value), "write_back"),
             w.typeOf(value), ", i64, index, i1"));
}

} // namespace xetune::lanes
