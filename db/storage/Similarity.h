// Which problems are alike, and how much.
#pragma once

#include "space/Problem.h"

namespace xetune {

/// A problem without its sizes. Only problems of one kind share configs.
std::string kindOf(const Problem &problem);

/// The problem's sizes, in its family's order, separated by spaces.
std::string sizesOf(const Problem &problem);

/// The logarithms to base 2 of a result of `sizesOf`.
std::vector<double> doublingsOf(std::string_view sizes);

/// The Euclidean distance between two of those. A size that one lacks is 1.
double sizeDistance(const std::vector<double> &a, const std::vector<double> &b);

} // namespace xetune
