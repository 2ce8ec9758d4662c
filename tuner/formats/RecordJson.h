// The JSON form of every record. Each other format goes through it, so that all
// that is imported meets the same checks.
#pragma once

#include "db/encoding/Json.h"

namespace xetune {

/// The record's own keys, and its kind under `record`.
Json toJson(const Record &record);

/// A canonical problem, and the names of its knobs.
struct CheckedProblem {
  Problem problem;
  Strings knobs;
};

/// Throws `InputError` or a JSON exception.
class RecordParser {
public:
  /// Keys that a record lacks come from `defaults`.
  explicit RecordParser(Json defaults) : defaults(std::move(defaults)) {}

  /// Checks a record and makes it canonical.
  Record parse(Json in);
  /// Valid until the next call of either function.
  const CheckedProblem &check(Json problem);

private:
  Json defaults;
  /// The latest problems, since finding the knobs may mean parsing MLIR.
  std::map<Problem, CheckedProblem> checked;
};

} // namespace xetune
