#include "codegen/system/OutputFile.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/commands/Choice.h"
#include "tuner/commands/Output.h"
#include "tuner/reports/ModelReport.h"
#include "tuner/reports/dashboard/ReportPage.h"
#include "tuner/reports/dashboard/Site.h"

#include <filesystem>

namespace xetune {
namespace {

class ReportCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.add_option("--tokens", tokens,
                   "The sizes of the run's range to report, as in 1,512; by "
                   "default its largest, and a decoding step")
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
    std::vector<ModelPass> passes = passesOf(plan);
    for (const ModelPass &pass : passes)
      for (const ModelLine &line : pass.lines)
        if (options.json)
          printJson(toJson(pass, line));
    Document document = modelReport(
        passes, {.estimated = "~", .times = "x", .formatTime = formatTime});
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
      Document page = modelReport(passes, pageNotation());
      writeSite(plan.db, {}, *folder, &page);
      note("wrote " + (std::filesystem::path(*folder) / kReportPage).string());
    }
    return Success;
  }

private:
  std::vector<ModelPass> passesOf(const Run &plan) const {
    PassSizes sizes(plan.jobs);
    Target target = targetOf(plan);
    target.compiler = compilerNamed(target.compiler.name);
    std::vector<ModelPass> passes;
    for (const PassSize &size : sizes.choose(tokens, context))
      passes.push_back(
          {.target = target.name, .hasPeaks = !target.isGuessed, .size = size});
    RunLookup lookup(options, plan, target);
    auto databases = openAllToRead(options.databases(plan));
    for (const Job &job : plan.jobs) {
      std::vector<Problem> sized;
      std::vector<ModelPass *> callers;
      for (ModelPass &pass : passes)
        if (std::optional<Problem> own = sizes.at(job, pass.size)) {
          sized.push_back(*own);
          callers.push_back(&pass);
        }
      // A range is served by its table, as it is in a bundle.
      auto kernel = bindKernel(job.problem, target);
      Answer answer = lookup.find(*kernel);
      std::vector<ProblemTimes> times =
          timesOf(job, *kernel, answer, sized, databases);
      for (size_t i = 0; i < callers.size(); ++i)
        callers[i]->lines.push_back(
            {job, sized[i], answer, times[i], sizes.isForLastTokens(job)});
    }
    return passes;
  }

  RunOptions options;
  std::vector<int64_t> tokens, context;
  std::optional<std::string> markdown, folder;
};

} // namespace

Action defineReport(CLI::App &app) { return defineCommand<ReportCommand>(app); }

} // namespace xetune
