#include "tuner/loop/Shard.h"

#include "codegen/compiler/Cache.h"
#include "db/encoding/Json.h"
#include "db/storage/Database.h"
#include "space/Ranges.h"
#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <filesystem>

namespace xetune {

Shard parseShard(const std::string &text) {
  auto [index, count] = llvm::StringRef(text).split('/');
  Shard shard{};
  if (!llvm::to_integer(index, shard.index, 10) ||
      !llvm::to_integer(count, shard.count, 10) || shard.index < 1 ||
      shard.index > shard.count || shard.count > int64_t{kMaxProblems})
    throw InputError(cat("--shard takes I/N, such as 2/8, with I from 1 to N "
                         "and N up to ",
                         kMaxProblems, ", not '", text, "'"));
  return shard;
}

ShardFiles::ShardFiles(const std::string &db, int64_t count) {
  std::filesystem::path path = db;
  suffix = cat("-of-", count, path.extension().string());
  prefix = path.replace_extension().string() + ".shard-";
}

/// Problems are dealt in turn, so that every shard gets small and large ones.
/// The jobs of one problem stay together, since their winners must meet.
static std::vector<Job> jobsOf(const std::vector<Job> &jobs,
                               const Shard &shard) {
  std::map<Problem, int64_t> positions;
  std::vector<Job> own;
  for (const Job &job : jobs) {
    auto position = positions.try_emplace(job.problem, positions.size()).first;
    if (position->second % shard.count + 1 == shard.index)
      own.push_back(job);
  }
  return own;
}

std::string identityOf(const Run &run) {
  Strings parts = {run.target ? run.target->name : "", toString(run.cache)};
  if (run.compiler && run.compiler->name != kBuiltInCompiler)
    parts.push_back(run.compiler->name);
  for (const Job &job : run.jobs)
    parts.push_back(dump(Json::array({job.problem, job.space})));
  return hashOf(parts);
}

ShardedRun::ShardedRun(Run &run, const Shard &shard, const Strings &databases)
    : run(run), shard(shard), identity(identityOf(run)) {
  run.jobs = jobsOf(run.jobs, shard);
  if (!databases.empty()) {
    earlier.assign(databases.begin() + 1, databases.end());
    return;
  }
  earlier = {run.db};
  ShardFiles files(run.db, shard.count);
  run.db = cat(files.prefix, shard.index, files.suffix);
}

static std::vector<Record> recordsOf(Database &database,
                                     const Problem &problem) {
  std::vector<Record> records;
  for (const Series &series :
       problem.isRange() ? database.allSeries() : database.seriesOf(problem)) {
    if (series.problem != problem && unpinned(series.problem) != problem)
      continue;
    std::ranges::move(database.dispatches(series), std::back_inserter(records));
    for (Trial &trial : database.trials(series)) {
      trial.code = database.codeOf(trial);
      records.emplace_back(std::move(trial));
    }
    std::ranges::move(database.comparisons(series),
                      std::back_inserter(records));
  }
  return records;
}

void ShardedRun::begin(const Target &target) const {
  auto own = Database::openToWrite(run.db);
  mark(/*finished=*/false);
  for (const std::string &path : earlier) {
    auto source = Database::openToRead(path);
    if (!source)
      continue;
    for (const Job &job : run.jobs) {
      std::vector<Record> records = recordsOf(*source, job.problem);
      for (const Config &config : source->suggestions(job.problem, target.name))
        records.emplace_back(Suggestion{job.problem, target.name, config});
      own->transaction([&] {
        for (const Record &record : records)
          own->add(record);
      });
    }
  }
}

void ShardedRun::mark(bool finished) const {
  setShardMark(run.db, {.run = identity,
                        .shard = shard,
                        .finished = finished,
                        .recorded = timestamp()});
}

} // namespace xetune
