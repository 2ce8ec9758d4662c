#include "space/RangeModel.h"

#include "space/Explain.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Shortlists.h"

#include <bit>
#include <cmath>
#include <set>

namespace xetune {

/// The last size of each cell. Tiles end at round numbers, and so do cells.
static std::set<int64_t> cellEnds(const Range &range, int64_t perDoubling,
                                  const std::vector<SizeWeight> &weights) {
  std::set<int64_t> ends = {range.high};
  for (int64_t end = 1; end < range.high;
       end += std::max<int64_t>(1, int64_t(std::bit_floor(uint64_t(end))) /
                                       perDoubling))
    ends.insert(end);
  for (const SizeWeight &each : weights)
    ends.insert({each.from - 1, each.to});
  std::erase_if(
      ends, [&](int64_t end) { return end < range.low || end > range.high; });
  return ends;
}

static double doublings(int64_t from, int64_t to) {
  return std::log2(double(to + 1) / double(from));
}

RangeModel::RangeModel(const Problem &range, const Target &target,
                       const std::vector<SizeWeight> &weights)
    : problem(range), target(target),
      isCoarse(findFamily(range.kernel).hasUsersRules) {
  // The sizes that the user leaves out still get a sensible kernel.
  constexpr double kShareOfOthers = 0.01;
  Range whole = dispatchRange(problem);
  double named = 0;
  for (const SizeWeight &each : weights)
    named += each.weight;
  int64_t from = whole.low;
  for (int64_t to : cellEnds(whole, isCoarse ? 1 : 32, weights)) {
    double weight = doublings(from, to) / doublings(whole.low, whole.high) *
                    (weights.empty() ? 1 : kShareOfOthers);
    for (const SizeWeight &each : weights)
      if (each.from <= from && to <= each.to)
        weight += each.weight / named * doublings(from, to) /
                  doublings(each.from, each.to);
    cells.push_back({.from = from, .to = to, .weight = weight});
    from = to + 1;
  }
}

const Kernel &RangeModel::at(int64_t size) {
  std::unique_ptr<Kernel> &kernel = kernels[size];
  if (!kernel)
    kernel = bindKernel(problem.isRange() ? pinnedAt(problem, size) : problem,
                        target);
  return *kernel;
}

double RangeModel::timeIn(const SizeWeight &cell, const Point &point,
                          const std::optional<BinaryInfo> &binary) {
  double time = at(cell.to).estimate(point, binary).timeUs;
  if (isCoarse || cell.from == cell.to)
    return time;
  return std::sqrt(time * at(cell.from).estimate(point, binary).timeUs);
}

std::vector<Curve> RangeModel::estimateOnce(const std::vector<Point> &points) {
  std::vector<Curve> curves(points.size());
  for (const SizeWeight &cell : cells) {
    for (size_t i = 0; i < points.size(); ++i)
      curves[i].push_back(timeIn(cell, points[i], std::nullopt));
    kernels.clear();
  }
  return curves;
}

Curve RangeModel::estimate(const Point &point,
                           const std::optional<BinaryInfo> &binary) {
  Curve times;
  times.reserve(cells.size());
  for (const SizeWeight &cell : cells)
    times.push_back(timeIn(cell, point, binary));
  return times;
}

static Curve leastOf(const std::vector<Curve> &curves) {
  Curve least = curves.front();
  for (const Curve &curve : curves)
    for (size_t cell = 0; cell < least.size(); ++cell)
      least[cell] = std::min(least[cell], curve[cell]);
  return least;
}

/// Grows so steeply that no size is given up for a small gain at many.
static double penalty(double slowdown) {
  double power = std::min(slowdown, 1e6);
  power *= power * power;
  power *= power;
  return power * power;
}

/// Adds the curve that helps most while any does, and after each, exchanges
/// those that another would improve on.
static std::vector<size_t> chooseFew(const std::vector<Curve> &costs,
                                     size_t count) {
  constexpr double kLeastGain = 0.002;
  std::vector<size_t> chosen;
  auto bestInPlaceOf = [&](size_t slot) {
    Curve others(costs.front().size(), INFINITY);
    for (size_t i = 0; i < chosen.size(); ++i)
      if (i != slot)
        others = leastOf({others, costs[chosen[i]]});
    std::pair<double, size_t> best{INFINITY, 0};
    for (size_t i = 0; i < costs.size(); ++i) {
      double total = 0;
      for (size_t cell = 0; cell < others.size(); ++cell)
        total += std::min(others[cell], costs[i][cell]);
      best = std::min(best, {total, i});
    }
    return best;
  };
  for (double total = INFINITY; chosen.size() < count;) {
    auto [withOneMore, added] = bestInPlaceOf(chosen.size());
    if (withOneMore > total * (1 - kLeastGain))
      break;
    chosen.push_back(added);
    total = withOneMore;
    for (double before = INFINITY; total < before;) {
      before = total;
      for (size_t slot = 0; slot < chosen.size(); ++slot)
        if (auto [better, other] = bestInPlaceOf(slot); better < total) {
          total = better;
          chosen[slot] = other;
        }
    }
  }
  return chosen;
}

std::vector<size_t> RangeModel::cover(const std::vector<Curve> &curves,
                                      size_t count) const {
  // A table changes its kernel only for more than this.
  constexpr double kLeastGain = 1.005;
  Curve least = leastOf(curves);
  std::vector<Curve> costs = curves;
  for (Curve &curve : costs)
    for (size_t cell = 0; cell < cells.size(); ++cell)
      curve[cell] = cells[cell].weight * penalty(curve[cell] / least[cell]);
  std::vector<size_t> chosen = chooseFew(costs, count);
  std::vector<size_t> serving;
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    size_t best =
        std::ranges::min(chosen, {}, [&](size_t i) { return curves[i][cell]; });
    bool stays = cell > 0 && curves[serving.back()][cell] <=
                                 curves[best][cell] * kLeastGain;
    serving.push_back(stays ? serving.back() : best);
  }
  return serving;
}

DispatchTable RangeModel::table(const std::vector<Point> &points,
                                const std::vector<size_t> &serving) {
  DispatchTable entries;
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    if (cell == 0 || serving[cell] != serving[cell - 1])
      entries.push_back(
          {.from = cells[cell].from,
           .config = at(cells.back().to).toConfig(points[serving[cell]])});
    entries.back().to = cells[cell].to;
  }
  return entries;
}

static std::vector<size_t> servedBy(const std::vector<size_t> &serving,
                                    size_t which) {
  std::vector<size_t> served;
  for (size_t cell = 0; cell < serving.size(); ++cell)
    if (serving[cell] == which)
      served.push_back(cell);
  return served;
}

/// The `count` best configs of different blocks.
static std::vector<Ranked> bestAmong(const Blocks &blocks,
                                     const CostFunction &cost, size_t count) {
  constexpr size_t kSearched = 12;
  return bestOfEach(likeliestBlocks(blocks, cost, kSearched), cost, count);
}

/// The best compromise among some cells is seldom the best for any one of them.
static std::vector<Ranked> bestFor(RangeModel &model,
                                   const Shortlists &shortlists,
                                   const std::vector<size_t> &served,
                                   const Curve &least) {
  constexpr size_t kSamples = 7, kWeighed = 150, kKept = 6;
  std::map<size_t, const Kernel *> samples;
  for (size_t i = 0; i < kSamples; ++i) {
    size_t cell = served[i * (served.size() - 1) / (kSamples - 1)];
    samples[cell] = &model.at(model.cells[cell].to);
  }
  auto cost = [&](const Point &point) {
    double total = 0;
    for (auto [cell, kernel] : samples)
      total += penalty(kernel->estimate(point).timeUs / least[cell]);
    return total;
  };
  int64_t middle = model.cells[served[served.size() / 2]].to;
  return bestAmong(likeliestBlocks(shortlists.at(middle),
                                   modelCost(model.at(middle)), kWeighed),
                   cost, kKept);
}

RangeModel::Plan RangeModel::plan(size_t count, const Narrowing &narrowing) {
  constexpr size_t kOfEachSize = 4;
  constexpr int kRefinements = 2;
  std::vector<Point> points;
  std::vector<Curve> curves;
  auto consider = [&](const std::vector<Ranked> &found) {
    for (const auto &[cost, point] : found)
      if (!std::ranges::count(points, point))
        curves.push_back(estimate(points.emplace_back(point)));
  };
  std::optional<Shortlists> shortlists;
  if (!isCoarse)
    shortlists.emplace(*this, narrowing);
  for (int64_t next = 0; const SizeWeight &cell : cells) {
    if (cell.to < next && &cell != &cells.back())
      continue;
    next = cell.to * 3 / 2;
    const Kernel &kernel = at(cell.to);
    consider(
        shortlists
            ? bestAmong(shortlists->at(cell.to), modelCost(kernel), kOfEachSize)
            : bestLegal(kernel, buildSpace(kernel, {narrowing}).space,
                        kOfEachSize));
  }
  if (points.empty())
    return {};
  std::vector<size_t> serving = cover(curves, count);
  std::set<std::vector<size_t>> refined;
  for (int round = 0; round < kRefinements && shortlists; ++round) {
    Curve least = leastOf(curves);
    for (size_t which : std::set(serving.begin(), serving.end()))
      if (auto [served, isNew] = refined.insert(servedBy(serving, which));
          isNew)
        consider(bestFor(*this, *shortlists, *served, least));
    serving = cover(curves, count);
  }

  // Each kernel's place, then the runner-up for each place, and so on.
  Plan result;
  std::vector<std::vector<size_t>> rankings;
  std::map<size_t, size_t> positions;
  for (size_t which : std::set(serving.begin(), serving.end())) {
    positions[which] = result.points.size();
    result.points.push_back(points[which]);
    std::vector<double> costs(points.size());
    for (size_t cell : servedBy(serving, which))
      for (size_t i = 0; i < points.size(); ++i)
        costs[i] +=
            cells[cell].weight * penalty(curves[i][cell] / curves[which][cell]);
    std::vector<size_t> &ranking = rankings.emplace_back(points.size());
    std::iota(ranking.begin(), ranking.end(), 0);
    std::ranges::stable_sort(ranking, {}, [&](size_t i) { return costs[i]; });
  }
  for (size_t rank = 0; rank < points.size(); ++rank)
    for (const std::vector<size_t> &ranking : rankings)
      if (positions.try_emplace(ranking[rank], result.points.size()).second)
        result.points.push_back(points[ranking[rank]]);
  for (size_t which : serving)
    result.serving.push_back(positions.at(which));
  return result;
}

int64_t RangeModel::sizeToTime(const Point &point,
                               const std::vector<size_t> &serving,
                               size_t which) {
  std::vector<size_t> served = servedBy(serving, which);
  auto waves = [&](size_t cell) {
    return std::ceil(at(cells[cell].to).estimate(point).waves);
  };
  for (size_t cell : served)
    if (cell > 0 && waves(cell) > waves(cell - 1))
      return cells[cell].from;
  size_t middle = served.size() / 2;
  bool isEven = cells[served[middle]].from % 2 == 0;
  return cells[served[middle - size_t(isEven && middle > 0)]].from;
}

DispatchTable defaultTable(const Kernel &kernel, size_t count) {
  RangeModel model(unpinned(kernel.problem), kernel.target);
  auto [points, serving] = model.plan(count);
  if (points.empty())
    return model.table({defaultConfig(kernel)},
                       std::vector<size_t>(model.cells.size()));
  return model.table(points, serving);
}

} // namespace xetune
