#include "tuner/history/Edits.h"

#include "codegen/system/Files.h"
#include "db/encoding/Json.h"
#include "db/history/Revisions.h"
#include "space/Sources.h"
#include "space/Text.h"
#include "tuner/input/RunFile.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>

namespace xetune {

namespace fs = std::filesystem;

namespace {
struct FoundFile {
  std::string path, text;
  size_t depth;
};

/// The stored texts of one file name, and the files that have that name.
struct Namesakes {
  std::set<std::string> stored;
  std::vector<FoundFile> found;
};
} // namespace

/// Breadth first, without hidden folders.
static void findFiles(std::map<std::string, Namesakes> &byName,
                      const Strings &folders) {
  // The command may be run from a home folder, or from the root.
  constexpr size_t kMaxEntries = 500'000;
  constexpr uintmax_t kMaxBytes = 16 << 20;
  std::error_code error;
  std::deque<std::pair<fs::path, size_t>> queue;
  for (const std::string &folder : folders)
    queue.emplace_back(fs::absolute(folder).lexically_normal(), 0);
  std::set<fs::path> seen;
  for (size_t entries = 0; !queue.empty() && entries < kMaxEntries;
       queue.pop_front()) {
    auto [folder, depth] = queue.front();
    // Links can lead to a folder twice, or in a circle.
    if (!seen.insert(fs::canonical(folder, error)).second)
      continue;
    for (fs::directory_iterator entry(folder, error), end; entry != end;
         entry.increment(error), ++entries) {
      std::string name = entry->path().filename();
      if (entry->is_directory(error)) {
        if (!name.starts_with('.'))
          queue.emplace_back(entry->path(), depth + 1);
      } else if (byName.contains(name) && entry->is_regular_file(error) &&
                 entry->file_size(error) <= kMaxBytes) {
        byName[name].found.push_back({.path = entry->path(),
                                      .text = readFile(entry->path()),
                                      .depth = depth});
      }
    }
  }
}

/// The file that a stored text most likely came from. Null if there is none.
static const FoundFile *originOf(const std::string &text,
                                 const Namesakes &namesakes) {
  enum Claim { ThisText, Nobody, AnotherText };
  auto rank = [&](const FoundFile &file) {
    double alike = similarity(text, file.text);
    Claim claim = namesakes.stored.contains(file.text) ? AnotherText : Nobody;
    bool isEdit =
        claim == Nobody && alike >= 0.5 &&
        std::ranges::none_of(namesakes.stored, [&](const std::string &other) {
          return similarity(other, file.text) > alike;
        });
    if (file.text == text || isEdit)
      claim = ThisText;
    return std::tuple(claim, file.depth, file.text != text, -alike, file.path);
  };
  auto best = std::ranges::min_element(namesakes.found, {}, rank);
  return best == namesakes.found.end() ? nullptr : &*best;
}

using Origins = std::vector<const FoundFile *>;

static bool isUnchanged(const Problem &problem, const Origins &origins) {
  return std::ranges::equal(
      sourceFilesOf(problem), origins,
      [](const SourceFile &file, const FoundFile *origin) {
        return !origin || origin->text == file.text;
      });
}

static CurrentKernel readAgain(const Problem &problem, const Origins &origins) {
  std::vector<std::optional<std::string>> paths;
  for (const FoundFile *origin : origins)
    paths.push_back(origin ? std::optional(origin->path) : std::nullopt);
  try {
    return {.problem = parseProblems(dump(withSourcePaths(problem, paths)),
                                     Sources::Unchecked)
                           .front()
                           .problem};
  } catch (const InputError &error) {
    return {.problem = problem, .unreadable = error.what()};
  }
}

/// What the user should know of the choice of a file, if anything.
static std::optional<std::string> remarkOn(const SourceFile &file,
                                           const FoundFile *origin,
                                           const Namesakes &namesakes) {
  if (!origin)
    return cat(file.name, " is not under this folder, so its stored text is "
                          "timed and an edit would go unseen; give the run "
                          "file");
  if (std::ranges::any_of(namesakes.found, [&](const FoundFile &other) {
        return &other != origin && !namesakes.stored.contains(other.text);
      }))
    return cat("several files are named ", file.name, ", and ", origin->path,
               " is taken; give the run file to choose");
  if (!namesakes.stored.contains(origin->text))
    return cat(origin->path, " has been edited since it was tuned");
  return std::nullopt;
}

std::vector<CurrentKernel>
readCurrentKernels(const std::vector<Problem> &stored, const Strings &folders,
                   const Notify &notify) {
  std::map<std::string, Namesakes> byName;
  for (const Problem &problem : stored)
    for (const SourceFile &file : sourceFilesOf(problem))
      byName[file.name].stored.insert(file.text);
  if (byName.empty())
    return {};
  findFiles(byName, folders);

  // The revisions of each kernel. Its identity includes its first file's name.
  std::map<std::pair<Problem, const FoundFile *>,
           std::vector<std::pair<Problem, Origins>>>
      revisions;
  std::set<std::string> remarks;
  for (const Problem &problem : stored) {
    Origins origins;
    for (const SourceFile &file : sourceFilesOf(problem)) {
      origins.push_back(originOf(file.text, byName[file.name]));
      if (auto remark = remarkOn(file, origins.back(), byName[file.name]))
        remarks.insert(*remark);
    }
    if (!origins.empty())
      revisions[{identityOf(problem), origins.front()}].emplace_back(problem,
                                                                     origins);
  }
  std::ranges::for_each(remarks, notify);

  std::vector<CurrentKernel> kernels;
  for (const auto &[kernel, all] : revisions) {
    size_t before = kernels.size();
    for (const auto &[problem, origins] : all)
      if (isUnchanged(problem, origins))
        kernels.push_back({.problem = problem});
    if (kernels.size() > before)
      continue;
    // Several problems may share the newest text, and differ in other keys.
    for (const auto &[problem, origins] : all)
      if (sourceFilesOf(problem) == sourceFilesOf(all.back().first))
        kernels.push_back(readAgain(problem, origins));
  }
  return kernels;
}

std::vector<StoredWinner>
followEdits(const std::vector<StoredWinner> &winners,
            const std::vector<CurrentKernel> &kernels) {
  std::multimap<Problem, const CurrentKernel *> byIdentity;
  for (const CurrentKernel &kernel : kernels)
    byIdentity.emplace(identityOf(kernel.problem), &kernel);

  std::vector<StoredWinner> followed;
  std::map<Series, std::pair<double, StoredWinner>> best;
  for (const StoredWinner &winner : winners) {
    const Problem &tuned = winner.series.problem;
    if (sourceFilesOf(tuned).empty()) {
      followed.push_back(winner);
      continue;
    }
    auto alike = [&](const auto &entry) {
      const Problem &problem = entry.second->problem;
      return problem == tuned ? INFINITY : similarity(problem, tuned);
    };
    auto [begin, end] = byIdentity.equal_range(identityOf(tuned));
    if (begin == end)
      continue;
    auto nearest = std::ranges::max_element(begin, end, {}, alike);
    StoredWinner next = winner;
    next.series.problem = nearest->second->problem;
    next.unreadable = nearest->second->unreadable;
    if (next.series.problem != tuned)
      next.editedFrom = tuned;
    auto &[score, chosen] = best[next.series];
    if (alike(*nearest) >= score) {
      score = alike(*nearest);
      chosen = std::move(next);
    }
  }
  for (auto &[series, entry] : best)
    followed.push_back(std::move(entry.second));
  return followed;
}

} // namespace xetune
