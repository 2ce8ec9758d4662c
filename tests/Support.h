// Shorthands for tests and benchmarks.
#pragma once

#include "space/Explain.h"
#include "space/Family.h"

namespace xetune {

inline Problem gemm(int64_t m, int64_t n, int64_t k,
                    std::map<std::string, Value> keys = {}) {
  keys.insert({{"m", m}, {"n", n}, {"k", k}});
  return canonical({"matmul", std::move(keys)});
}

/// Of a request to the lookup library.
inline Problem problemOf(const auto &request) {
  Problem problem{.kernel = request.kernel};
  for (const auto &[key, value] : request.keys)
    std::visit([&](const auto &held) { problem.keys[key] = held; }, value);
  return canonical(problem);
}

inline std::unique_ptr<Kernel> onTarget(const Problem &problem,
                                        const std::string &target = "b580") {
  return bindKernel(problem, findTarget(target));
}

/// Completes a config, which must be legal.
inline Point completed(const Kernel &kernel, const Config &config) {
  Explanation explanation = explain(kernel, config);
  if (!explanation.reasons.empty())
    throw std::logic_error(explanation.reasons.front().message);
  return explanation.point;
}

/// The tiles of the fastest published 4096^3 kernel, with `changes` on top.
inline Config classicTiles(Config changes = {}) {
  changes.insert({{"wg_m", 256},
                  {"wg_n", 256},
                  {"sg_m", 32},
                  {"sg_n", 64},
                  {"k_tile", 32}});
  return changes;
}

} // namespace xetune
