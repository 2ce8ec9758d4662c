// Fills the cache with what searches are likely to ask for, on cores that no
// search has a use for. It changes how soon a trial ends, and nothing else.
#pragma once

#include "tuner/loop/Context.h"

#include <future>
#include <unordered_set>

namespace xetune {

class Lookahead {
public:
  /// Keeps references to its arguments.
  Lookahead(DeviceContext &context, const Kernel &kernel)
      : context(context), kernel(kernel) {}

  /// Starts on the default configs of the run's next problems, which are sure
  /// to be tried, and then on the candidates that may follow `proposed`.
  void compile(const Point &proposed, const std::vector<Point> &likely);

private:
  /// False if no core is spare.
  bool tryStart(std::function<void()> work);

  DeviceContext &context;
  const Kernel &kernel;
  std::unordered_set<Point, PointHash> begun;
  std::vector<std::future<void>> running;
};

} // namespace xetune
