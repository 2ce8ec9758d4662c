#include "tuner/reports/PassSizes.h"

#include "space/Error.h"
#include "space/Ranges.h"
#include "space/Text.h"

#include <algorithm>
#include <set>

namespace xetune {

constexpr const char *kKeys = "kv_seq";

std::string describe(const PassSize &size) {
  Strings parts;
  for (auto [count, noun] :
       {std::pair(size.tokens, " token"), std::pair(size.keys, " key")})
    if (count)
      parts.push_back(cat(*count, noun, *count == 1 ? "" : "s"));
  return parts.empty() ? "" : ", with " + join(parts, " and ");
}

PassSizes::PassSizes(const std::vector<Problem> &problems) {
  // The tokens are the shortest range. The others may be multiples of it.
  auto keepShorter = [](std::optional<Range> &kept, const Range &range) {
    if (!kept || range.high < kept->high)
      kept = range;
  };
  std::set<int64_t> queries, keys;
  for (const Problem &problem : problems) {
    if (problem.keys.contains(kKeys)) {
      queries.insert(problem.get<int64_t>("seq"));
      keys.insert(problem.get<int64_t>(kKeys));
    }
    if (problem.get<bool>("causal"))
      sequences = std::max(sequences, problem.get<int64_t>("batch", 1));
    if (!problem.isRange())
      continue;
    if (problem.ranges.contains(kKeys))
      keepShorter(keyRange, problem.ranges.at(kKeys));
    for (const auto &[name, range] : problem.ranges)
      if (name != kKeys &&
          (name == dispatchSize(problem) || dispatchSize(problem) == kKeys))
        keepShorter(tokenRange, range);
  }
  auto top = [](const std::optional<Range> &range,
                const std::set<int64_t> &fixed) -> std::optional<int64_t> {
    if (range)
      return range->high;
    return fixed.size() == 1 ? std::optional(*fixed.begin()) : std::nullopt;
  };
  largest = {top(tokenRange, queries), top(keyRange, keys)};
}

std::vector<PassSize> PassSizes::choose(Shape tokens, Shape keys) const {
  auto isAsItIs = [](const Shape &sizes, std::optional<int64_t> own) {
    return sizes.empty() || (sizes.size() == 1 && sizes.front() == own);
  };
  // Where the keys are the run's only range, either flag picks from it.
  if (!tokenRange && keyRange && keys.empty() &&
      !isAsItIs(tokens, largest.tokens))
    std::swap(tokens, keys);
  if (!tokenRange && !isAsItIs(tokens, largest.tokens))
    throw InputError("--tokens picks sizes of a range, and this run has none");
  if (!keyRange && !isAsItIs(keys, largest.keys))
    throw InputError(
        "--context picks sizes of a range of 'kv_seq', and this run has none");
  std::vector<PassSize> all;
  for (size_t i = 0; i < std::max<size_t>(tokens.size(), 1); ++i)
    for (size_t j = 0; j < std::max<size_t>(keys.size(), 1); ++j)
      all.push_back({tokens.empty() ? largest.tokens : tokens[i],
                     keys.empty() ? largest.keys : keys[j]});
  return all;
}

bool PassSizes::isForLastTokens(const Problem &problem,
                                const Strings &names) const {
  return sequences > 0 && names == Strings{"lm_head"} &&
         problem.keys.contains("m");
}

Problem PassSizes::at(const Problem &problem, const Strings &names,
                      const PassSize &size) const {
  if (!problem.isRange())
    return problem;
  if (isForLastTokens(problem, names) && problem.ranges.contains("m")) {
    const Range &rows = problem.ranges.at("m");
    return pinned(problem, {{"m", std::clamp(std::min(sequences, *size.tokens),
                                             rows.low, rows.high)}});
  }
  Config sizes;
  for (const auto &[name, range] : problem.ranges)
    if (name == kKeys)
      sizes[name] = *size.keys;
    else if (int64_t copies = range.high / tokenRange->high;
             range.low == copies * tokenRange->low &&
             range.high == copies * tokenRange->high)
      sizes[name] = copies * *size.tokens;
    else if (name == dispatchSize(problem))
      sizes[name] = *size.tokens;
  return pinned(problem, sizes);
}

} // namespace xetune
