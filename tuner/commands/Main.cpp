#include "codegen/custom/TemplateKernel.h"
#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"
#include "tuner/search/Strategy.h"
#include "tuner/worker/Interrupt.h"
#include "tuner/worker/Protocol.h"

#include <cstring>

namespace xetune {
namespace {

struct Command {
  /// A name of two words, such as "db list", is a subcommand.
  std::string_view name;
  const char *description;
  Action (*define)(CLI::App &);
};

constexpr Command kCommands[] = {
    {"bench", "Time the stored winners again, into the history", defineBench},
    {"bundle", "Write the best known kernels to one file, to ship",
     defineBundle},
    {"compile", "Compile one config, and write its code", defineCompile},
    {"dashboard", "Write the results as a static site", defineDashboard},
    {"db export",
     "Write records as JSON Lines, CSV, T4 or Lighthouse parameters",
     defineExport},
    {"db import", "Add the records of such files, or of `bench --json`",
     defineImport},
    {"db list", "Show every trial", defineDbList},
    {"db merge", "Add the records of other databases", defineMerge},
    {"devices", "List devices and tool versions", defineDevices},
    {"explain", "Say whether a config is legal, and why not", defineExplain},
    {"extract", "Print a run file of a model's problems", defineExtract},
    {"lookup", "Print the best known config", defineLookup},
    {"regress", "Compare the newest label with the history", defineRegress},
    {"replay", "Run a strategy on a recorded space", defineReplay},
    {"report",
     "Show a model's time by problem: tuned, by default and at the roofline",
     defineReport},
    {"reproduce", "Write failed trials as folders for a bug report",
     defineReproduce},
    {"run", "Verify and time one config", defineRun},
    {"space", "List legal configs", defineSpace},
    {"submit", "Tune a run file as a Slurm job array", defineSubmit},
    {"sweep", "Check the legality rules on random problems of odd sizes",
     defineSweep},
    {"tune", "Search for the best configs, and store every result", defineTune},
};

} // namespace

/// Prints what may follow the words on a command line, for the shells' scripts.
static void complete(const CLI::App *app, const Strings &words) {
  static const std::map<std::string, Strings> choices = {
      {"--device", deviceNames()},
      {"--cache", {"cold", "warm"}},
      {"--strategy", strategyNames()},
      {"--emit", {"xegpu", "llvm", "spirv", "zebin", "asm"}}};
  for (const std::string &word : words)
    for (const CLI::App *inner : app->get_subcommands(
             [&](const CLI::App *each) { return each->check_name(word); }))
      app = inner;
  std::string last = words.empty() ? "" : words.back();
  Strings all = choices.contains(last) ? choices.at(last) : Strings();
  if (last == "--target")
    std::ranges::transform(builtInTargets(), std::back_inserter(all),
                           &Target::name);
  const CLI::Option *flag =
      last.starts_with("-") ? app->get_option_no_throw(last) : nullptr;
  if (!flag || flag->get_expected() == 0) {
    for (const CLI::App *inner : app->get_subcommands({}))
      all.push_back(inner->get_name());
    for (const CLI::Option *option : app->get_options())
      for (const std::string &name : option->get_lnames())
        all.push_back("--" + name);
  }
  std::cout << join(all, "\n") << "\n";
}

static int parseAndRun(int argc, char **argv) {
  CLI::App app(
      "Finds the fastest XeGPU configuration for a kernel on an Intel GPU.",
      "xetune");
  app.set_version_flag("--version", "xetune " + builtInTools().at("xetune"));
  app.require_subcommand(1);
  CLI::App *db =
      app.add_subcommand("db", "List, export, import and merge results");
  db->require_subcommand(1);

  Strings names = {"db"};
  std::map<const CLI::App *, Action> actions;
  for (const auto &[name, description, define] : kCommands) {
    CLI::App *own =
        name.starts_with("db ")
            ? db->add_subcommand(std::string(name.substr(3)), description)
            : app.add_subcommand(std::string(name), description);
    actions[own] = define(*own);
    if (own->get_parent() == &app)
      names.emplace_back(name);
  }
  if (argc > 1 && std::string_view(argv[1]) == "complete") {
    complete(&app, {argv + 2, argv + argc});
    return Success;
  }
  if (argc > 1 && argv[1][0] != '-' && !std::ranges::count(names, argv[1]))
    throw InputError(unknownName("command", argv[1], names));

  // CLI11 takes them last first. It would hand all that follows "--" back to
  // the program, where a command that passes options on wants them itself.
  Strings words(std::reverse_iterator(argv + argc),
                std::reverse_iterator(argv + 1));
  if (argc > 1 && argv[1][0] != '-' &&
      app.get_subcommand(argv[1])->get_allow_extras())
    std::erase(words, "--");
  try {
    app.parse(words);
  } catch (const CLI::ParseError &error) {
    if (argc == 1)
      std::cerr << app.help();
    return app.exit(error) == 0 ? Success : BadInput;
  }
  const CLI::App *chosen = app.get_subcommands().front();
  return actions.at(chosen == db ? db->get_subcommands().front() : chosen)();
}

static int report(const std::exception &error, int exitCode) {
  // `note` would throw again if the log is on the disk that filled up.
  std::fflush(stdout);
  std::fputs(asMessage(cat("error: ", error.what())).c_str(), stderr);
  return exitCode;
}

static int runProgram(int argc, char **argv) {
  enableCustomKernels();
  try {
    if (argc == 2 && std::string_view(argv[1]) == "worker") {
      serve();
      return Success;
    }
    int exitCode = parseAndRun(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
      throw MachineError(
          cat("cannot write the output: ", std::strerror(errno)));
    return exitCode;
  } catch (const InputError &error) {
    return report(error, BadInput);
  } catch (const CandidateError &error) {
    return report(error, NegativeAnswer);
  } catch (const Interrupted &) {
    std::fflush(stdout);
    std::cerr << kInterruptedMessage;
    return kInterruptedExitCode;
  } catch (const std::exception &error) {
    return report(error, MachineFailure);
  }
}

} // namespace xetune

int main(int argc, char **argv) { return xetune::runProgram(argc, argv); }
