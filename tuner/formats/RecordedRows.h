// What the formats of recorded spaces have in common.
#pragma once

#include "db/encoding/Json.h"
#include "tuner/formats/RecordedSpace.h"

namespace xetune {

/// Whether a measurement or a column is a kernel's time, in any unit.
bool namesTime(const std::string &name);

std::string parameterText(const Json &value);

/// Collects the configs of a file. Throws `InputError`.
class RecordedRows {
public:
  explicit RecordedRows(const std::optional<Objective> &chosen)
      : current(chosen.value_or(Objective())), isChosen(chosen) {}

  /// Takes the objectives that the file states, unless the user chose one.
  void declareObjectives(const Strings &names);
  const Objective &objective() const { return current; }

  /// `value` is the objective's, and absent for a config that failed.
  void add(size_t line, const Strings &parameters, std::optional<double> value);
  Recording finish(const InputFile &file) const;

  /// Of the parameters that `add` takes, if the file gives them.
  Strings names;

private:
  /// Numbers sort by value and before text, and 16.0 is 16.
  using Level = std::variant<double, std::string>;
  /// Each value of a parameter, and how many others appeared before it.
  using Levels = std::map<Level, int32_t>;

  struct Row {
    size_t line;
    std::vector<int32_t> levels;
    std::optional<double> cost;
  };

  static bool areIntegers(const Levels &levels);
  static std::vector<int32_t> knobValues(const Levels &levels);

  Objective current;
  bool isChosen, hasValue = false;
  std::vector<Levels> columns;
  std::vector<Row> rows;
};

void readT4Space(InputFile &file, RecordedRows &space);
void readKernelTunerCache(InputFile &file, RecordedRows &space);

} // namespace xetune
