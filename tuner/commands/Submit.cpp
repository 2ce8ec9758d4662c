#include "codegen/system/Files.h"
#include "db/storage/Database.h"
#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"
#include "tuner/loop/Shard.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Program.h"

#include <filesystem>
#include <set>

namespace xetune {

/// Returns the job's id. What sbatch has to say goes to standard error.
static std::string submitJob(const Strings &flags, const std::string &command) {
  auto sbatch = llvm::sys::findProgramByName("sbatch");
  if (!sbatch)
    throw MachineError("there is no sbatch on the PATH; under another "
                       "scheduler, have each task run 'tune --shard I/N'");
  std::string script = cat(
      "--wrap=cd ", shellQuote(std::filesystem::current_path()), " && exec ",
      shellQuote(std::filesystem::read_symlink("/proc/self/exe")), " ",
      command);
  std::vector<llvm::StringRef> arguments = {"sbatch", "--parsable", script};
  arguments.insert(arguments.end(), flags.begin(), flags.end());

  TemporaryFolder folder;
  std::string output = folder / "id";
  int exitCode = llvm::sys::ExecuteAndWait(
      *sbatch, arguments, std::nullopt,
      {std::nullopt, llvm::StringRef(output), std::nullopt});
  // With --wait, sbatch passes on the exit code of a job that it did submit.
  std::string printed = readFile(output);
  llvm::StringRef id = llvm::StringRef(printed).take_while(llvm::isDigit);
  if (id.empty() && exitCode == 0)
    throw InputError("sbatch submitted no job; leave out the option that only "
                     "has it print or test");
  // That is its code for an option that it does not know.
  if (id.empty() && exitCode == 255)
    throw InputError("sbatch refused its options; see its message above");
  if (id.empty())
    throw MachineError("sbatch submitted no job; see its message above");
  return id.str();
}

namespace {

class SubmitCommand {
public:
  void define(CLI::App &app) {
    options.define(app);
    app.add_flag("--retry", retry, "Try the stored failures again");
    for (const CLI::Option *option : app.get_options())
      if (!option->check_lname("db") && !option->check_lname("json"))
        forTune.push_back(option);
    app.add_option("--shards", shards, "Tasks in the job array")
        ->required()
        ->check(CLI::Range(1, int(kMaxProblems)));
    app.allow_extras();
    app.footer("Any other option goes to sbatch, for both jobs. Write it as "
               "--name=value.");
    self = &app;
  }

  int run() {
    Strings own = sbatchOptions();
    Run plan = options.load();
    if (options.db.size() > 1)
      throw InputError("submit merges into one database; give --db once");
    // What would fail in every task fails here, before any waits in a queue.
    Database::openToWrite(plan.db);
    std::set<Problem> problems;
    for (const Job &job : plan.jobs)
      problems.insert(job.problem);
    if (shards > std::ssize(problems)) {
      shards = std::ssize(problems);
      note(cat("a shard needs a problem, so there will be ", shards));
    }

    // The last option wins, so a user can override all but `fixed`.
    auto flags = [&](const std::string &name, const std::string &fixed) {
      Strings all = {"--job-name=" + name, "--requeue", "--open-mode=append"};
      all.insert(all.end(), own.begin(), own.end());
      all.push_back(fixed);
      return all;
    };
    ShardFiles files(std::filesystem::absolute(plan.db), shards);
    auto file = [&](const char *index) {
      return cat(shellQuote(files.prefix), index, shellQuote(files.suffix));
    };
    std::string db = "--db=" + shellQuote(plan.db);
    std::string merge = cat("db merge --require-all ", file("*"), " ", db);

    std::string array = submitJob(
        flags("xetune", cat("--array=1-", shards)),
        cat("tune ", tuneArguments(), " --submitted ", identityOf(plan),
            " --shard ${SLURM_ARRAY_TASK_ID}/", shards, " --db ",
            file("${SLURM_ARRAY_TASK_ID}"), " ", db));
    note(cat("job array ", array, " tunes the shards"));
    note("their files are merged by: xetune " + merge);
    // After any end, so that one failed task does not strand the others' work.
    std::string merging = submitJob(
        flags("xetune-merge", "--dependency=afterany:" + array), merge);
    note(cat("job ", merging, " runs that when the array has ended"));
    if (options.json)
      printJson({{"array_job", array},
                 {"merge_job", merging},
                 {"shards", shards},
                 {"db", plan.db}});
    return Success;
  }

private:
  Strings sbatchOptions() const {
    Strings words = self->remaining();
    for (const std::string &word : words)
      if (word.starts_with("--array") || word.starts_with("-a") ||
          word.starts_with("--wrap"))
        throw InputError(cat("submit sets ", word, " itself; leave it out"));
    return words;
  }

  /// The run file and the flags, as they were given.
  std::string tuneArguments() const {
    Strings words;
    for (const CLI::Option *option : forTune) {
      if (option->empty())
        continue;
      if (!option->get_positional())
        words.push_back(option->get_name());
      if (option->get_expected_max() > 0)
        words.push_back(shellQuote(option->results().back()));
    }
    return join(words, " ");
  }

  RunOptions options;
  std::vector<const CLI::Option *> forTune;
  const CLI::App *self = nullptr;
  int64_t shards = 0;
  bool retry = false;
};

} // namespace

Action defineSubmit(CLI::App &app) { return defineCommand<SubmitCommand>(app); }

} // namespace xetune
