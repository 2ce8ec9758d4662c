// Tables, and the recorded spaces that `replay` reads as CSV or T4.
#include "tuner/search/Csv.h"
#include "tests/fuzz/Fuzz.h"
#include "tuner/search/Recording.h"

#include <algorithm>

static void parse(const std::string &input) {
  if (!input.starts_with('{')) {
    xetune::CsvTable table = xetune::parseCsv(input, "input");
    for (const xetune::CsvRow &row : table.rows) {
      if (row.cells.size() != table.header.cells.size())
        throw std::logic_error("a row is not as wide as the header");
      std::ranges::for_each(row.cells, xetune::parseNumber);
    }
  }
  xetune::parseRecording(input, "input");
}
