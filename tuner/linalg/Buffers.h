// What can be known about a memref from the ops that made it.
#pragma once

#include "tuner/linalg/Dialects.h"

namespace xetune {

/// Why a kernel cannot take the memref, or null. An argument of a function, or
/// anything else of unknown origin, is taken to be aligned.
const char *whyUnusable(mlir::Value buffer);

/// Different arguments of a function are taken not to overlap, as they are in
/// upstream's bufferization.
bool mayOverlap(mlir::Value a, mlir::Value b);

/// Whether the op may read, write or free some of the buffer.
bool mayTouch(mlir::Operation *op, mlir::Value buffer);

} // namespace xetune
