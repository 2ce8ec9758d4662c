// Times stored configs again, with today's tools.
#pragma once

#include "tuner/history/Winners.h"
#include "tuner/worker/Evaluator.h"

namespace xetune {

class Retimer {
public:
  /// A database has only the names of targets and compilers, so `own` is
  /// the target file given, if any, and `compiler` the one to use.
  Retimer(const std::optional<Target> &own, const CompilerSpec &compiler,
          EvaluatorOptions options);

  /// Null if the target is unknown.
  const Target *targetOf(const Series &series) const;

  /// Why this machine cannot time the series, if it cannot.
  std::optional<std::string> whyNot(const Series &series);

  // These are for a series that it can time.
  Tools tools(const Series &series) {
    return evaluatorOf(series)->tools(compiler);
  }
  /// A config that today's rules refuse is a failed trial, and so is an edited
  /// source that cannot be read.
  Trial evaluate(const StoredWinner &winner,
                 std::optional<size_t> samples = {});

  /// Prefers this to other devices of the same name.
  void use(const DeviceInfo &device, const DeviceId &id);

private:
  Evaluator *evaluatorOf(const Series &series);

  CompilerSpec compiler;
  mutable std::map<std::string, std::optional<Target>> targets;
  EvaluatorOptions options;
  /// By the device's name. Null where this machine has none.
  std::map<std::string, std::unique_ptr<Evaluator>> evaluators;
};

} // namespace xetune
