#include "tuner/reports/PassSizes.h"

#include "space/Error.h"
#include "space/Ranges.h"
#include "space/Text.h"

#include <algorithm>
#include <set>

namespace xetune {

constexpr const char *kKeys = "kv_seq";

std::string describe(const PassSize &size) {
  auto counted = [](int64_t count, const char *noun) {
    return cat(count, noun, count == 1 ? "" : "s");
  };
  Strings parts;
  if (size.tokens)
    parts.push_back(counted(*size.tokens, " token"));
  if (size.tokens && size.sequences)
    parts.back() += " of " + counted(*size.sequences, " sequence");
  if (size.keys)
    parts.push_back(counted(*size.keys, " key"));
  return parts.empty() ? "" : ", with " + join(parts, " and ");
}

static bool isDecode(const Problem &problem) {
  return problem.kernel == "attention" && problem.extent("seq").is(1);
}

static bool isPrefill(const Problem &problem) {
  return problem.kernel == "attention" &&
         (problem.ranges.contains("seq") || problem.get<bool>("ragged"));
}

PassSizes::PassSizes(const std::vector<Job> &jobs) {
  hasBothPhases = std::ranges::any_of(jobs, isDecode, &Job::problem) &&
                  std::ranges::any_of(jobs, isPrefill, &Job::problem);
  std::set<int64_t> queries, keys;
  for (const Job &job : jobs) {
    const Problem &problem = job.problem;
    if (problem.keys.contains(kKeys) && !(hasBothPhases && isDecode(problem))) {
      hasLongerPrefill = true;
      queries.insert(problem.get<int64_t>("seq"));
      keys.insert(problem.get<int64_t>(kKeys));
    }
    auto own = problem.get<int64_t>("batch", 1);
    if (problem.get<bool>("causal") || problem.get<bool>("ragged"))
      sequences = std::max(sequences, own);
    if (problem.get<bool>("ragged"))
      batch = problem.ranges.contains("batch") ? problem.ranges.at("batch")
                                               : Range{.low = own, .high = own};
  }
  // The tokens are the shortest range. The others may be multiples of it.
  auto keepShorter = [](std::optional<Range> &kept, const Range &range) {
    if (!kept || range.high < kept->high)
      kept = range;
  };
  for (const Job &job : jobs) {
    const Problem &problem = job.problem;
    if (!problem.isRange())
      continue;
    for (const auto &[name, range] : problem.ranges)
      if (name == kKeys)
        keepShorter(keyRange, range);
      else if (!countsSequences(job, name) && (name == dispatchSize(problem) ||
                                               dispatchSize(problem) == kKeys))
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

/// A ragged batch has as few prompts as can hold the tokens.
PassSize PassSizes::complete(PassSize size, bool mayDecode) const {
  int64_t tokens = size.tokens.value_or(1);
  if (hasBothPhases)
    size.isDecode = mayDecode && tokens <= mostDecoded();
  if (batch)
    size.sequences = std::clamp(
        size.isDecode == true
            ? tokens
            : ceilDiv(tokens, std::max<int64_t>(size.keys.value_or(tokens), 1)),
        batch->low, batch->high);
  if (size.isDecode == false && !hasLongerPrefill)
    size.keys.reset();
  return size;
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
  auto add = [&](std::optional<int64_t> count, bool mayDecode) {
    for (size_t i = 0; i < std::max<size_t>(keys.size(), 1); ++i)
      if (PassSize size = complete(
              {count, keys.empty() ? largest.keys : keys[i]}, mayDecode);
          !std::ranges::count(all, size))
        all.push_back(size);
  };
  for (int64_t count : tokens)
    add(count, true);
  if (tokens.empty()) {
    add(largest.tokens, false);
    if (hasBothPhases && (!tokenRange || (tokenRange->low <= mostDecoded() &&
                                          mostDecoded() <= tokenRange->high)))
      add(mostDecoded(), true);
  }
  return all;
}

bool PassSizes::isForLastTokens(const Job &job) const {
  return sequences > 0 && job.names == Strings{"lm_head"} &&
         job.problem.keys.contains("m");
}

/// The steps that make the head's input have its rows, and are named after it.
bool PassSizes::countsSequences(const Job &job,
                                const std::string &range) const {
  if (range == "batch")
    return batch.has_value();
  return sequences > 0 && !job.names.empty() &&
         std::ranges::all_of(job.names, [](const std::string &name) {
           return name.starts_with("lm_head");
         });
}

std::optional<Problem> PassSizes::at(const Job &job,
                                     const PassSize &size) const {
  const Problem &problem = job.problem;
  if (size.isDecode &&
      (*size.isDecode ? isPrefill(problem) : isDecode(problem)))
    return std::nullopt;
  if (!problem.isRange())
    return problem;
  Config sizes;
  for (const auto &[name, range] : problem.ranges)
    if (name == kKeys)
      sizes[name] = *size.keys;
    else if (countsSequences(job, name))
      sizes[name] = std::clamp(size.sequences.value_or(std::min(
                                   sequences, size.tokens.value_or(sequences))),
                               range.low, range.high);
    else if (!tokenRange)
      continue;
    else if (int64_t copies = range.high / tokenRange->high;
             range.low == copies * tokenRange->low &&
             range.high == copies * tokenRange->high)
      sizes[name] = copies * *size.tokens;
    else if (name == dispatchSize(problem))
      sizes[name] = *size.tokens;
  return pinned(problem, sizes);
}

} // namespace xetune
