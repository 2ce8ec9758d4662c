#include "tuner/worker/Bundled.h"

#include "codegen/compiler/Cache.h"
#include "space/Family.h"
#include "space/Pools.h"
#include "space/Ranges.h"
#include "space/Sources.h"

#include "llvm/ADT/STLExtras.h"

#include <utility>

namespace xetune {

BundleFile::BundleFile(const std::string &path) try {
  bundle.emplace(path).check();
  origins = runtime::parseWithinLimits(bundle->archive.read(runtime::kOrigins));
  for (size_t i = 0; i < bundle->entries.size(); ++i) {
    auto problem = withoutSources(origins.at(i).at("problem").get<Problem>());
    problems.push_back(problem.keys.contains("hash") ? problem
                                                     : canonical(problem));
  }
} catch (const std::invalid_argument &error) {
  throw InputError(cat(path, " is damaged: ", error.what()));
} catch (const Json::exception &error) {
  throw InputError(cat(path, " is damaged: ", error.what()));
}

Problem BundleFile::find(const Problem &problem) const {
  if (problem.isRange())
    throw InputError(
        "a bundle's kernel runs at one size; give the problem plain sizes");
  if (indexOf(problem) < problems.size())
    return problem;
  Problem fixed = withFixedSizes(problem);
  Strings near;
  for (Problem own : problems) {
    // The source of a user's kernel comes from the problem that names it.
    if (own.keys.contains("hash") && own.kernel == problem.kernel)
      own.keys.insert(problem.keys.begin(), problem.keys.end());
    if (std::optional<Problem> at = pinnedLike(withPoolOf(fixed, own), fixed);
        at && indexOf(*at) < problems.size())
      return *at;
    if (own.kernel == problem.kernel && near.size() < 8)
      near.push_back(describe(own));
  }
  throw InputError(cat(describe(problem), " is not in ", bundle->archive.path,
                       near.empty() ? "" : ", or is outside its range; it has ",
                       join(near, "; ")));
}

size_t BundleFile::indexOf(const Problem &problem) const {
  Problem wanted = withoutSources(unpinned(problem));
  auto found = std::ranges::find(problems, wanted);
  if (found == problems.end())
    found = std::ranges::find_if(problems, [&](const Problem &own) {
      return withPoolOf(wanted, own) == wanted;
    });
  return found - problems.begin();
}

Problem BundleFile::withTunedPool(const Problem &problem) const {
  return withPoolOf(problems.at(indexOf(problem)), problem);
}

const Json &BundleFile::originOf(const Problem &problem,
                                 const std::string &target) const {
  return origins.at(indexOf(problem)).at("targets").at(target);
}

/// The problem's sizes, in the order in which a launch takes them.
static Shape sizesOf(const runtime::Bundle::Entry &entry,
                     const Problem &problem) {
  Shape sizes;
  for (const std::string &name : entry.sizes)
    sizes.push_back(runTimeSizes(problem).at(name));
  return sizes;
}

static const runtime::Bundle::Table &tableOf(const runtime::Bundle &bundle,
                                             size_t entry,
                                             const std::string &target) {
  auto found =
      std::ranges::find(bundle.targets, target, &runtime::Bundle::Target::name);
  return bundle.entries.at(entry).tables.at(found - bundle.targets.begin());
}

Config BundleFile::configOf(const Problem &problem,
                            const std::string &target) const {
  size_t index = indexOf(problem);
  size_t binary = tableOf(*bundle, index, target)
                      .choose(sizesOf(bundle->entries[index], problem).data());
  return originOf(problem, target).at("configs").at(binary);
}

std::string BundleFile::compilerOf(const Problem &problem,
                                   const std::string &target) const {
  return originOf(problem, target).at("compiler");
}

/// Replaces each extent by its value at these sizes.
static void pin(Signature &signature, const GivenSizes &sizes) {
  for (std::vector<Tensor> *buffers : {&signature.tensors, &signature.scratch})
    for (Tensor &tensor : *buffers)
      for (size_t axis = 0;
           const Extent &extent : std::exchange(tensor.extents, {}))
        tensor.shape[axis++] = extent.at(sizes);
  for (Scalar &scalar : signature.scalars)
    scalar = Scalar::of(scalar.name, scalar.value.at(sizes), scalar.type);
  for (Launch &launch : signature.launches)
    for (Extent &count : launch.grid)
      count = count.at(sizes);
}

Candidate BundleFile::candidateFor(const Kernel &kernel) const {
  size_t index = indexOf(kernel.problem);
  const runtime::Bundle::Entry &entry = bundle->entries.at(index);
  const runtime::Bundle::Table &table =
      tableOf(*bundle, index, kernel.target.name);
  Shape given = sizesOf(entry, kernel.problem);
  Candidate candidate(
      bundle->executable(entry, table.binaries[table.choose(given.data())]));
  pin(candidate.signature, {.names = entry.sizes, .values = given.data()});
  std::vector<Tensor> wanted = kernel.tensors();
  for (auto [own, asked] : llvm::zip(candidate.signature.tensors, wanted))
    if (own.isPool)
      own.shape[0] = asked.shape[0];
  auto isSame = [](const Tensor &a, const Tensor &b) {
    return a.name == b.name && a.bytes() == b.bytes() && a.strides == b.strides;
  };
  if (!std::ranges::equal(candidate.signature.tensors, wanted, isSame))
    throw InputError(cat(bundle->archive.path, " has other tensors for ",
                         describe(kernel.problem), " than this xetune"));
  candidate.architecture = kernel.target.architecture;
  candidate.hash = hashOf({candidate.spirv, join(given)});
  return candidate;
}

} // namespace xetune
