# The headers that each target precompiles. Parsing ours, and instantiating the
# templates that they use, is otherwise half of the time that a file takes.
# Every file of the target sees them, and is compiled again when one changes.

# A header in angle brackets is another project's, and any other is ours.
function(xetune_precompile target)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ REGEX "^[^<]")
  target_precompile_headers(${target} PRIVATE ${ARGN})
  # Without its inputs' times, ccache can reuse it.
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()

set(space <cmath> <random> <set> <unordered_map> space/Error.h space/Family.h space/Text.h)
set(llvm <llvm/ADT/StringExtras.h> <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h>
  <llvm/IR/Module.h> <llvm/Support/FileSystem.h>)
set(json ${space} <filesystem> db/encoding/Json.h)
set(mlir <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/SCF/IR/SCF.h>)

xetune_precompile(xetune-space ${space})
xetune_precompile(xetune-codegen ${space} ${llvm} <filesystem> codegen/Candidate.h)
xetune_precompile(xetune-lowering codegen/compiler/passes/Dialects.h ${mlir})
xetune_precompile(xetune-sim measure/sim/Thread.h)
xetune_precompile(xetune-measure ${space} ${llvm} codegen/Candidate.h measure/Buffer.h)
xetune_precompile(xetune-db ${json} db/storage/Database.h)
xetune_precompile(xetune-db-history ${space} db/history/Tracks.h)
xetune_precompile(xetune-search <Eigen/Core> <random> space/Ranking.h space/Space.h)
xetune_precompile(xetune-linalg tuner/linalg/Dialects.h ${space})
xetune_precompile(xetune-models ${json} <llvm/ADT/StringExtras.h>)
foreach(target formats history input reports worker)
  xetune_precompile(xetune-${target} ${json})
endforeach()
xetune_precompile(xetune-loop ${json} tuner/loop/Context.h)
xetune_precompile(xetune ${json} db/storage/Database.h tuner/commands/Command.h)

# A precompiled header serves only files that have the same definitions.
set_target_properties(XetunePlugin PROPERTIES DEFINE_SYMBOL "")
target_precompile_headers(XetunePlugin REUSE_FROM xetune-linalg)
