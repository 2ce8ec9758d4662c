#include "tuner/worker/Bundled.h"

#include "codegen/SizeExpression.h"
#include "codegen/compiler/Cache.h"
#include "measure/Device.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Sources.h"

namespace xetune {

static std::string formulaOf(const Extent &extent) {
  return extent.isFixed() ? extent.text()
                          : join(toPostfix(extent.expression), " ");
}

Json tensorsToManifest(const Kernel &kernel) {
  Json all = Json::array();
  for (const Tensor &tensor : kernel.tensors()) {
    Strings shape;
    for (const Extent &extent : tensor.stored().allExtents())
      shape.push_back(formulaOf(extent));
    all.push_back({{"name", tensor.name},
                   {"dtype", toString(tensor.type)},
                   {"role", tensor.isOutput() ? "output" : "input"},
                   {"shape", shape},
                   {"bytes", formulaOf(tensor.byteCount())}});
  }
  return all;
}

Json launchesToManifest(const Kernel &kernel, const KernelSource &source) {
  std::map<std::string, Json> arguments;
  for (size_t i = 0; const Tensor &tensor : kernel.tensors())
    arguments[tensor.name] = i++;
  Json scratch = Json::array();
  for (const Tensor &tensor : source.scratch) {
    arguments[tensor.name] = {"scratch", scratch.size()};
    scratch.push_back(formulaOf(tensor.byteCount()));
  }
  for (const Scalar &scalar : source.scalars) {
    auto bits = int64_t(bitsOf(scalar));
    arguments[scalar.name] = {"scalar", scalar.bytes.size(),
                              formulaOf({bits, bits, scalar.expression})};
  }
  Json launches;
  for (const Launch &launch : source.launches) {
    Json own = {{"name", launch.kernel}, {"block", launch.block}};
    // With fixed sizes, a user's grid may still be in terms of its scalars.
    bool isFixed =
        launch.gridExpressions.empty() || kernel.problem.ranges.empty();
    for (size_t axis = 0; int64_t size : launch.grid)
      own["grid"].push_back(formulaOf(
          {size, size, isFixed ? "" : launch.gridExpressions[axis++]}));
    for (const std::string &name : launch.arguments)
      own["arguments"].push_back(arguments.at(name));
    launches.push_back(own);
  }
  return {{"build_flags", source.buildFlags()},
          {"registers", source.grf},
          {"scratch", scratch},
          {"launches", launches}};
}

BundleFile::BundleFile(const std::string &path) try {
  bundle.emplace(path).check();
  origins = Json::parse(bundle->archive.read(runtime::kOrigins));
  for (size_t i = 0; i < bundle->entries.size(); ++i) {
    auto problem = withoutSources(origins.at(i).at("problem").get<Problem>());
    problems.push_back(problem.keys.contains("hash") ? problem
                                                     : canonical(problem));
  }
} catch (const runtime::BadBundle &error) {
  throw InputError(error.what());
} catch (const Json::exception &error) {
  throw InputError(cat(path, " is damaged: ", error.what()));
}

Problem BundleFile::find(const Problem &problem) const {
  if (problem.isRange())
    throw InputError(
        "a bundle's kernel runs at one size; give the problem plain sizes");
  if (std::ranges::count(problems, withoutSources(unpinned(problem))))
    return problem;
  Strings near;
  for (Problem own : problems) {
    // The source of a user's kernel comes from the problem that names it.
    if (own.keys.contains("hash") && own.kernel == problem.kernel)
      own.keys.insert(problem.keys.begin(), problem.keys.end());
    if (std::optional<Problem> at = pinnedLike(own, withFixedSizes(problem));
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
  return std::ranges::find(problems, withoutSources(unpinned(problem))) -
         problems.begin();
}

const Json &BundleFile::originOf(const Problem &problem,
                                 const std::string &target) const {
  return origins.at(indexOf(problem)).at("targets").at(target);
}

/// As the runtime takes them.
static Shape sizesOf(const runtime::Bundle::Entry &entry,
                     const Problem &problem) {
  Shape sizes;
  for (const runtime::Bundle::Size &size : entry.sizes)
    sizes.push_back(runTimeSizes(problem).at(size.name));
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

Candidate BundleFile::candidateFor(const Kernel &kernel) const {
  size_t index = indexOf(kernel.problem);
  const runtime::Bundle::Entry &entry = bundle->entries.at(index);
  const runtime::Bundle::Table &table =
      tableOf(*bundle, index, kernel.target.name);
  Shape given = sizesOf(entry, kernel.problem);
  const int64_t *sizes = given.data();
  const runtime::Bundle::Binary &binary = table.binaries[table.choose(sizes)];
  Candidate candidate{.source = {.grf = binary.registers},
                      .architecture = kernel.target.architecture,
                      .lowered = {.spirv = bundle->archive.read(binary.spirv)}};
  KernelSource &source = candidate.source;
  source.hasLargeTensor = source.buildFlags() != binary.buildFlags;
  if (!binary.native.empty())
    candidate.binary = {.zebin = bundle->archive.read(binary.native)};
  // In floats, so that what is never written reads as NaN.
  for (const runtime::Formula &bytes : binary.scratch)
    source.scratch.push_back({.name = cat("scratch.", source.scratch.size()),
                              .type = ElementType::F32,
                              .shape = {ceilDiv(bytes(sizes), 4)},
                              .access = Access::Write});
  for (const runtime::Bundle::Launch &planned : binary.launches) {
    Launch &launch = source.launches.emplace_back(
        Launch{.kernel = planned.kernel, .block = planned.block});
    for (size_t axis = 0; axis < launch.grid.size(); ++axis)
      launch.grid[axis] = planned.grid[axis](sizes);
    for (const auto &[kind, number, value] : planned.arguments) {
      using Argument = runtime::Bundle::Argument;
      if (kind == Argument::Scalar)
        source.scalars.push_back(
            Scalar::of(cat("scalar.", source.scalars.size()), value(sizes),
                       cat("i", 8 * number)));
      launch.arguments.push_back(
          kind == Argument::Scalar   ? source.scalars.back().name
          : kind == Argument::Tensor ? entry.tensors[number].name
                                     : source.scratch[number].name);
    }
  }
  candidate.hash = hashOf({candidate.lowered.spirv, join(given)});
  return candidate;
}

} // namespace xetune
