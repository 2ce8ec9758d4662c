// The one reader of CSV, as spreadsheets and scripts save it.
#pragma once

#include "space/Problem.h"
#include "tuner/formats/InputFile.h"

#include <optional>

namespace xetune {

/// A heading as a key: "Head dim" is `head_dim`, and "Time (us)" is `time_us`.
std::string columnKey(std::string_view heading);

/// Whether a column with this key holds remarks for people.
bool isRemarkColumn(const std::string &key);

/// Reads one row at a time. It takes quotes, blank rows, spaces around cells,
/// commas, semicolons or tabs between them, and a title above the header.
/// Throws `InputError`, with the file and the line.
class TableReader {
public:
  /// The header is the row near the top that has the most keys that `isKnown`.
  TableReader(InputFile &file,
              const std::function<bool(const std::string &key)> &isKnown);

  /// As they are written. No two are the same.
  const Strings &headings() const { return written; }
  /// The `columnKey` of each heading. Headings that would share a key, such as
  /// a size `m` and a knob `M`, stay as they are written.
  const Strings &keys() const { return normalized; }
  InputError headerError(const std::string &message) const;

  /// Every row has a cell for each column. What `visit` throws gets the row's
  /// line.
  void forEachRow(const std::function<void(const Strings &cells)> &visit);
  /// Where the current row starts.
  size_t line() const { return rowLine; }

  /// A number in the current row. Its decimal mark may be a comma, if the rest
  /// of the table shows that the comma does not group thousands.
  double number(const std::string &heading, const std::string &cell);
  char separator() const { return delimiter; }

private:
  struct MarkedNumber {
    size_t line;
    std::string text;
  };

  bool readRow(Strings &cells);
  void readCell(std::string &cell);
  void checkDecimalMarks() const;

  InputFile &file;
  char delimiter = ',';
  Strings written, normalized;
  size_t headerLine = 1, rowLine = 1;
  std::optional<MarkedNumber> firstWithPoint, firstWithComma;
  bool commaIsDecimal = false;
};

} // namespace xetune
