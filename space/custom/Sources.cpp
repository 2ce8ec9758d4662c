#include "space/Sources.h"

#include "space/custom/Custom.h"

namespace xetune {

/// What comes before the keys `file` and `text` of each source file.
static std::vector<std::string> prefixesOf(const Problem &problem) {
  std::vector<std::string> prefixes;
  if (problem.kernel == "custom")
    for (std::string prefix : {"", "reference.", "schedule."})
      if (problem.keys.contains(prefix + "file"))
        prefixes.push_back(prefix);
  return prefixes;
}

std::vector<SourceFile> sourceFilesOf(const Problem &problem) {
  std::vector<SourceFile> files;
  for (const std::string &prefix : prefixesOf(problem))
    files.push_back({.name = problem.get<std::string>(prefix + "file"),
                     .text = problem.get<std::string>(prefix + "text")});
  return files;
}

Problem identityOf(const Problem &problem) {
  if (prefixesOf(problem).empty())
    return problem;
  Problem identity{.kernel = problem.kernel,
                   .ranges = problem.ranges,
                   .isPinned = problem.isPinned};
  for (const auto &[key, value] : problem.keys)
    if (key == "file" || key == "entry" || key == "schedule.file" ||
        key.starts_with("sizes.") || key.starts_with("arguments.") ||
        key.starts_with("signature."))
      identity.keys.emplace(key, value);
  return identity;
}

Problem withoutSources(const Problem &problem) {
  Problem published = identityOf(problem);
  if (auto hash = problem.keys.find("hash"); hash != problem.keys.end())
    published.keys.insert(*hash);
  return published;
}

std::unique_ptr<Kernel> bindUnread(const Problem &problem) {
  const Target &any = builtInTargets().front();
  if (prefixesOf(problem).empty())
    return bindKernel(problem, any);
  return std::make_unique<CustomKernel>(problem, any);
}

Problem withSourcePaths(Problem problem,
                        const std::vector<std::optional<std::string>> &paths) {
  std::vector<std::string> prefixes = prefixesOf(problem);
  for (size_t i = 0; i < prefixes.size(); ++i)
    if (const std::optional<std::string> &path = paths.at(i)) {
      problem.keys[prefixes[i] + "file"] = *path;
      problem.keys.erase(prefixes[i] + "text");
      problem.keys.erase("hash");
    }
  return problem;
}

} // namespace xetune
