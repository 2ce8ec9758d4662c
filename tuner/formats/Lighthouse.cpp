// Lighthouse's matmul_params.json: one config for each shape of an f16 GEMM,
// without times.
#include "db/storage/Standings.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/formats/Format.h"
#include "tuner/formats/JsonReader.h"
#include "tuner/formats/RecordJson.h"
#include "tuner/formats/Table.h"

#include <set>

namespace xetune {
namespace {

/// What a database knows of one shape.
struct ShapeRecords {
  std::map<Series, std::pair<std::vector<Trial>, std::vector<Comparison>>>
      results;
  std::vector<Suggestion> suggestions;
};

} // namespace

/// Lighthouse's name for a GEMM, which is also our family's.
constexpr const char *kLayerKind = "matmul";

/// Lighthouse looks configs up by m, n and k alone.
static bool isPlainGemm(Problem problem) {
  for (const char *key : {"m", "n", "k", "accumulate"})
    problem.keys.erase(key);
  return problem == Problem{.kernel = kLayerKind,
                            .keys = {{"dtype", "f16"}, {"out", "f32"}}};
}

static Shape shapeOf(const Problem &problem) {
  return {problem.get<int64_t>("m"), problem.get<int64_t>("n"),
          problem.get<int64_t>("k")};
}

/// Measurements, then estimates, then suggestions, each from the best down.
static std::vector<Suggestion> ranked(const ShapeRecords &records) {
  std::multimap<std::pair<DeviceId::Kind, CacheMode>, Suggestion> ordered;
  for (const auto &[series, results] : records.results)
    for (const Standing &standing : standings(results.first, results.second))
      ordered.emplace(std::pair(series.device.kind, series.cache),
                      Suggestion{.problem = series.problem,
                                 .target = series.target,
                                 .config = standing.trial.config});
  std::vector<Suggestion> all;
  for (const auto &[place, each] : ordered)
    all.push_back(each);
  all.insert(all.end(), records.suggestions.begin(), records.suggestions.end());
  return all;
}

/// The best config that Lighthouse can run. It has no partial tiles, and lacks
/// the knobs that have a neutral value.
static std::optional<Config> bestExpressible(const ShapeRecords &records,
                                             const TextSink &out) {
  for (const Suggestion &each : ranked(records)) {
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

static void writeLighthouse(const RecordSource &records, const TextSink &out) {
  std::map<Shape, ShapeRecords> shapes;
  size_t others = 0;
  auto entryFor = [&](const Problem &problem) -> ShapeRecords * {
    others += !isPlainGemm(problem);
    return isPlainGemm(problem) ? &shapes[shapeOf(problem)] : nullptr;
  };
  records([&](const Record &record) {
    if (const auto *trial = std::get_if<Trial>(&record)) {
      if (ShapeRecords *entry = entryFor(trial->series.problem))
        entry->results[trial->series].first.push_back(*trial);
    } else if (const auto *comparison = std::get_if<Comparison>(&record)) {
      if (ShapeRecords *entry = entryFor(comparison->series.problem))
        entry->results[comparison->series].second.push_back(*comparison);
    } else if (const auto *suggestion = std::get_if<Suggestion>(&record)) {
      if (ShapeRecords *entry = entryFor(suggestion->problem))
        entry->suggestions.push_back(*suggestion);
    }
  });

  auto entries = nlohmann::ordered_json::array();
  for (const auto &[shape, entry] : shapes) {
    std::optional<Config> config = bestExpressible(entry, out);
    if (!config) {
      out.warn(cat("left out ", join(shape, "x"),
                   ": Lighthouse can run none of its configs; tune it with a "
                   "--space whose wg_m, wg_n and k_tile divide the sizes"));
      continue;
    }
    entries.push_back({{"layer_kind", kLayerKind},
                       {"m", shape[0]},
                       {"n", shape[1]},
                       {"k", shape[2]}});
    entries.back().update(nlohmann::ordered_json(*config));
  }
  out.write(entries.dump(4) + "\n");
  if (others > 0)
    out.warn(cat("left out ", others,
                 " records of problems that are not plain f16 GEMMs"));
}

static Json suggestionOf(const Json &entry) {
  const Family &family = findFamily(kLayerKind);
  Json record = {{"record", "suggestion"},
                 {"problem", {{"kernel", family.name}}}};
  for (const auto &item : entry.items()) {
    // Earlier files have M, N and K.
    std::string key = lowercase(item.key());
    // Whether k is a constant in Lighthouse's kernel is no knob of ours.
    if (key == "layer_kind" || key == "dynamic_k" || isRemarkColumn(key))
      continue;
    bool ofProblem = std::ranges::count(family.keys, key, &Key::name);
    record[ofProblem ? "problem" : "config"][key] = item.value();
  }
  return record;
}

static void readLighthouse(InputFile &file, const RecordSink &sink) {
  JsonReader json(file);
  RecordParser parser(sink.defaults);
  std::set<std::string> otherKinds;
  json.forEachItem([&] {
    json.take([&](const Json &entry) {
      if (!entry.is_object())
        throw InputError(cat("expected an object with m, n, k and the knobs; ",
                             supportedFormats()));
      // Earlier files have no `layer_kind`.
      std::string kind = entry.value("layer_kind", kLayerKind);
      if (lowercase(kind) == kLayerKind)
        sink.add(parser.parse(suggestionOf(entry)));
      else
        otherKinds.insert(kind);
    });
  });
  json.expectEnd();
  if (!otherKinds.empty())
    sink.warn(cat(file.path, ": left out the entries whose layer_kind is ",
                  join(otherKinds), "; only ", kLayerKind, " is read"));
}

Format lighthouseFormat() {
  return {
      .name = "lighthouse", .write = writeLighthouse, .read = readLighthouse};
}

} // namespace xetune
