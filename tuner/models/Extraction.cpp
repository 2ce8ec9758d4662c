#include "tuner/models/Extraction.h"

#include "space/Error.h"
#include "space/Text.h"
#include "tuner/linalg/Extract.h"
#include "tuner/models/HuggingFace.h"
#include "tuner/models/ModelFiles.h"
#include "tuner/models/OneDnn.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <filesystem>

namespace xetune {

void Extraction::add(Found found) {
  auto [entry, isNew] = positions.try_emplace(found.problem, all.size());
  if (isNew)
    all.push_back({.problem = found.problem,
                   .weight = 0,
                   .loggedUs = found.loggedUs,
                   .usualSize = found.usualSize});
  Found &same = all[entry->second];
  if (same.usualSize != found.usualSize)
    same.usualSize.reset();
  same.weight += found.weight;
  same.isHostTime |= found.isHostTime;
  if (same.loggedUs && found.loggedUs)
    *same.loggedUs +=
        (*found.loggedUs - *same.loggedUs) * found.weight / same.weight;
  for (const std::string &name : found.names) {
    std::string unique = name;
    for (int copy = 2;
         owners.try_emplace(unique, entry->second).first->second !=
         entry->second;
         ++copy)
      unique = cat(name, "_", copy);
    if (!std::ranges::count(same.names, unique))
      same.names.push_back(unique);
  }
}

void Extraction::passOver(const std::string &what, double calls,
                          double timeUs) {
  passedOver[what].calls += calls;
  passedOver[what].timeUs += timeUs;
}

void Extraction::remark(const std::string &text) {
  if (!std::ranges::count(remarks, text))
    remarks.push_back(text);
}

Strings Extraction::notes() const {
  double total = 0;
  for (const Found &found : all)
    total += found.weight * found.loggedUs.value_or(0);
  std::vector<std::pair<std::string, PassedOver>> ranked(passedOver.begin(),
                                                         passedOver.end());
  for (const auto &[what, each] : ranked)
    total += each.timeUs;
  std::ranges::stable_sort(
      ranked, {}, [](const auto &each) { return -each.second.timeUs; });
  Strings lines = remarks;
  for (const auto &[what, each] : ranked) {
    std::string share = each.timeUs > 0
                            ? llvm::formatv(", {0:f1}% of the logged time",
                                            100 * each.timeUs / total)
                                  .str()
                            : "";
    lines.push_back(cat(
        "passed over: ", what,
        each.calls > 0 ? cat(" (", shortest(each.calls),
                             each.calls == 1 ? " call" : " calls", share, ")")
                       : ""));
  }
  return lines;
}

Extraction extractProblems(std::string path, const ExtractOptions &options) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    path += "/config.json";
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file)
    throw InputError(
        cat("cannot open input file '", path, "': ", file.getError().message(),
            "; give a file of linalg ops, a config.json or a oneDNN log"));
  std::string converted;
  llvm::StringRef text = asUtf8((*file)->getBuffer(), converted);

  Extraction all;
  bool isModel =
      !isVerboseLog(text) &&
      (path.ends_with(".json") ||
       (text.ltrim().starts_with("{") && !text.ltrim().starts_with("{-#")));
  if (!isModel && (!options.tokens.empty() || !options.context.empty() ||
                   options.isForServer() || !options.kvDtype.empty() ||
                   options.tensorParallel > 1))
    throw InputError(cat("--tokens, --context, --batch, --page-size, "
                         "--kv-dtype and --tensor-parallel are for a "
                         "model's config.json, which ",
                         path, " is not"));
  if (isModel)
    readHuggingFace(path, text, *llvm::vfs::getRealFileSystem(), options, all);
  else if (isVerboseLog(text))
    readVerboseLog(text, options, all);
  else if (isBenchdnn(text))
    readBenchdnn(path, text, options, all);
  else
    for (const LinalgProblem &each :
         linalgProblems(path, text, options.dynamic))
      if (each.refusal.empty())
        all.add({.problem = each.problem});
      else
        all.remark(each.refusal);
  return all;
}

} // namespace xetune
