// Lighthouse's matmul_params.json: one config for each shape of an f16 GEMM,
// without times.
#include "db/Standings.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/exchange/Exchange.h"
#include "tuner/exchange/RecordJson.h"

namespace xetune {
namespace {

/// What a database knows of one shape.
struct Known {
  std::map<Series, std::pair<std::vector<Trial>, std::vector<Comparison>>>
      results;
  std::vector<Suggestion> suggestions;
};

} // namespace

/// Lighthouse looks configs up by m, n and k alone.
static bool isPlainGemm(Problem problem) {
  for (const char *key : {"m", "n", "k", "accumulate"})
    problem.keys.erase(key);
  return problem == Problem{"matmul", {{"dtype", "f16"}, {"out", "f32"}}};
}

static Shape shapeOf(const Problem &problem) {
  return {problem.get<int64_t>("m"), problem.get<int64_t>("n"),
          problem.get<int64_t>("k")};
}

/// Measurements, then estimates, then suggestions, each from the best down.
static std::vector<Suggestion> ranked(const Known &known) {
  std::multimap<std::pair<DeviceId::Kind, CacheMode>, Suggestion> ordered;
  for (const auto &[series, results] : known.results)
    for (const Standing &standing : standings(results.first, results.second))
      ordered.emplace(
          std::pair(series.device.kind, series.cache),
          Suggestion{series.problem, series.target, standing.trial.config});
  std::vector<Suggestion> all;
  for (const auto &[place, each] : ordered)
    all.push_back(each);
  all.insert(all.end(), known.suggestions.begin(), known.suggestions.end());
  return all;
}

/// The best config that Lighthouse can run. It has no partial tiles, and lacks
/// the knobs that have a neutral value.
static std::optional<Config> bestExpressible(const Known &known,
                                             const Sink &out) {
  for (const Suggestion &each : ranked(known)) {
    auto kernel = bindKernel(each.problem, builtInTargets().front());
    Config theirs = each.config;
    for (const Knob &knob : kernel->knobs)
      if (knob.neutral)
        theirs.erase(knob.name);
    std::optional<Point> point = kernel->legalPoint(theirs);
    Shape shape = shapeOf(each.problem);
    if (!point || shape[0] % theirs["wg_m"] || shape[1] % theirs["wg_n"] ||
        shape[2] % theirs["k_tile"])
      continue;
    if (point != kernel->legalPoint(each.config))
      out.warn(
          describe(each.problem) +
          ": dropped knobs that Lighthouse lacks, so its time will differ");
    return theirs;
  }
  return std::nullopt;
}

static void writeLighthouse(const RecordSource &records, const Sink &out) {
  std::map<Shape, Known> shapes;
  size_t others = 0;
  auto entryFor = [&](const Problem &problem) -> Known * {
    others += !isPlainGemm(problem);
    return isPlainGemm(problem) ? &shapes[shapeOf(problem)] : nullptr;
  };
  records([&](const Record &record) {
    if (const auto *trial = std::get_if<Trial>(&record)) {
      if (Known *known = entryFor(trial->series.problem))
        known->results[trial->series].first.push_back(*trial);
    } else if (const auto *comparison = std::get_if<Comparison>(&record)) {
      if (Known *known = entryFor(comparison->series.problem))
        known->results[comparison->series].second.push_back(*comparison);
    } else if (const auto *suggestion = std::get_if<Suggestion>(&record)) {
      if (Known *known = entryFor(suggestion->problem))
        known->suggestions.push_back(*suggestion);
    }
  });

  auto entries = nlohmann::ordered_json::array();
  for (const auto &[shape, known] : shapes) {
    std::optional<Config> config = bestExpressible(known, out);
    if (!config) {
      out.warn(cat("left out ", join(shape, "x"),
                   ": Lighthouse can run none of its configs; tune it with a "
                   "--space whose wg_m, wg_n and k_tile divide the sizes"));
      continue;
    }
    entries.push_back({{"m", shape[0]}, {"n", shape[1]}, {"k", shape[2]}});
    entries.back().update(nlohmann::ordered_json(*config));
  }
  out.write(entries.dump(4) + "\n");
  if (others > 0)
    out.warn(cat("left out ", others,
                 " records of problems that are not plain f16 GEMMs"));
}

static std::vector<Record> readLighthouse(const ImportFile &file) {
  const Family &matmul = findFamily("matmul");
  std::vector<Record> records;
  forEachItem(file, std::nullopt, [&](const Json &entry, const Json &) {
    if (!entry.is_object())
      throw InputError("expected an object with m, n, k and the knobs");
    Json record = {{"record", "suggestion"},
                   {"problem", {{"kernel", matmul.name}}}};
    for (const auto &item : entry.items()) {
      // Earlier files have M, N and K.
      std::string key = lowercase(item.key());
      bool ofProblem = std::ranges::count(matmul.keys, key, &Key::name);
      record[ofProblem ? "problem" : "config"][key] = item.value();
    }
    records.push_back(recordFrom(record, file.defaults));
  });
  return records;
}

Format lighthouseFormat() {
  return {"lighthouse", writeLighthouse, readLighthouse};
}

} // namespace xetune
