#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/commands/Choice.h"
#include "tuner/commands/Output.h"
#include "tuner/formats/BundleWriter.h"
#include "tuner/reports/Evidence.h"
#include "tuner/reports/Names.h"
#include "tuner/worker/Bundled.h"

#include <filesystem>

namespace xetune {

namespace {

/// The kernels of one problem for one target.
struct Shipment {
  std::vector<BundleWriter::Binary> binaries;
  /// An `Answer::Source`, or "rebuilt" for a winner whose timed code is lost.
  std::string source;
  /// Of each binary.
  Strings verifications;
  Tools builtWith;
};

} // namespace

/// The trial behind one kernel of a tuned answer, if it has kept its code.
static std::optional<Trial> trialWithCode(Database &database,
                                          const Kernel &kernel,
                                          const Answer &answer,
                                          const Point &point) {
  Series series = answer.trial->series;
  series.problem = kernel.problem;
  std::set<Problem> timed = {kernel.problem};
  for (const Dispatch &table : database.dispatches(series))
    for (auto [size, time] : table.timesUs)
      timed.insert(pinnedAt(kernel.problem, size));
  for (const Problem &problem : timed) {
    series.problem = problem;
    std::optional<Trial> newest;
    for (Trial &trial : database.trials(series))
      if (trial.tools == *answer.trial->tools &&
          kernel.legalPoint(trial.config) == point)
        newest = std::move(trial);
    if (!newest || newest->status != Status::Ok)
      continue;
    newest->code = database.codeOf(*newest);
    if (!newest->code)
      continue;
    checkIntact(*newest->code);
    // A later release may lay the tensors out in another way.
    Json interface = Json::parse(newest->code->interface, nullptr, false);
    if (interface.contains("tensors") &&
        interface["tensors"] == runtime::tensorsToManifest(kernel.tensors()))
      return newest;
  }
  return std::nullopt;
}

static Json originOf(const Answer &answer, const Shipment &shipment,
                     const Target &target) {
  const std::optional<Winner> &trial = answer.trial;
  auto published = [](Tools tools) {
    for (auto &[tool, version] : tools)
      version = publishedReason(version);
    return Json(tools);
  };
  bool hasTimes = shipment.source == toString(answer.source);
  return {{"source", shipment.source},
          {"compiler", target.compiler.name},
          {"device", trial ? Json(trial->series.device.name) : Json()},
          {"from_target", trial ? Json(trial->series.target) : Json()},
          {"time_us", hasTimes ? answer.timeUs : std::nullopt},
          {"times_us", hasTimes ? Json(answer.timesUs) : Json::array()},
          {"verification", shipment.verifications},
          {"stale", answer.stale},
          {"tuned_with", trial ? published(*trial->tools) : Json()},
          {"built_with", published(shipment.builtWith)}};
}

namespace {

class BundleCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.remove_option(app.get_option("--target"));
    app.add_option("--target", targets,
                   "GPU to build for, or a target file; repeat it for several")
        ->allow_extra_args(false)
        ->delimiter(',');
    app.add_option("-o,--output", path, "The bundle to write")->required();
    app.add_flag("--strict", strict, "Fail on a problem that was not tuned");
  }

  int run() {
    Run plan = options.load();
    checkOutput(plan);
    databases = openAllToRead(options.databases(plan));
    Evaluator evaluator(chooseDevice("model"),
                        ownWorkers(plan.seed, options.timeout));
    std::set<std::string> built;
    for (size_t i = 0; i < std::max<size_t>(targets.size(), 1); ++i) {
      if (!targets.empty())
        plan.target = resolveTarget(targets[i]);
      Target target = targetToCompileFor(plan);
      if (!built.insert(target.name).second)
        continue;
      RunLookup lookup(options, plan, target);
      for (const Job &job : plan.jobs) {
        auto kernel = bindKernel(unpinned(job.problem), target);
        writer.addProblem(kernel->problem, job.names,
                          runtime::tensorsToManifest(kernel->tensors()));
        Answer answer = lookup.find(*kernel);
        if (strict && !hasOwnResults(answer)) {
          note(cat("error: ", describe(kernel->problem), " is not tuned for ",
                   target.name, "; tune it, or drop --strict"));
          return NegativeAnswer;
        }
        add(job.names, *kernel, answer, evaluator);
      }
    }
    writer.write(path);
    if (lacksNativeCode)
      note("some kernels have SPIR-V and no native code, since they were made "
           "without a GPU or a recent ocloc");
    if (options.json) {
      std::ranges::for_each(lines, printJson);
      return Success;
    }
    printTable(rows);
    printLine(cat("wrote ", path, " (",
                  ceilDiv(int64_t(std::filesystem::file_size(path)), 1024),
                  " KiB)"));
    return Success;
  }

private:
  void checkOutput(const Run &plan) const {
    if (path == "-")
      throw InputError("a bundle is a file; give -o its path");
    Strings inputs = options.databases(plan);
    inputs.push_back(options.file);
    for (const std::string &input : inputs)
      if (std::error_code absent;
          std::filesystem::equivalent(input, path, absent))
        throw InputError(cat("-o would overwrite ", input,
                             "; give the bundle another name"));
  }

  /// The code that was verified and timed, if the databases have all of it.
  std::optional<Shipment> stored(const Kernel &kernel, const Answer &answer) {
    if (!hasOwnResults(answer))
      return std::nullopt;
    Shipment shipment{.source = toString(answer.source),
                      .builtWith = *answer.trial->tools};
    for (const Config &config : configsOf(answer.dispatch)) {
      std::optional<Trial> trial;
      for (size_t i = 0; i < databases.size() && !trial; ++i)
        trial = trialWithCode(*databases[i], kernel, answer,
                              kernel.toPoint(config));
      if (!trial)
        return std::nullopt;
      shipment.binaries.push_back({config, std::move(*trial->code)});
      shipment.verifications.push_back(trial->verification);
    }
    return shipment;
  }

  /// Compiles and verifies the answer's kernels here.
  static Shipment compiled(const Kernel &kernel, const Answer &answer,
                           Evaluator &evaluator) {
    Shipment shipment{.source = answer.source == Answer::Measured
                                    ? "rebuilt"
                                    : toString(answer.source),
                      .builtWith = evaluator.tools(kernel.target.compiler)};
    auto add = [&](const Kernel &sized, const Point &point) {
      shipment.verifications.push_back(evaluator.verify(sized, point).how);
      shipment.binaries.push_back(
          {kernel.toConfig(point), evaluator.pack(kernel, point)});
      return Success;
    };
    forEachOfTable(kernel, answer.dispatch, add);
    return shipment;
  }

  /// Machine code ships only once it has run. A CPU's winner has run only as
  /// LLVM IR or SPIR-V, and a stale estimate may have passed a weaker verifier.
  Shipment choose(const Kernel &kernel, const Answer &answer,
                  Evaluator &evaluator) {
    std::optional<Shipment> kept = stored(kernel, answer);
    if (kept) {
      const DeviceId &device = answer.trial->series.device;
      if (device.isTarget() || (device.isEstimate() && !answer.stale))
        return *kept;
    }
    note(cat(describe(kernel.problem),
             kept ? ": verifying its kernels as they compile today"
             : hasOwnResults(answer)
                 ? ": the code that won is not stored, so it is compiled and "
                   "verified again; 'xetune tune' stores it"
                 : cat(" is not tuned for ", kernel.target.name,
                       "; verifying lookup's answer")));
    Shipment made = compiled(kernel, answer, evaluator);
    // A compiler command may give machine code alone.
    auto codeOf = [](const BundleWriter::Binary &each) {
      return each.code.spirv.empty() ? each.code.native : each.code.spirv;
    };
    if (kept &&
        std::ranges::equal(kept->binaries, made.binaries, {}, codeOf, codeOf))
      made.source = kept->source;
    return made;
  }

  /// A table that does with fewer kernels than it was tuned for may give an end
  /// of the range to one that has not run there.
  static void verifyEnds(const Kernel &kernel, const Answer &answer,
                         Evaluator &evaluator) {
    if (!kernel.problem.isRange() || !hasOwnResults(answer))
      return;
    Range range = dispatchRange(kernel.problem);
    for (int64_t size : {range.low, range.high})
      if (!answer.timesUs.contains(size))
        evaluator.verify(
            *bindKernel(pinnedAt(kernel.problem, size), kernel.target),
            kernel.toPoint(entryFor(answer.dispatch, size).config));
  }

  void add(const Strings &names, const Kernel &kernel, const Answer &answer,
           Evaluator &evaluator) {
    const Target &target = kernel.target;
    Shipment shipment = choose(kernel, answer, evaluator);
    verifyEnds(kernel, answer, evaluator);
    for (const BundleWriter::Binary &binary : shipment.binaries)
      lacksNativeCode |= binary.code.native.empty();
    writer.addBinaries(kernel.problem, target, answer.dispatch,
                       shipment.binaries, originOf(answer, shipment, target));
    lines.push_back({{"problem", kernel.problem},
                     {"names", names},
                     {"target", target.name},
                     {"compiler", target.compiler.name},
                     {"source", shipment.source},
                     {"verification", shipment.verifications},
                     {"config", kernel.toConfig(answer.point)},
                     {"dispatch", kernel.problem.isRange() ? answer.dispatch
                                                           : DispatchTable()}});
    rows.push_back({labelOf(names, kernel.problem), target.name,
                    shipment.source, cat(shipment.binaries.size())});
  }

  RunOptions options;
  Strings targets;
  std::string path;
  bool strict = false;

  std::vector<std::unique_ptr<Database>> databases;
  BundleWriter writer;
  bool lacksNativeCode = false;
  std::vector<Json> lines;
  std::vector<Strings> rows = {{"problem", "target", "source", "kernels"}};
};

} // namespace

Action defineBundle(CLI::App &app) { return defineCommand<BundleCommand>(app); }

} // namespace xetune
