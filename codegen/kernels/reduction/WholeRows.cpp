#include "codegen/kernels/reduction/WholeRows.h"

namespace xetune {

using enum RowKnob::Position;

static std::string vectorType(const Shape &shape, std::string_view element) {
  return cat("vector<", join(shape, "x"), "x", element, ">");
}

WholeRows::WholeRows(KernelWriter &w, const RowReduction &rows, const Point &p)
    : shape{p[Wg0], p[Wg1]}, w(w), rows(rows),
      indices(vectorType(shape, "index")), flags(vectorType(shape, "i1")),
      // MLIR 23 divides by zero on a scattered access that has an inst_data.
      layout{{.sgLayout = rowLayout(p).sgLayout, .sgData = rowLayout(p).sgData},
             "rows"} {
  std::string row = apply(
      "addi",
      spread(w.compute("vector.step : " + vectorType({shape[0]}, "index")),
             "index"),
      everywhere(w.let("wg_row", w.workgroupId(0) * p[Wg0])));
  if (rows.overhang(p[Wg0])) {
    Index count = w.sizeOf(rows.height);
    rowInside =
        Condition::named(apply("cmpi ult,", row, everywhere(count)), flags);
    row = apply("minui", row, everywhere(count - 1));
  }
  starts = apply("muli", row, everywhere(rows.length));
}

std::string WholeRows::spread(const std::string &perRow,
                              std::string_view element) {
  std::string column = vectorType({shape[0], 1}, element);
  std::string standing =
      w.compute(cat("vector.shape_cast ", perRow, " : ",
                    vectorType({shape[0]}, element), " to ", column));
  return w.compute(cat("vector.broadcast ", standing, " : ", column, " to ",
                       vectorType(shape, element)));
}

std::string WholeRows::everywhere(const Index &index) {
  return w.compute(
      cat("vector.broadcast ", w.valueOf(index), " : index to ", indices));
}

std::string WholeRows::apply(std::string_view op, const std::string &a,
                             const std::string &b) {
  return w.compute(cat("arith.", op, " ", a, ", ", b, " : ", indices));
}

std::string WholeRows::columns(const Index &first) {
  std::string row = vectorType({shape[1]}, "index");
  std::string counting = w.compute("vector.step : " + row);
  std::string all = w.compute(
      cat("vector.broadcast ", counting, " : ", row, " to ", indices));
  return apply("addi", all, everywhere(first));
}

Condition WholeRows::inside(const Index &column) {
  if (rows.length % shape[1] == 0)
    return {};
  std::string all = columns(column);
  return Condition::named(apply("cmpi ult,", all, everywhere(rows.length)),
                          flags);
}

std::string WholeRows::access(const std::string &address,
                              const std::string &offsets, const Condition &mask,
                              std::string_view policy) {
  return cat(address, "[", offsets, "], ",
             mask.always() ? w.constant("dense<true> : " + flags, "all")
                           : w.valueOf(mask),
             " <{", w.cacheHints(policy), ", layout = ", w.alias(layout),
             "}> : ");
}

Tile WholeRows::load(const std::string &address,
                     const std::optional<Index> &column, bool isOneRow) {
  std::string offsets = starts;
  if (column) {
    offsets = columns(*column);
    if (Condition mask = inside(*column); !mask.always())
      offsets =
          w.compute(cat("arith.select ", w.valueOf(mask), ", ", offsets, ", ",
                        everywhere(0), " : ", flags, ", ", indices));
    if (!isOneRow)
      offsets = apply("addi", starts, offsets);
  }
  Tile result{.type = rows.dtype, .shape = shape};
  result.name =
      w.define(cat("xegpu.load ", access(address, offsets, {}, "cached"),
                   "i64, ", indices, ", ", flags, " -> ", w.typeOf(result)));
  return result;
}

void WholeRows::store(const Tile &value, const std::string &address,
                      const Index &column) {
  std::string offsets = apply("addi", starts, columns(column));
  w.line(cat("xegpu.store ", value.name, ", ",
             access(address, offsets, rowInside & inside(column), "write_back"),
             w.typeOf(value), ", i64, ", indices, ", ", flags));
}

Tile WholeRows::reduce(const lanes::Reduction &how, const Tile &value) {
  Tile start = w.splat(how.neutral, value.type, {shape[0]});
  std::string totals = w.define(
      cat("vector.multi_reduction <", how.kind, ">, ", value.name, ", ",
          start.name, " [1] : ", w.typeOf(value), " to ", w.typeOf(start)),
      cat("row_", how.name));
  return {.name = spread(totals, toString(value.type)),
          .type = value.type,
          .shape = shape};
}

} // namespace xetune
