// `db export`, `db import` and `db merge`.
#include "db/storage/Database.h"
#include "db/storage/Shards.h"
#include "space/Sources.h"
#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"
#include "tuner/formats/Export.h"

#include "llvm/Support/FileSystem.h"

#include <filesystem>

namespace xetune {

/// Null for an empty database. A missing one is taken for a mistyped name.
static std::unique_ptr<Database> openSource(const std::string &path) {
  if (std::error_code error; !std::filesystem::exists(path, error) && !error)
    throw InputError(cat("there is no database ", path, "; check its name"));
  return Database::openToRead(path);
}

namespace {

struct Added {
  size_t added = 0, known = 0, suggestions = 0;

  Json toJson() const {
    return {{"added", added}, {"known", known}, {"suggestions", suggestions}};
  }
  std::string toText(const std::string &path) const {
    return cat(path, ": ", added, added == 1 ? " record" : " records", " added",
               suggestions ? cat(" (", suggestions,
                                 " without times, for `tune` to try)")
                           : "",
               ", ", known, " already there");
  }
};

} // namespace

/// Adds all of the records or none.
static Added addAll(const std::string &path, const RecordSource &records) {
  Added counts;
  auto database = Database::openToWrite(path);
  database->transaction([&] {
    records([&](const Record &record) {
      bool isNew = database->add(record);
      ++(isNew ? counts.added : counts.known);
      counts.suggestions += isNew && std::holds_alternative<Suggestion>(record);
    });
  });
  return counts;
}

namespace {

class ExportCommand {
public:
  void define(CLI::App &app) {
    app.add_option("--db", path, "Database");
    app.add_option("-o,--output", output,
                   "File to write, else standard output");
    app.add_option(
        "--format", format,
        "jsonl, csv, t4 or lighthouse; else csv for a .csv file, or jsonl");
    app.add_option("--problem", problem, "Only these problems, as inline YAML");
    app.add_option("--target", target, "Only this target");
    app.add_option("--device", device,
                   "Only this device: its name or its kind");
    app.add_option("--cache", cache, "Only this cache mode");
    app.add_option("--compiler", compiler, "Only this compiler");
    app.add_flag("--json", json,
                 "Print JSON Lines, whatever the name of the file")
        ->excludes("--format");
  }

  int run() {
    const Format &chosen = findFormat(format.value_or(
        !json && lowercase(output).ends_with(".csv") ? "csv" : "jsonl"));
    if (llvm::sys::fs::equivalent(path, output))
      throw InputError(
          cat(output, " is the database itself; give -o another file"));
    ExportFilter selection{.device = device};
    if (problem)
      for (const Job &job : parseProblems(*problem, Sources::Unchecked))
        selection.problems.insert(job.problem);
    if (target)
      selection.target = resolveTarget(*target).name;
    if (cache)
      selection.cache = parseCacheMode(*cache);
    if (compiler)
      selection.compiler = parseCompiler(*compiler).name;
    // A Lighthouse file is for one GPU, and cannot mark a winner as a CPU's.
    if (chosen.name == "lighthouse") {
      selection.target = selection.target.value_or(kDefaultTarget);
      selection.onlyForGpu = !device;
    }
    exportRecords(openSource(path).get(), selection, chosen, output, note);
    return Success;
  }

private:
  std::string path = Run().db, output = "-";
  std::optional<std::string> format, problem, target, device, cache, compiler;
  bool json = false;
};

class ImportCommand {
public:
  void define(CLI::App &app) {
    app.add_option("files", files, "Files to read, or - for standard input")
        ->required();
    app.add_option("--db", path, "Database");
    app.add_option("--format", format,
                   "jsonl, csv, t4 or lighthouse; else detected");
    app.add_option("--problem", problem,
                   "For records that name none, as inline YAML");
    app.add_option("--target", target, "For records that name none");
    app.add_option("--compiler", compiler, "For records that name none");
    CLI::Option *named =
        app.add_option("--device", device, "For records that name none");
    app.add_option("--device-kind", deviceKind,
                   "gpu, if --device is the target GPU itself")
        ->needs(named);
    app.add_flag("--json", json, "Print JSON Lines");
  }

  int run() const {
    const Format *chosen = format ? &findFormat(*format) : nullptr;
    Json keys = defaults();
    // A pipe can be opened only once, and thousands of files not all at once.
    std::map<std::string, InputFile> pipes;
    auto readAll = [&](const RecordVisitor &add, const WarningHandler &warn) {
      RecordSink sink{.defaults = keys, .add = add, .warn = warn};
      for (const std::string &name : files) {
        if (std::error_code absent;
            name != "-" && std::filesystem::is_regular_file(name, absent)) {
          InputFile file(name);
          readRecords(file, chosen, sink);
        } else {
          readRecords(pipes.try_emplace(name, name).first->second, chosen,
                      sink);
        }
      }
    };
    // The database is not locked, or even made, before every file has passed.
    // The files are read a second time, since they may not fit in memory.
    readAll([](const Record &) {}, note);
    Added counts = addAll(path, [&](const RecordVisitor &visit) {
      readAll(visit, [](const std::string &) {});
    });
    printLine(json ? dump(counts.toJson()) : counts.toText(path));
    return Success;
  }

private:
  Json defaults() const {
    Json keys = Json::object();
    if (target)
      keys["target"] = resolveTarget(*target).name;
    if (compiler)
      keys["compiler"] = parseCompiler(*compiler).name;
    if (problem) {
      std::vector<Job> jobs = parseProblems(*problem);
      if (jobs.size() != 1)
        throw InputError(
            cat("--problem stands for ", jobs.size(), " problems; give one"));
      keys["problem"] = jobs.front().problem;
    }
    if (device)
      keys["device"] = *device;
    if (deviceKind)
      keys["device_kind"] = toString(parseDeviceKind(*deviceKind));
    return keys;
  }

  Strings files;
  std::string path = Run().db;
  std::optional<std::string> format, problem, target, device, deviceKind,
      compiler;
  bool json = false;
};

class MergeCommand {
public:
  void define(CLI::App &app) {
    app.add_option("sources", sources, "Databases to read")->required();
    app.add_option("--db", path, "Database to add them to");
    app.add_flag("--require-all", requireAll,
                 "Exit with 1 if a shard is missing or unfinished");
    app.add_flag("--json", json, "Print JSON Lines");
  }

  int run() {
    // A wildcard may match the destination, which would wait on its own lock.
    std::erase_if(sources, [&](const auto &each) {
      return llvm::sys::fs::equivalent(each, path);
    });
    // Each is opened anew, since thousands cannot be open at once. Marks are
    // read before the records and written after them, so that a shard never
    // counts as finished without all that it found.
    std::vector<ShardMark> marks;
    for (const std::string &source : sources)
      if (openSource(source))
        std::ranges::move(readShardMarks(source), std::back_inserter(marks));
    Added counts = addAll(path, [&](const RecordVisitor &visit) {
      for (const std::string &source : sources)
        if (auto database = openSource(source))
          database->forEachRecord(visit);
    });
    addShardMarks(path, marks);

    std::vector<ShardGap> gaps = shardGaps(marks, readShardMarks(path));
    Json line = counts.toJson();
    if (!marks.empty())
      line["missing_shards"] = line["unfinished_shards"] = Json::array();
    for (const ShardGap &gap : gaps)
      line[gap.begun ? "unfinished_shards" : "missing_shards"].push_back(
          toString(gap.shard));
    printLine(json ? dump(line) : counts.toText(path));
    for (std::string kind : {"missing", "unfinished"})
      if (Strings names = line.value(kind + "_shards", Strings());
          !names.empty())
        note(cat(kind, " shards: ", join(names),
                 "; tune each with --shard, and merge again"));
    return requireAll && !gaps.empty() ? NegativeAnswer : Success;
  }

private:
  Strings sources;
  std::string path = Run().db;
  bool requireAll = false, json = false;
};

} // namespace

Action defineExport(CLI::App &app) { return defineCommand<ExportCommand>(app); }
Action defineImport(CLI::App &app) { return defineCommand<ImportCommand>(app); }
Action defineMerge(CLI::App &app) { return defineCommand<MergeCommand>(app); }

} // namespace xetune
