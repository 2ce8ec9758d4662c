// Published tables of numbers, for the benchmarks of the cost model.
#pragma once

#include "space/Problem.h"

#include <fstream>
#include <sstream>

namespace xetune {

/// A cell of text is a key of its own, whose value is 1.
using Row = std::map<std::string, double>;

inline std::vector<Row> readTable(const std::string &path) {
  std::ifstream file(path);
  std::vector<Strings> lines;
  for (std::string line; std::getline(file, line);) {
    std::istringstream cells(line);
    lines.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');)
      lines.back().push_back(cell);
  }
  std::vector<Row> rows(lines.empty() ? 0 : lines.size() - 1);
  for (size_t i = 0; i < rows.size(); ++i)
    for (size_t j = 0; j < lines[0].size(); ++j)
      if (const std::string &cell = lines[i + 1].at(j); std::isdigit(cell[0]))
        rows[i][lines[0][j]] = std::stod(cell);
      else
        rows[i][cell] = 1;
  return rows;
}

} // namespace xetune
