// Holds the cost model against vLLM's attention and MoE times on an Arc Pro
// B60.
//
//   bench-serving PREFILL.csv DECODE.csv MOE.csv
#include "measure/Statistics.h"
#include "space/Ranking.h"
#include "tests/Support.h"
#include "tests/bench/Table.h"

#include <cstdio>

namespace xetune {

/// The model's best time. It throws if no config is legal.
static double bestUs(const char *family, Problem::Keys keys) {
  keys["dtype"] = "bf16";
  auto kernel = onTarget(canonical({family, keys}), "b60");
  return kernel->estimate(defaultConfig(*kernel)).timeUs;
}

static void summarize(const char *name, size_t stated,
                      std::vector<double> errors) {
  double bias = median(errors);
  for (double &error : errors)
    error = std::abs(error);
  std::printf("%-8s %4zu rows have a config; over %4zu, the median error is "
              "%4.1f%% (signed %+5.1f%%)\n",
              name, stated, errors.size(), 100 * median(errors), 100 * bias);
}

/// Short times are mostly launches, and vLLM's windows skip no keys.
static void attention(const char *name, const std::vector<Row> &rows) {
  std::vector<double> errors;
  for (Row row : rows) {
    double measured = row.extract("time_ms").mapped() * 1e3;
    Problem::Keys keys = {{"causal", true}, {"seq", 1}, {"layout", "bshd"}};
    for (const auto &[key, value] : row)
      keys[key] = int64_t(value);
    double estimate = bestUs("attention", keys);
    if (row.at("window") == 0 && std::max(row["seq"], row["kv_seq"]) >= 256 &&
        measured > 300)
      errors.push_back(estimate / measured - 1);
  }
  summarize(name, rows.size(), errors);
}

/// The two grouped products and the gate between them.
static void mixtures(const char *name, std::vector<Row> rows, const char *type,
                     const char *weights) {
  std::erase_if(rows, [&](const Row &row) { return !row.contains(type); });
  std::vector<double> errors;
  for (const Row &row : rows) {
    auto m = int64_t(row.at("tokens") * row.at("topk"));
    auto hidden = int64_t(row.at("hidden"));
    auto inner = int64_t(row.at("intermediate"));
    auto experts = [&](int64_t n, int64_t k) {
      return bestUs("grouped_matmul", {{"groups", int64_t(row.at("experts"))},
                                       {"m", m},
                                       {"n", n},
                                       {"k", k},
                                       {"out", "bf16"},
                                       {"weights", weights}});
    };
    double estimate =
        experts(2 * inner, hidden) + experts(hidden, inner) +
        bestUs("elementwise", {{"op", "silu_mul"}, {"shape", Shape{m, inner}}});
    errors.push_back(estimate / (row.at("time_ms") * 1e3) - 1);
  }
  summarize(name, rows.size(), errors);
}

} // namespace xetune

int main(int argc, char **argv) {
  if (argc != 4) {
    std::puts("usage: bench-serving PREFILL.csv DECODE.csv MOE.csv");
    return 2;
  }
  xetune::attention("prefill", xetune::readTable(argv[1]));
  xetune::attention("decode", xetune::readTable(argv[2]));
  xetune::mixtures("MoE", xetune::readTable(argv[3]), "bfloat16", "dense");
  xetune::mixtures("MoE fp4", xetune::readTable(argv[3]), "w4a16_mxfp4",
                   "mxfp4");
}
