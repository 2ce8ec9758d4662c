#include "tuner/commands/Explanation.h"

#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/commands/Output.h"
#include "tuner/reports/Causes.h"
#include "tuner/reports/Diagnosis.h"
#include "tuner/reports/Evidence.h"

#include <fmt/format.h>

namespace xetune {

using Facts = std::vector<std::pair<std::string, std::string>>;

static bool isTrialsCode(const Specimen &specimen) {
  return specimen.trial && specimen.trial->binaryHash == specimen.binaryHash;
}

static Diagnosis diagnosisOf(const Specimen &specimen) {
  const std::optional<Trial> &trial = specimen.trial;
  std::optional<double> gpuUs;
  if (isTrialsCode(specimen) && trial->timeUs &&
      trial->series.device.isTarget())
    gpuUs = timeAfter(*trial, *specimen.kernel, specimen.point);
  return diagnose(*specimen.kernel, specimen.point, specimen.binary, gpuUs);
}

/// Such as "12.3 us measured on cpu at m = 43".
static std::string storedResult(const Specimen &specimen) {
  const Trial &trial = *specimen.trial;
  const auto &[problem, target, device, cache, compiler] = trial.series;
  std::string text =
      cat(trial.timeUs ? cat(formatTime(trial.timeUs), " ", device.source())
                       : toString(trial.status),
          device.isEstimate() ? "" : " on " + device.name);
  if (problem.isPinned)
    text +=
        cat(" at ", dispatchSize(problem), " = ", dispatchRange(problem).high);
  if (!isTrialsCode(specimen))
    return text + " (of other code)";
  return text + (specimen.isStale ? " (stale)" : "");
}

/// Under the names that its JSON has.
static Facts factsOf(const std::optional<BinaryInfo> &binary) {
  Facts facts;
  if (!binary)
    return facts;
  Json flat = Json(*binary).flatten();
  for (const auto &item : flat.items())
    if (std::string name = item.key().substr(1); item.value().is_number()) {
      std::ranges::replace(name, '/', ' ');
      facts.emplace_back(name, dump(item.value()));
    }
  return facts;
}

Json timeToJson(const Specimen &specimen) {
  const std::optional<Trial> &trial = specimen.trial;
  Json keys = {
      {"time_us", trial ? trial->timeUs : std::nullopt},
      {"time_source", trial ? Json(trial->series.device.source()) : Json()},
      {"time_at", trial ? Json(runTimeSizes(trial->series.problem)) : Json()},
      {"device", trial ? Json(trial->series.device.name) : Json()},
      {"status", trial ? Json(toString(trial->status)) : Json()},
      {"stale", trial && (specimen.isStale || !isTrialsCode(specimen))},
      {"binary", specimen.binary},
      {"compile_error",
       specimen.compileError.empty() ? Json() : Json(specimen.compileError)},
      {"estimate_us", nullptr},
      {"bottleneck", nullptr},
      {"breakdown_us", nullptr}};
  if (specimen.isRewritten)
    return keys;
  Diagnosis why = diagnosisOf(specimen);
  keys["estimate_us"] = why.estimate.timeUs;
  keys["bottleneck"] = why.bottleneck;
  for (const auto &[part, time] : why.estimate.parts())
    keys["breakdown_us"][part] = time;
  return keys;
}

void printTime(const Specimen &specimen) {
  if (const std::optional<Trial> &trial = specimen.trial)
    printLine(cat("Stored: ", storedResult(specimen),
                  trial->reason.empty() ? "" : ": ", trial->reason));
  Strings code;
  for (const auto &[name, value] : factsOf(specimen.binary))
    code.push_back(cat(name, " ", value));
  if (!code.empty())
    printLine("Machine code: " + join(code));

  const auto &[estimate, spillCostUs, bottleneck] = diagnosisOf(specimen);
  printLine(fmt::format(
      "Estimated for {} from {}: {} in {:.2f} waves at {:.0f}% occupancy. "
      "The bottleneck is {}; each part alone would take:",
      specimen.kernel->target.name,
      specimen.binary ? "that machine code" : "the config alone",
      formatTime(estimate.timeUs), estimate.waves, 100 * estimate.occupancy,
      bottleneck));
  for (const auto &[part, time] : estimate.parts())
    printLine(fmt::format("  {:<8}{:>12}", part, formatTime(time)));
  if (bottleneck == "spill")
    printLine(cat(specimen.binary ? cat("It keeps ",
                                        specimen.binary->spillBytes +
                                            specimen.binary->privateBytes,
                                        " bytes in scratch memory")
                                  : "It needs more registers than it has",
                  ", which adds about ", formatTime(spillCostUs),
                  ". Try a smaller subgroup tile, or a larger register mode."));
  else if (bottleneck == kUnexplained)
    printLine("The GPU's time is too far from the estimate for these parts to "
              "explain it.");
}

Strings codeChanges(const Specimen &a, const Specimen &b) {
  auto asRun = [](const Specimen &each) {
    HistoryRun run;
    run.binaryHash = each.binaryHash;
    run.binary = each.binary;
    return run;
  };
  if (isSameBinary(asRun(a), asRun(b)) == true)
    return {};
  return differences(asRun(a), asRun(b), modelDevice());
}

static Facts factsOf(const Specimen &specimen) {
  Facts facts = {
      {"stored time", specimen.trial ? storedResult(specimen) : "-"}};
  if (!specimen.isRewritten && specimen.compileError.empty()) {
    Diagnosis why = diagnosisOf(specimen);
    facts.emplace_back("estimate", formatTime(why.estimate.timeUs));
    facts.emplace_back("bottleneck", why.bottleneck);
    for (const auto &[part, time] : why.estimate.parts())
      facts.emplace_back("estimated " + part, formatTime(time));
  }
  std::ranges::move(factsOf(specimen.binary), std::back_inserter(facts));
  return facts;
}

void printSideBySide(const Specimen &a, const Specimen &b) {
  std::vector<Strings> rows = {{"", "", "A", "B"}};
  auto add = [&](size_t side, const std::string &name, std::string value) {
    auto found = std::ranges::find(rows, name,
                                   [](const Strings &row) { return row[1]; });
    Strings &row = found == rows.end()
                       ? rows.emplace_back(Strings{"", name, "-", "-"})
                       : *found;
    row[2 + side] = std::move(value);
    row[0] = row[2] == row[3] ? "" : "*";
  };
  std::array both = {&a, &b};
  for (size_t side : {0, 1}) {
    const Kernel &kernel = *both[side]->kernel;
    printLine(cat(
        "  ", side ? "B: " : "A: ", formatConfig(kernel, both[side]->point)));
    add(side, "compiler", kernel.target.compiler.name);
    for (const auto &[knob, value] : kernel.toConfig(both[side]->point))
      add(side, "knob " + knob, cat(value));
  }
  std::erase_if(rows, [](const Strings &row) { return row[2] == row[3]; });
  for (size_t side : {0, 1})
    for (auto &[name, value] : factsOf(*both[side]))
      add(side, name, std::move(value));
  printTable(rows);

  for (size_t side : {0, 1})
    if (const std::string &error = both[side]->compileError; !error.empty())
      printLine(cat(side ? "B" : "A", " does not compile: ", error));
    else if (both[side]->isRewritten)
      printLine(cat(side ? "B" : "A", " has no estimate, since its compiler "
                                      "wrote a kernel of its own."));
  if (a.binaryHash.empty() || b.binaryHash.empty())
    return;
  Strings changes = codeChanges(a, b);
  printLine(changes.empty() ? "Both compile to the same code."
                            : "From A to B: " + join(changes, "; ") + ".");
}

} // namespace xetune
