#include "codegen/system/OutputFile.h"
#include "space/Text.h"
#include "tuner/commands/Choice.h"
#include "tuner/commands/Output.h"

namespace xetune {

static void printSummary(const Kernel &kernel, const Point &point,
                         const Compiled &compiled) {
  printLines({cat(describe(kernel.problem), " for ", kernel.target.name),
              "  " + formatConfig(kernel, point)});
  for (const Json &launch : compiled.launches) {
    Strings arguments;
    for (const Json &argument : launch.at("arguments"))
      arguments.push_back(argument.at("name"));
    printLine(cat("  ", launch.at("name").get<std::string>(), "(",
                  join(arguments), "): grid ",
                  join(launch.at("grid").get<Shape>(), "x"), ", block ",
                  join(launch.at("block").get<Shape>(), "x"), ", ",
                  launch.at("build_flags").get<std::string>()));
  }
  if (!compiled.binary)
    return;
  const BinaryInfo &info = *compiled.binary;
  printLine(cat("  ", info.registers, " registers, ", info.spillBytes,
                " bytes spilled, ", info.privateBytes, " bytes private"));
  if (Counts all = info.total(); !info.counts.empty())
    printLine(cat("  runs ", all.instructions, " instructions: ", all.dpas,
                  " dpas, ", all.loads, " loads, ", all.prefetches,
                  " prefetches, ", all.stores, " stores, ", all.spills,
                  " spill messages"));
}

namespace {

class CompileCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.add_option("--config", config,
                   "Inline YAML; by default, lookup's answer");
    app.add_option("--emit", format, "What to write; spirv if only -o is given")
        ->transform(CLI::IsMember({"xegpu", "llvm", "spirv", "zebin", "asm"},
                                  CLI::ignore_case));
    app.add_option("-o,--output", path,
                   "Where to write it; by default, standard output");
  }

  int run() {
    Run plan = options.load();
    if (format.empty() && !path.empty())
      format = "spirv";
    if (!format.empty() && path.empty())
      path = "-";
    if (!format.empty() && plan.jobs.size() > 1)
      throw InputError(cat("--emit writes one problem, and the run has ",
                           plan.jobs.size(), "; pick one with --problem"));
    if (!format.empty() && !config && plan.jobs.front().problem.isRange())
      throw InputError(
          "--emit writes one kernel, and a range has several; pick one with "
          "--config, or by a size, as in at: {m: 100}");
    if (path == "-" && options.json)
      throw InputError("with --json, --emit needs -o FILE");

    Evaluator evaluator(chooseDevice("cpu"),
                        ownWorkers(plan.seed, options.timeout));
    if (!evaluator.ocloc && (format == "zebin" || format == "asm"))
      throw MachineError(
          cat("--emit ", format,
              " needs a recent ocloc; run scripts/setup, or put one on PATH"));
    if (!evaluator.ocloc)
      note("no recent ocloc, so spills and private memory are unknown");
    return forEachConfig(options, plan, config,
                         [&](const Kernel &kernel, const Point &point) {
                           compile(evaluator, kernel, point);
                           return Success;
                         });
  }

private:
  void compile(Evaluator &evaluator, const Kernel &kernel,
               const Point &point) const {
    if (Strings open = kernel.assumedValues(); !open.empty())
      note(cat("the file leaves ", join(open),
               " open, so the launch below has stand-ins for them"));
    TemporaryFolder folder;
    Compiled compiled = evaluator.emit(kernel, point, format, folder / "out");
    if (!format.empty())
      replaceFile(path, readFile(folder / "out"));
    const std::optional<BinaryInfo> &binary = compiled.binary;
    if (options.json)
      printJson(
          {{"problem", kernel.problem},
           {"target", kernel.target.name},
           {"config", kernel.toConfig(point)},
           {"compiler", kernel.target.compiler.name},
           {"level", toString(compiled.level)},
           {"launches", compiled.launches},
           {"spill_bytes", binary ? Json(binary->spillBytes) : Json()},
           {"private_bytes", binary ? Json(binary->privateBytes) : Json()},
           {"binary", binary},
           {"binary_hash", compiled.hash}});
    else if (path != "-")
      printSummary(kernel, point, compiled);
  }

  RunOptions options;
  std::optional<std::string> config;
  std::string format, path;
};

} // namespace

Action defineCompile(CLI::App &app) {
  return defineCommand<CompileCommand>(app);
}

} // namespace xetune
