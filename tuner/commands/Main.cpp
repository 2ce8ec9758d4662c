#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/worker/Interrupt.h"
#include "tuner/worker/Protocol.h"

#include <cstring>

namespace xetune {
namespace {

struct Registered {
  const char *description;
  Action (*define)(CLI::App &);
};

} // namespace

static std::map<std::string, Registered> &registry() {
  static std::map<std::string, Registered> commands;
  return commands;
}

RegisterCommand::RegisterCommand(const char *name, const char *description,
                                 Action (*define)(CLI::App &)) noexcept {
  registry()[name] = {description, define};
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
  for (const auto &[name, command] : registry()) {
    CLI::App *own =
        name.starts_with("db ")
            ? db->add_subcommand(name.substr(3), command.description)
            : app.add_subcommand(name, command.description);
    actions[own] = command.define(*own);
    if (own->get_parent() == &app)
      names.push_back(name);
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
  std::fprintf(stderr, "xetune: error: %s\n", error.what());
  return exitCode;
}

static int runProgram(int argc, char **argv) {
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
