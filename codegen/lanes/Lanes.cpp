#include "codegen/lanes/Lanes.h"

#include <algorithm>

namespace xetune::lanes {

Index id(KernelWriter &w) { return Index(w.define("gpu.lane_id")); }

Tile scalar(KernelWriter &w, double value, ElementType type) {
  return w.splat(value, type, {}, {});
}

Tile integers(KernelWriter &w, const Shape &values) {
  Tile result{"", ElementType::I32, {std::ssize(values)}};
  result.name = w.define(cat("arith.constant dense<[", join(values),
                             "]> : ", w.vectorType(result)));
  return result;
}

Tile toI32(KernelWriter &w, const Index &index) {
  return {
      w.define(cat("arith.index_cast ", w.valueOf(index), " : index to i32")),
      ElementType::I32};
}

Tile cast(KernelWriter &w, std::string_view op, const Tile &from, Tile to) {
  to.name = w.define(cat(op, " ", from.name, " : ", w.vectorType(from), " to ",
                         w.vectorType(to)));
  return to;
}

static std::vector<Tile> broadcast(KernelWriter &w, std::vector<Tile> values) {
  Shape shape = std::ranges::max(values, {}, &Tile::shape).shape;
  for (Tile &value : values)
    if (value.shape != shape)
      value = cast(w, "vector.broadcast", value, {"", value.type, shape});
  return values;
}

Tile apply(KernelWriter &w, std::string_view op, std::vector<Tile> operands) {
  return w.apply(op, broadcast(w, std::move(operands)));
}

Typed compare(KernelWriter &w, std::string_view op, const Tile &a,
              const Tile &b) {
  Tile result = apply(w, cat(op, ","), {a, b});
  return {result.name,
          result.shape.empty() ? "i1" : cat("vector<", count(result), "xi1>")};
}

Tile select(KernelWriter &w, const Typed &condition, const Tile &a,
            const Tile &b) {
  std::vector<Tile> choices = broadcast(w, {a, b});
  Tile result = choices[0];
  result.name =
      w.define(cat("arith.select ", condition.name, ", ", namesOf(choices),
                   " : ", condition.type, ", ", w.vectorType(result)));
  return result;
}

Tile element(KernelWriter &w, const Tile &vector, int64_t index) {
  if (vector.shape.empty())
    return vector;
  return {w.define(cat("vector.extract ", vector.name, "[", index, "] : ",
                       toString(vector.type), " from ", w.vectorType(vector))),
          vector.type};
}

Tile slice(KernelWriter &w, const Tile &vector, int64_t first, int64_t size) {
  if (size == count(vector))
    return vector;
  Tile result{"", vector.type, {size}};
  result.name = w.define(cat("vector.extract_strided_slice ", vector.name,
                             " {offsets = [", first, "], sizes = [", size,
                             "], strides = [1]} : ", w.vectorType(vector),
                             " to ", w.vectorType(result)));
  return result;
}

Tile vectorOf(KernelWriter &w, const std::vector<Tile> &scalars) {
  Tile result{"", scalars.front().type, {std::ssize(scalars)}};
  result.name = w.define(cat("vector.from_elements ", namesOf(scalars), " : ",
                             w.vectorType(result)));
  return result;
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
  Tile below = apply(w, "arith.subf", {x, max});
  return w.apply("math.exp2",
                 {w.apply("arith.mulf", {below, w.splatLike(factor, below)})});
}

static std::string chunkAttributes(std::string_view hints, int64_t size) {
  return cat(" <{", size > 1 ? cat("chunk_size = ", size, " : i64, ") : "",
             hints, "}> : ");
}

Tile loadChunk(KernelWriter &w, const std::string &address, ElementType type,
               const Index &offset, int64_t size) {
  Tile result{"", type, size > 1 ? Shape{size} : Shape{}};
  std::string always = w.define("arith.constant true");
  result.name = w.define(cat("xegpu.load ", address, "[", w.valueOf(offset),
                             "], ", always, chunkAttributes(kCached, size),
                             "i64, index, i1 -> ", w.vectorType(result)));
  return result;
}

void storeChunk(KernelWriter &w, const Tile &value, const std::string &address,
                const Index &offset, const std::string &mask) {
  w.line(cat("xegpu.store ", value.name, ", ", address, "[", w.valueOf(offset),
             "], ", mask, chunkAttributes(kWriteBack, count(value)),
             w.vectorType(value), ", i64, index, i1"));
}

} // namespace xetune::lanes
