#include "tuner/formats/BundleWriter.h"

#include "codegen/system/Files.h"
#include "codegen/system/OutputFile.h"
#include "runtime/bundle/Bundle.h"
#include "space/Family.h"
#include "space/Pools.h"
#include "space/Ranges.h"
#include "space/Sources.h"
#include "space/Text.h"
#include "tuner/formats/Cells.h"

#include <set>

namespace xetune {

/// The runtime knows no family, so a bundle lists the defaults of optional
/// keys.
static Json defaultsOf(const Problem &problem) {
  Problem defaults{.kernel = problem.kernel};
  for (const Key &key : findFamily(problem.kernel).keys) {
    if (key.implied)
      defaults.keys[key.name] = *key.implied;
    else if (!key.sameAs.empty() && problem.extent(key.sameAs).isFixed())
      defaults.keys[key.name] = problem.extent(key.sameAs).value;
    if (key.required || key.kind == Key::Free || !key.sameAs.empty() ||
        key.implied || !problem.keys.contains(key.name) || key.rangeRank > 0)
      continue;
    Problem without = problem;
    without.keys.erase(key.name);
    try {
      if (canonical(without) == problem)
        defaults.keys[key.name] = problem.keys.at(key.name);
    } catch (const InputError &) {
      continue; // The other keys need this one.
    }
  }
  return defaults;
}

static Json sizesOf(const Problem &problem) {
  Json sizes = Json::array();
  for (const auto &[name, range] : problem.ranges) {
    std::string place = "/" + replaceAll(range.key, ".", "/");
    sizes.insert(
        name == dispatchSize(problem) ? sizes.begin() : sizes.end(),
        Json{{"name", name},
             {"place", range.index ? cat(place, "/", *range.index) : place},
             {"from", range.low},
             {"to", range.high}});
  }
  return sizes;
}

void BundleWriter::addProblem(const Problem &problem, const Strings &given,
                              const Json &tensors) {
  auto [entry, isNew] = positions.try_emplace(problem, problems.size());
  size_t position = entry->second;
  if (isNew) {
    problems.push_back({{"problem", identityOf(problem)},
                        {"defaults", defaultsOf(problem)},
                        {"sizes", sizesOf(problem)},
                        {"tensors", tensors}});
    if (std::ranges::any_of(tensors, [](const Json &tensor) {
          return tensor.contains("pool");
        }))
      problems.back()["pool_key"] = poolKeyOf(problem);
    origins.push_back({{"problem", withoutSources(problem)}});
  }
  for (const std::string &name :
       given.empty() ? Strings{describe(problem)} : given) {
    auto [owner, isFree] = named.try_emplace(name, position);
    if (owner->second != position)
      throw InputError(cat("two problems are named '", plainLine(name),
                           "', and a bundle needs a name for each"));
    if (isFree)
      problems[position]["names"].push_back(name);
  }
}

std::string BundleWriter::addCode(const std::string &code,
                                  const char *extension) {
  auto [entry, isNew] =
      names.try_emplace(code, cat("code/", members.size(), extension));
  if (isNew)
    members.emplace_back(entry->second, code);
  return entry->second;
}

static Json manifestOf(const Target &target) {
  std::set<uint32_t> siblings;
  for (const Target &other : builtInTargets())
    if (other.architecture == target.architecture)
      siblings.insert(other.pciIds.begin(), other.pciIds.end());
  for (uint32_t own : target.pciIds)
    siblings.erase(own);
  return {{"name", target.name},
          {"pci_ids", target.pciIds},
          {"sibling_pci_ids", siblings}};
}

void BundleWriter::addBinaries(const Problem &problem, const Target &target,
                               const DispatchTable &table,
                               const std::vector<Binary> &binaries,
                               Json origin) {
  if (Json own = manifestOf(target); !std::ranges::count(targets, own))
    targets.push_back(own);
  Json entry;
  for (const Binary &binary : binaries) {
    const Code &code = binary.code;
    Json &added = entry["binaries"].emplace_back(Json::parse(code.interface));
    added.erase("tensors");
    added["spirv"] = addCode(code.spirv, ".spv");
    if (!code.native.empty())
      added["native"] = addCode(code.native, ".zebin");
    origin["configs"].push_back(binary.config);
  }
  for (const DispatchEntry &each : table)
    entry["dispatch"].push_back(
        {problem.isRange() ? each.to : 0,
         std::ranges::find(binaries, each.config, &Binary::config) -
             binaries.begin()});
  problems[positions.at(problem)]["targets"][target.name] = entry;
  origins[positions.at(problem)]["targets"][target.name] = origin;
}

void BundleWriter::write(const std::string &path) const {
  Json manifest = {{"format", runtime::formatFor(problems)},
                   {"targets", targets},
                   {"problems", problems}};
  runtime::Members all = {{runtime::kManifest, dump(manifest)},
                          {runtime::kOrigins, dump(origins)}};
  all.insert(all.end(), members.begin(), members.end());
  TemporaryFolder folder;
  runtime::writeArchive(folder / "bundle", all);
  // Stored launches may come from anywhere, so they must pass the reader first.
  try {
    runtime::Bundle(folder / "bundle").check();
  } catch (const InputError &error) {
    throw InputError(
        cat("the database's code makes no bundle: ", error.what()));
  }
  replaceFile(path, readFile(folder / "bundle"));
}

} // namespace xetune
