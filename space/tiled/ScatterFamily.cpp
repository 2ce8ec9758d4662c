// Y[index[i]] = X[i], in place: rows into a table, as a cache takes the keys of
// new tokens.
#include "space/Error.h"
#include "space/Text.h"
#include "space/tiled/TiledOp.h"

namespace xetune {

static TiledOp describeScatter(const Problem &problem) {
  auto rows = problem.get<int64_t>("rows");
  Extents given = {problem.extent("count"), problem.extent("cols")};
  if (problem.keys.contains("heads"))
    given.insert(given.begin() + 1, problem.extent("heads"));
  Extents table = given;
  table[0] = rows;
  IndexMap map = {step::Indirect{0, rows}};
  if (auto page = problem.get<int64_t>("page_size")) {
    table[0] = page;
    table.insert(table.begin(), rows / page);
    map.emplace_back(step::Split{0, {page}});
  }
  ElementType type = typeOf(problem);
  TiledOp op(Operand(Tensor::of("Y", type, given)),
             {Operand(Tensor::of("X", type, given))});
  op.table = Tensor::of("index", ElementType::I32, {given[0]});
  op.pool.emplace(Tensor::of("Y", type, table, Access::ReadWrite), map)
      .tensor.isPool = true;
  return op;
}

static void checkPages(Problem &problem) {
  auto rows = problem.get<int64_t>("rows");
  if (auto page = problem.get<int64_t>("page_size", 1); rows % page != 0)
    throw InputError(cat("'page_size' must divide 'rows', and ", page,
                         " does not divide ", rows),
                     "page_size");
}

static void drawPages(Problem &problem, std::mt19937_64 &random) {
  int64_t page = oneOf({0, 0, 0, 1, 3, 16}, random);
  problem.keys["page_size"] = page;
  problem.keys["rows"] =
      roundUp(problem.get<int64_t>("rows"), std::max<int64_t>(page, 1));
  problem.keys["count"] = oneOf({1, 3, 16, 37, 100}, random);
}

Family scatterFamily() {
  return tiledFamily<describeScatter, checkPages>(
      "scatter",
      {{.name = "rows", .kind = Key::Size, .required = true},
       {.name = "cols", .kind = Key::Size, .required = true},
       {.name = "count", .kind = Key::Size, .required = true, .rangeRank = 1},
       copiedTypeKey(),
       {.name = "heads", .kind = Key::Size, .implied = int64_t{1}},
       {.name = "page_size", .kind = Key::Count, .implied = int64_t{0}}},
      {{"rows", 8192}, {"cols", 4096}, {"count", 8192}}, drawPages);
}

} // namespace xetune
