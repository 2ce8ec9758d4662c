// xetune's MLIR passes, for a compiler that links them instead of loading the
// plugin: `createApplyPass` and `createLowerPass`, which run on a
// builtin.module and take the options of the textual passes, and
// `registerPasses`.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace xetune {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "xetune/Passes.h.inc"

using ApplyOptions = ApplyPassOptions;
using LowerOptions = LowerPassOptions;

} // namespace xetune
