#include "codegen/system/OutputFile.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/commands/Choice.h"
#include "tuner/commands/Output.h"
#include "tuner/reports/Document.h"
#include "tuner/reports/ModelTimes.h"
#include "tuner/reports/PassSizes.h"
#include "tuner/reports/dashboard/Site.h"

namespace xetune {
namespace {

struct Line {
  const Job &job;
  Problem problem;
  Answer answer;
  ProblemTimes times;

  std::string name() const {
    return job.names.empty() ? describe(job.problem) : join(job.names);
  }
  bool isTuned() const {
    return answer.source == Answer::Measured ||
           answer.source == Answer::Estimated;
  }
  double headroomUs() const {
    return job.weight * std::max(0.0, times.tuned.us - times.rooflineUs);
  }
  /// The n-th trial of a search is its best with a chance of about 1 in n.
  double promise() const { return headroomUs() / double(times.trials + 1); }
};

} // namespace

static std::string marked(const ProblemTimes::Time &time) {
  return cat(time.isMeasured ? "" : kEstimated, formatTime(time.us));
}

static bool hasHostTime(const Job &job) {
  return job.oneDnnUs && job.isOneDnnHostTime;
}

static std::vector<Strings> tableOf(std::vector<const Line *> lines) {
  std::ranges::stable_sort(lines, {}, [](const Line *line) {
    return -line->job.weight * line->times.tuned.us;
  });
  bool hasLog = std::ranges::any_of(
      lines, [](const Line *line) { return line->job.oneDnnUs.has_value(); });
  ProblemTimes all{.tuned = {.isMeasured = true},
                   .untuned = {.isMeasured = true}};
  double logged = 0;
  for (const Line *line : lines) {
    for (auto part : {&ProblemTimes::tuned, &ProblemTimes::untuned}) {
      (all.*part).us += line->job.weight * (line->times.*part).us;
      (all.*part).isMeasured &= (line->times.*part).isMeasured;
    }
    all.rooflineUs += line->job.weight * line->times.rooflineUs;
    logged += line->job.weight * line->job.oneDnnUs.value_or(0);
  }
  std::vector<Strings> table = {{"problem", "calls", "config", "time", "share",
                                 "default", "speed-up", "roofline"}};
  auto add = [&](Strings row, ProblemTimes times, double weight,
                 std::optional<double> oneDnnUs) {
    times.tuned.us *= weight;
    times.untuned.us *= weight;
    row.insert(row.end(),
               {marked(times.tuned),
                fmt::format("{:.1f}%", 100 * times.tuned.us / all.tuned.us),
                marked(times.untuned),
                fmt::format("{}{:.2f}x",
                            times.tuned.isMeasured && times.untuned.isMeasured
                                ? ""
                                : kEstimated,
                            times.untuned.us / times.tuned.us),
                formatTime(weight * times.rooflineUs)});
    if (hasLog)
      row.push_back(oneDnnUs ? formatTime(weight * *oneDnnUs) : "-");
    table.push_back(row);
  };
  if (hasLog)
    table.front().emplace_back(
        std::ranges::any_of(
            lines, [](const Line *line) { return hasHostTime(line->job); })
            ? "oneDNN (host)"
            : "oneDNN");
  for (const Line *line : lines)
    add({line->name(), fmt::format("{:.6g}", line->job.weight),
         toString(line->answer.source) + (line->answer.stale ? ", stale" : "")},
        line->times, line->job.weight, line->job.oneDnnUs);
  add({"sum of the kernels", "", ""}, all, 1, logged);
  return table;
}

static Section sectionOf(const std::string &heading,
                         const std::vector<Line> &lines) {
  constexpr size_t kMostNamed = 8, kMostPromising = 3;
  std::vector<const Line *> all;
  Strings untuned;
  for (const Line &line : lines) {
    all.push_back(&line);
    if (!line.isTuned())
      untuned.push_back(line.name());
  }
  Section section{.heading = heading, .table = tableOf(all)};
  if (size_t count = untuned.size()) {
    untuned.resize(std::min(count, kMostNamed));
    section.paragraphs.push_back(cat(
        "Not tuned: ", join(untuned, "; "),
        count > kMostNamed ? cat("; and ", count - kMostNamed, " more") : "",
        "."));
  }
  std::ranges::stable_sort(all, {},
                           [](const Line *line) { return -line->promise(); });
  all.resize(std::min(all.size(), kMostPromising));
  Strings promising;
  for (const Line *line : all)
    promising.push_back(
        cat(line->name(), " (",
            marked({.us = line->headroomUs(),
                    .isMeasured = line->times.tuned.isMeasured}),
            " above its roofline, ", line->times.trials, " configs tried)"));
  section.paragraphs.push_back(
      cat("More budget would gain most on: ", join(promising, "; "), "."));
  return section;
}

static Json toJson(const Line &line, const Target &target,
                   const PassSize &size) {
  auto sourceOf = [](const ProblemTimes::Time &time) {
    return time.isMeasured ? "measured" : "estimated";
  };
  return {{"problem", line.job.problem},
          {"at", runTimeSizes(line.problem)},
          {"tokens", size.tokens},
          {"keys", size.keys},
          {"name", line.name()},
          {"weight", line.job.weight},
          {"target", target.name},
          {"device", line.isTuned()
                         ? Json(line.answer.trial->series.device.name)
                         : Json()},
          {"source", toString(line.answer.source)},
          {"stale", line.answer.stale},
          {"time_us", line.times.tuned.us},
          {"time_source", sourceOf(line.times.tuned)},
          {"default_us", line.times.untuned.us},
          {"default_source", sourceOf(line.times.untuned)},
          {"roofline_us", line.times.rooflineUs},
          {"onednn_us", line.job.oneDnnUs},
          {"onednn_clock", line.job.oneDnnUs
                               ? Json(hasHostTime(line.job) ? "host" : "device")
                               : Json()},
          {"trials", line.times.trials}};
}

namespace {

class ReportCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.add_option("--tokens", tokens,
                   "The sizes of the run's range to report, as in 1,512; by "
                   "default its largest")
        ->allow_extra_args(false)
        ->delimiter(',');
    app.add_option("--context", context,
                   "Likewise for the keys that attention sees")
        ->allow_extra_args(false)
        ->delimiter(',');
    app.add_option("--markdown", markdown,
                   "Also write Markdown to this file; - prints only that");
    app.add_option(
        "-o,--output", folder,
        "Also write the dashboard, with a page for the report, to this folder");
  }

  int run() {
    if (options.json && markdown == "-")
      throw InputError("--json takes standard output; give --markdown a file");
    Run plan = options.load();
    if (plan.device != "auto" && plan.device != "gpu" &&
        !chooseDevice(plan.device).id.speaksForTarget())
      throw InputError(
          cat("a report holds times against a GPU's roofline, and '",
              plan.device, "' is no GPU; tune and report with --device model"));
    Document document = report(plan);
    if (markdown)
      replaceFile(*markdown, toMarkdown(document));
    for (const Section &section : document) {
      if (options.json || markdown == "-")
        break;
      if (&section != &document.front())
        printLine("");
      printLine(section.heading);
      if (!section.table.empty())
        printTable(section.table);
      std::ranges::for_each(section.paragraphs, printLine);
    }
    if (folder) {
      writeSite(plan.db, {}, *folder);
      note("wrote " + addReportPage(*folder, toHtml(document)));
    }
    return Success;
  }

private:
  Document report(const Run &plan) {
    std::vector<Problem> problems;
    for (const Job &job : plan.jobs)
      problems.push_back(job.problem);
    PassSizes sizes(problems);
    std::vector<PassSize> passes = sizes.choose(tokens, context);
    Target target = targetOf(plan);
    target.compiler = compilerNamed(target.compiler.name);
    RunLookup lookup(options, plan, target);
    std::vector<std::unique_ptr<Database>> databases;
    for (const std::string &path : options.databases(plan))
      if (auto database = Database::openToRead(path))
        databases.push_back(std::move(database));
    std::vector<std::vector<Line>> lines(passes.size());
    for (const Job &job : plan.jobs) {
      DispatchTable defaults;
      if (!job.problem.ranges.empty())
        defaults = defaultTable(*bindKernel(unpinned(job.problem), target),
                                plan.kernels.value_or(kUsualKernels));
      for (size_t i = 0; i < passes.size(); ++i) {
        auto kernel = bindKernel(sizes.at(job.problem, passes[i]), target);
        Answer answer = lookup.find(*kernel);
        lines[i].push_back({job, kernel->problem, answer,
                            timesOf(*kernel, answer, defaults, databases)});
      }
    }
    Document document;
    for (size_t i = 0; i < passes.size(); ++i) {
      document.push_back(sectionOf(
          cat("One forward pass on ", target.name, describe(passes[i])),
          lines[i]));
      if (options.json)
        for (const Line &line : lines[i])
          printJson(toJson(line, target, passes[i]));
    }
    document.push_back(
        {.heading = "How to read this",
         .paragraphs = {
             cat("Each time is that of all of a problem's calls. One with a ",
                 kEstimated,
                 " is an estimate of the cost model, and no measurement. The "
                 "roofline follows from the target's peak speeds."),
             "The sum of the kernels is not an end-to-end time: it leaves out "
             "the host, the gaps between launches, and whatever has no kernel "
             "here."}});
    if (std::ranges::any_of(
            plan.jobs, [](const Job &job) { return job.oneDnnUs.has_value(); }))
      document.back().paragraphs.emplace_back(
          "oneDNN's times are from its log, on whichever GPU wrote that.");
    if (std::ranges::any_of(plan.jobs, hasHostTime))
      document.back().paragraphs.emplace_back(
          "The host's clock took them, so each includes a launch and a wait. "
          "They are no kernel times, and cannot be compared with the others.");
    return document;
  }

  RunOptions options;
  std::vector<int64_t> tokens, context;
  std::optional<std::string> markdown, folder;
};

} // namespace

Action defineReport(CLI::App &app) { return defineCommand<ReportCommand>(app); }

} // namespace xetune
