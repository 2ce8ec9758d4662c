#include "db/lookup/AnswerJson.h"

namespace xetune {

Json toJson(const Kernel &kernel, const Answer &answer) {
  const std::optional<Winner> &trial = answer.trial;
  Json layouts;
  for (const auto &[tensor, layout] : kernel.layouts(answer.point))
    layouts[tensor] = toString(layout);
  Json line = {{"problem", kernel.problem},
               {"names", Json::array()},
               {"target", kernel.target.name},
               {"compiler", kernel.target.compiler.name},
               {"config", kernel.toConfig(answer.point)},
               {"layouts", std::move(layouts)},
               {"lane_level", false},
               {"source", toString(answer.source)},
               {"time_us", answer.timeUs},
               {"device", trial ? Json(trial->series.device.name) : Json()},
               {"from", trial ? Json(trial->series.problem) : Json()},
               {"from_target", trial ? Json(trial->series.target) : Json()},
               {"tools", trial ? Json(*trial->tools) : Json()},
               {"stale", answer.stale}};
  if (kernel.problem.isRange())
    line.update(
        Json{{"dispatch", answer.dispatch}, {"times_us", answer.timesUs}});
  return line;
}

} // namespace xetune
