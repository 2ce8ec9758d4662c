// Y[i] = X[index[i]]: the rows of a table, as an embedding looks them up.
#include "space/tiled/TiledOp.h"

namespace xetune {

static TiledOp describeGather(const Problem &problem) {
  auto rows = problem.get<int64_t>("rows");
  auto columns = problem.get<int64_t>("cols");
  Extent count = problem.extent("count");
  ElementType type = typeOf(problem);
  TiledOp op(Operand(Tensor::of("Y", type, {count, columns})),
             {{"X", type, Shape{rows, columns}, {step::Indirect{0, rows}}}});
  op.table = Tensor::of("index", ElementType::I32, {count});
  return op;
}

Family gatherFamily() {
  return tiledFamily<describeGather>(
      "gather",
      {{.name = "rows", .kind = Key::Size, .required = true},
       {.name = "cols", .kind = Key::Size, .required = true},
       {.name = "count", .kind = Key::Size, .required = true, .rangeRank = 1},
       copiedTypeKey()},
      {{"rows", 8192}, {"cols", 4096}, {"count", 8192}});
}

} // namespace xetune
