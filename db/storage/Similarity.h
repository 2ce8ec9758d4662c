// Which problems are alike, and how much.
#pragma once

#include "space/Problem.h"

namespace xetune {

/// A problem without its sizes. Only problems of one kind share configs.
std::string kindOf(const Problem &problem);

/// The problem's sizes, in its family's order, separated by spaces.
std::string sizesOf(const Problem &problem);

/// The Euclidean distance between two results of `sizesOf`, in doublings.
double sizeDistance(std::string_view a, std::string_view b);

} // namespace xetune
