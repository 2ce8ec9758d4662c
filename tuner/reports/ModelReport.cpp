#include "tuner/reports/ModelReport.h"

#include "space/Ranges.h"
#include "space/Text.h"

#include <fmt/core.h>

namespace xetune {

using Lines = std::vector<const ModelLine *>;

static std::string nameOf(const Job &job) {
  return job.names.empty() ? describe(job.problem) : join(job.names);
}

static bool hasLog(const ModelLine &line) {
  return line.job.oneDnnUs.has_value();
}

static bool hasHostTime(const ModelLine &line) {
  return hasLog(line) && line.job.isOneDnnHostTime;
}

static std::string marked(const ProblemTimes::Time &time,
                          const Notation &notation) {
  return cat(time.isMeasured ? "" : notation.estimated,
             notation.formatTime(time.us));
}

/// The times of all calls of the lines.
static ProblemTimes sumOf(const Lines &lines) {
  ProblemTimes all{.tuned = {.isMeasured = true},
                   .untuned = {.isMeasured = true}};
  for (const ModelLine *line : lines) {
    for (auto part : {&ProblemTimes::tuned, &ProblemTimes::untuned}) {
      (all.*part).us += line->job.weight * (line->times.*part).us;
      (all.*part).isMeasured &= (line->times.*part).isMeasured;
    }
    for (auto part : {&ProblemTimes::rooflineUs, &ProblemTimes::launchUs,
                      &ProblemTimes::gainUs})
      all.*part += line->job.weight * line->times.*part;
  }
  return all;
}

static std::optional<double> rooflineOf(const ModelPass &pass,
                                        const ProblemTimes &times) {
  return pass.hasPeaks ? std::optional(times.rooflineUs) : std::nullopt;
}

static std::string percent(double share) {
  return fmt::format("{:.0f}%", 100 * share);
}

static void addTable(Section &section, const ModelPass &pass,
                     const Lines &lines, const Notation &notation) {
  section.table = {{"problem", "calls", "config", "time", "share", "bottleneck",
                    "launches", "default", "speed-up", "roofline"}};
  bool isLogged = std::ranges::any_of(pass.lines, hasLog);
  if (isLogged)
    section.table.front().emplace_back(
        std::ranges::any_of(pass.lines, hasHostTime) ? "oneDNN (host)"
                                                     : "oneDNN");
  double totalUs = sumOf(lines).tuned.us;
  auto add = [&](Strings row, const Lines &some, const std::string &limit) {
    ProblemTimes sum = sumOf(some);
    bool isMeasured = sum.tuned.isMeasured && sum.untuned.isMeasured;
    row.insert(row.end(),
               {marked(sum.tuned, notation),
                fmt::format("{:.1f}%", 100 * sum.tuned.us / totalUs), limit,
                notation.estimated + percent(sum.launchUs / sum.tuned.us),
                marked(sum.untuned, notation),
                fmt::format("{}{:.2f}{}", isMeasured ? "" : notation.estimated,
                            sum.untuned.us / sum.tuned.us, notation.times),
                notation.formatTime(rooflineOf(pass, sum))});
    std::optional<double> loggedUs;
    for (const ModelLine *line : some)
      if (hasLog(*line))
        loggedUs =
            loggedUs.value_or(0) + line->job.weight * *line->job.oneDnnUs;
    if (isLogged)
      row.push_back(notation.formatTime(loggedUs));
    section.table.push_back(row);
  };
  for (const ModelLine *line : lines) {
    const Answer &answer = line->answer;
    add({nameOf(line->job), fmt::format("{:.6g}", line->job.weight),
         toString(answer.source) + (answer.stale ? ", stale" : "")},
        {line}, line->times.bottleneck);
    section.subjects.push_back(
        {.names = line->job.names,
         .problem = line->problem,
         .series = hasOwnResults(answer) ? std::optional(answer.trial->series)
                                         : std::nullopt});
  }
  add({"sum of the kernels", "", ""}, lines, "");
}

static std::string firstFew(Strings items) {
  constexpr size_t kMost = 8;
  if (size_t count = items.size(); count > kMost) {
    items.resize(kMost);
    items.push_back(cat("and ", count - kMost, " more"));
  }
  return join(items, "; ");
}

static std::string whereTheTimeGoes(const Lines &lines,
                                    const Notation &notation) {
  ProblemTimes all = sumOf(lines);
  std::map<std::string, double> limited;
  for (const ModelLine *line : lines)
    limited[line->times.bottleneck] += line->job.weight * line->times.tuned.us;
  std::multimap<double, std::string, std::greater<>> ranked;
  for (const auto &[bottleneck, time] : limited)
    ranked.emplace(time / all.tuned.us, bottleneck);
  Strings shares;
  for (const auto &[share, bottleneck] : ranked)
    if (share >= 0.005)
      shares.push_back(cat(bottleneck, " ", percent(share)));
  constexpr double kLargeShare = 0.2;
  double launches = all.launchUs / all.tuned.us;
  return cat("The time by bottleneck: ", join(shares), ". Launches take ",
             notation.estimated, percent(launches), " of it",
             launches < kLargeShare
                 ? "."
                 : ", which tuning does not shorten; fewer launches would, as "
                   "when layers with one input are joined.");
}

static Strings adviceFor(Lines lines, const Notation &notation) {
  constexpr double kLeastShare = 0.005;
  double totalUs = sumOf(lines).tuned.us;
  Strings advice, untuned, kernels, budget;
  for (const ModelLine *line : lines)
    if (!hasOwnResults(line->answer))
      untuned.push_back(nameOf(line->job));
  if (!untuned.empty())
    advice.push_back(cat("Not tuned: ", firstFew(untuned), "."));
  // The n-th trial of a search is its best with a chance of about 1 in n.
  std::ranges::stable_sort(lines, std::greater(), [](const ModelLine *line) {
    bool isByChance = line->times.remedy == ProblemTimes::MoreBudget;
    return sumOf({line}).gainUs /
           double(1 + (isByChance ? line->times.trials : 0));
  });
  for (const ModelLine *line : lines) {
    double gainUs = sumOf({line}).gainUs;
    if (gainUs < kLeastShare * totalUs)
      continue;
    std::string item =
        cat(nameOf(line->job), " (up to ", marked({.us = gainUs}, notation));
    if (size_t count = configsOf(line->answer.dispatch).size();
        line->times.remedy == ProblemTimes::MoreKernels)
      kernels.push_back(cat(item, "; it has ", count, ")"));
    else
      budget.push_back(cat(item, " after ", line->times.trials, " configs)"));
  }
  if (!kernels.empty())
    advice.push_back(
        cat("A kernel for this size would gain, so raise both --kernels and "
            "--budget, or give size_weights, for: ",
            firstFew(kernels), "."));
  if (!budget.empty())
    advice.push_back(
        cat("More --budget could gain on: ", firstFew(budget), "."));
  if (kernels.empty() && budget.empty() && untuned.size() < lines.size())
    advice.push_back(cat("Little is to be gained from a longer search",
                         untuned.empty() ? "" : " of the others",
                         std::ranges::any_of(lines,
                                             [](const ModelLine *line) {
                                               return line->answer.source ==
                                                      Answer::Estimated;
                                             })
                             ? ", unless it is on a GPU."
                             : "."));
  return advice;
}

static Section sectionOf(const ModelPass &pass, const Notation &notation) {
  Lines lines;
  for (const ModelLine &line : pass.lines)
    lines.push_back(&line);
  std::ranges::stable_sort(lines, {}, [](const ModelLine *line) {
    return -line->job.weight * line->times.tuned.us;
  });
  Section section{
      .heading = cat("One forward pass on ", pass.target, describe(pass.size)),
      .paragraphs = {whereTheTimeGoes(lines, notation)}};
  addTable(section, pass, lines, notation);
  for (const ModelLine *line : lines)
    if (line->isForLastTokens &&
        pass.size.tokens > pass.size.sequences.value_or(1))
      section.paragraphs.push_back(cat(
          "To generate, only a sequence's last token needs ", nameOf(line->job),
          ". It is priced at m = ", line->problem.get<int64_t>("m"),
          line->job.problem.isRange() ? "." : ", its only size in this run."));
  std::ranges::move(adviceFor(lines, notation),
                    std::back_inserter(section.paragraphs));
  return section;
}

Document modelReport(const std::vector<ModelPass> &passes,
                     const Notation &notation) {
  Document document;
  for (const ModelPass &pass : passes)
    document.push_back(sectionOf(pass, notation));
  Strings notes = {
      cat("Each time is that of all of a problem's calls. One with a ",
          notation.estimated.substr(0, notation.estimated.find(' ')),
          " is an estimate of the cost model, and no measurement. The "
          "bottleneck and the share of launches are the cost model's too, and "
          "the roofline follows from the target's peak speeds."),
      "The default is the cost model's own choice, of as many kernels as the "
      "tuned table has.",
      "The sum of the kernels is not an end-to-end time: it leaves out the "
      "host, the gaps between launches, and whatever has no kernel here."};
  if (std::ranges::any_of(passes.front().lines, hasLog))
    notes.emplace_back(
        "oneDNN's times are from its log, on whichever GPU wrote that.");
  if (std::ranges::any_of(passes.front().lines, hasHostTime))
    notes.emplace_back(
        "The host's clock took them, so each includes a launch and a wait. "
        "They are no kernel times, and cannot be compared with the others.");
  document.push_back({.heading = "How to read this", .paragraphs = notes});
  return document;
}

Json toJson(const ModelPass &pass, const ModelLine &line) {
  const auto &[job, problem, answer, times, isForLastTokens] = line;
  auto sourceOf = [](const ProblemTimes::Time &time) {
    return time.isMeasured ? "measured" : "estimated";
  };
  static const Json remedies = {nullptr, "kernels", "budget"};
  return {{"problem", job.problem},
          {"at", runTimeSizes(problem)},
          {"tokens", pass.size.tokens},
          {"keys", pass.size.keys},
          {"sequences", pass.size.sequences},
          {"phase", pass.size.isDecode
                        ? Json(*pass.size.isDecode ? "decode" : "prefill")
                        : Json()},
          {"name", nameOf(job)},
          {"weight", job.weight},
          {"target", pass.target},
          {"device", hasOwnResults(answer)
                         ? Json(answer.trial->series.device.name)
                         : Json()},
          {"source", toString(answer.source)},
          {"stale", answer.stale},
          {"time_us", times.tuned.us},
          {"time_source", sourceOf(times.tuned)},
          {"bottleneck", times.bottleneck},
          {"launch_us", times.launchUs},
          {"default_us", times.untuned.us},
          {"default_source", sourceOf(times.untuned)},
          {"roofline_us", rooflineOf(pass, times)},
          {"onednn_us", job.oneDnnUs},
          {"onednn_clock",
           hasLog(line) ? Json(hasHostTime(line) ? "host" : "device") : Json()},
          {"trials", times.trials},
          {"advice", remedies[size_t(times.remedy)]},
          {"gain_us", times.gainUs}};
}

} // namespace xetune
