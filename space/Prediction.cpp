#include "space/Prediction.h"

#include <cmath>

namespace xetune {

/// Linear in the logarithm of the size, and constant beyond the ends.
static double interpolate(const std::map<int64_t, double> &values,
                          int64_t size) {
  auto above = values.lower_bound(size);
  if (above == values.begin())
    return above->second;
  auto below = std::prev(above);
  if (above == values.end())
    return below->second;
  return std::lerp(below->second, above->second,
                   std::log(double(size) / double(below->first)) /
                       std::log(double(above->first) / double(below->first)));
}

Predictions predict(RangeModel &model,
                    const std::vector<Observation> &observations) {
  struct Seen {
    std::map<int64_t, double> errors;
    std::optional<BinaryInfo> binary;
    bool hasFailed = false;
  };
  std::map<Point, Seen> all;
  std::map<int64_t, std::vector<double>> errorsAt;
  for (const auto &[size, point, timeUs, binary] : observations) {
    Seen &seen = all[point];
    seen.hasFailed |= !timeUs;
    if (!timeUs)
      continue;
    seen.binary = atAnySize(binary);
    seen.errors[size] = errorsAt[size].emplace_back(
        std::log(*timeUs / model.at(size).estimate(point, seen.binary).timeUs));
  }
  std::map<int64_t, double> common;
  for (const auto &[size, errors] : errorsAt)
    common[size] = median(errors);
  Predictions result;
  for (auto &[point, seen] : all) {
    if (seen.hasFailed)
      continue;
    for (auto &[size, error] : seen.errors)
      error -= common.at(size);
    result.points.push_back(point);
    Curve &curve =
        result.curves.emplace_back(model.estimate(point, seen.binary));
    for (size_t cell = 0; cell < curve.size(); ++cell)
      curve[cell] *= std::exp(interpolate(common, model.cells[cell].to) +
                              interpolate(seen.errors, model.cells[cell].to));
  }
  return result;
}

} // namespace xetune
