#include "db/history/Revisions.h"

#include "db/encoding/Json.h"
#include "db/storage/Database.h"
#include "space/Sources.h"

#include <algorithm>
#include <sstream>

namespace xetune {

static std::set<std::string> linesOf(const std::string &text) {
  std::set<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);)
    lines.insert(line);
  return lines;
}

double similarity(const std::string &a, const std::string &b) {
  std::set<std::string> all = linesOf(a);
  std::set<std::string> shared = linesOf(b);
  // This leaves behind the lines that both have.
  all.merge(shared);
  return all.empty() ? 1 : double(shared.size()) / double(all.size());
}

double similarity(const Problem &a, const Problem &b) {
  auto textOf = [](const Problem &problem) {
    std::string text;
    for (const auto &[key, value] : problem.keys)
      text += dump(Problem{.keys = {{key, value}}}) + "\n";
    for (const SourceFile &file : sourceFilesOf(problem))
      text += file.text + "\n";
    return text;
  };
  return similarity(textOf(a), textOf(b));
}

std::optional<std::string> firstTuned(Database &database,
                                      const Problem &problem) {
  std::optional<std::string> first;
  for (const Series &series : database.seriesOf(problem))
    if (std::vector<Trial> trials = database.trials(series); !trials.empty())
      first = std::min(first.value_or(trials[0].recorded), trials[0].recorded);
  return first;
}

namespace {
struct DatedRevision {
  Revision tracks;
  std::optional<std::string> tuned;
  std::string firstRun;
  /// When it last ran under each of its labels.
  std::map<std::string, std::string> labels;

  const Problem &problem() const { return tracks.front().series.problem; }
};

/// The revisions of one kernel, oldest first.
using Lineage = std::vector<DatedRevision>;
} // namespace

static DatedRevision dated(Revision tracks, Database &database) {
  DatedRevision revision{
      .tuned = firstTuned(database, tracks.front().series.problem),
      .firstRun = tracks.front().runs.front().recorded};
  for (const Track &track : tracks)
    for (const HistoryRun &run : track.runs) {
      revision.firstRun = std::min(revision.firstRun, run.recorded);
      std::string &last = revision.labels[run.label];
      last = std::max(last, run.recorded);
    }
  revision.tracks = std::move(tracks);
  return revision;
}

/// How well a revision continues a lineage, or nothing if it cannot.
static std::optional<std::pair<bool, double>>
affinity(const DatedRevision &revision, const Lineage &lineage) {
  bool sharesLabel = false;
  for (const DatedRevision &other : lineage)
    for (const auto &[label, recorded] : revision.labels) {
      auto shared = other.labels.find(label);
      if (shared == other.labels.end())
        continue;
      if (revision.tuned && other.tuned &&
          std::max(revision.tuned, other.tuned) <
              std::min(recorded, shared->second))
        return std::nullopt;
      sharesLabel = true;
    }
  return std::pair(!sharesLabel,
                   similarity(revision.problem(), lineage.back().problem()));
}

static void appendJoined(std::vector<Track> &tracks, Lineage lineage) {
  std::map<Config, Track> byConfig;
  for (DatedRevision &revision : lineage)
    for (Track &part : revision.tracks) {
      Track &track = byConfig[part.config];
      track.series = part.series;
      track.config = part.config;
      track.accepted.merge(part.accepted);
      std::ranges::move(part.runs, std::back_inserter(track.runs));
    }
  size_t begin = tracks.size();
  for (auto &[config, track] : byConfig) {
    std::ranges::stable_sort(track.runs, {}, &HistoryRun::recorded);
    tracks.push_back(std::move(track));
  }
  takeNewestRevision(std::span(tracks).subspan(begin));
}

std::vector<Track> joinRevisions(std::vector<Revision> revisions,
                                 Database &database) {
  if (revisions.size() == 1)
    return std::move(revisions.front());
  std::vector<DatedRevision> all;
  for (Revision &revision : revisions)
    all.push_back(dated(std::move(revision), database));
  std::ranges::stable_sort(all, {}, &DatedRevision::firstRun);

  std::vector<Lineage> lineages;
  for (DatedRevision &revision : all) {
    auto best = std::ranges::max_element(lineages, {}, [&](const Lineage &one) {
      return affinity(revision, one);
    });
    Lineage &lineage = best != lineages.end() && affinity(revision, *best)
                           ? *best
                           : lineages.emplace_back();
    lineage.push_back(std::move(revision));
  }
  std::vector<Track> tracks;
  for (Lineage &lineage : lineages)
    appendJoined(tracks, std::move(lineage));
  return tracks;
}

} // namespace xetune
