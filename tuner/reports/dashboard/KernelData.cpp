#include "tuner/reports/dashboard/KernelData.h"

#include "space/Family.h"
#include "space/Traffic.h"

#include <algorithm>
#include <cmath>

namespace xetune {

Json timeData(double timeUs) {
  return timeUs > 0 ? Json(std::max(1.0, std::round(timeUs * 1e3)) / 1e3)
                    : Json();
}

std::unique_ptr<Kernel> tryBind(const Series &series) {
  // A database holds only the name of a target file. Any target serves for the
  // sizes and layouts, and `workData` leaves its peaks out.
  const std::vector<Target> &targets = builtInTargets();
  auto found = std::ranges::find(targets, series.target, &Target::name);
  try {
    const Target &target = found == targets.end() ? targets.front() : *found;
    std::unique_ptr<Kernel> kernel = bindKernel(
        canonical(series.problem), target.with(compilerNamed(series.compiler)));
    return kernel->canEstimate() ? std::move(kernel) : nullptr;
  } catch (const InputError &) {
    return nullptr;
  }
}

Json workData(const Kernel &kernel, const Series &series) {
  std::vector<Tensor> tensors = kernel.tensors();
  auto bytes = int64_t(kernel.bytesRead() + bytesWritten(kernel));
  Json work = {{"operations", kernel.operations()},
               {"bytes", bytes},
               {"integer", isInteger(tensors.front().type)}};
  if (kernel.target.name == series.target && series.device.speaksForTarget() &&
      !kernel.target.isGuessed) {
    work["peakOps"] = kernel.target.peakOps(byteSize(tensors.front().type));
    work["peakBytes"] = kernel.target.memoryGbPerS * 1e9;
  }
  return work;
}

/// The picture is of the two innermost dimensions.
static Shape plane(Shape shape, int64_t filler = 1) {
  while (shape.size() < 2)
    shape.insert(shape.begin(), filler);
  return {shape.end() - 2, shape.end()};
}

static Json workgroupData(const Layout &layout, const Shape &extent) {
  size_t rank = layout.sgLayout.size();
  if (rank == 0 || layout.sgData.size() != rank)
    return {};
  // Subgroups are dealt tiles in rounds until the workgroup's part is covered.
  Shape tile(rank);
  for (size_t back = 1; back <= rank; ++back) {
    size_t dim = rank - back;
    int64_t round = layout.sgLayout[dim] * layout.sgData[dim];
    tile[dim] = back <= extent.size()
                    ? roundUp(extent[extent.size() - back], round)
                    : round;
  }
  Json owners = Json::array();
  for (int64_t subgroup = 0; subgroup < product(layout.sgLayout); ++subgroup)
    for (const Shape &origin : subgroupTiles(tile, layout, subgroup))
      if (Shape at = plane(origin, 0);
          std::reduce(origin.begin(), origin.end()) == at[0] + at[1])
        owners.push_back({subgroup, at[0], at[1]});
  return {{"tile", plane(tile)},
          {"sgData", plane(layout.sgData)},
          {"subgroups", product(layout.sgLayout)},
          {"owners", owners}};
}

Json layoutData(const Kernel &kernel, const Config &config) {
  std::optional<Point> point = kernel.legalPoint(config);
  if (!point)
    return {};
  std::map<std::string, Layout> layouts = kernel.layouts(*point);
  Json tensors = Json::array();
  for (const Tensor &tensor : kernel.tensors())
    if (auto found = layouts.find(tensor.name); found != layouts.end()) {
      const Layout &layout = found->second;
      tensors.push_back(
          {{"name", tensor.name},
           {"attribute", toString(layout)},
           {"sgData", plane(layout.sgData)},
           {"instData",
            plane(layout.instData.empty() ? layout.sgData : layout.instData)}});
    }
  std::string output = outputsOf(kernel.tensors()).front().name;
  std::vector<OutputPiece> pieces = kernel.samplePieces(*point);
  return {{"tensors", tensors},
          {"output", output},
          {"workgroup",
           workgroupData(layouts[output],
                         pieces.empty() ? Shape() : pieces[0].extent)}};
}

} // namespace xetune
