// The tensors of i32 that pick rows of a table.
#pragma once

#include "measure/reference/Inputs.h"

namespace xetune {

/// The sets that are timed repeat no row while another is unused. They have the
/// last row, since the largest offset is the likeliest to be wrong.
void drawIndices(const InputRequest &request, Buffer &index, int64_t rows);

/// Throws `InputError` for an index that is past the `rows` of `table`, or
/// below `least`.
Shape readIndices(const Buffer &index, const std::string &table, int64_t rows,
                  int64_t least = 0);

} // namespace xetune
