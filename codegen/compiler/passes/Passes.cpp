#include "codegen/compiler/passes/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace xetune {
namespace {

const std::map<PassFunction *, StringRef> kNames = {
    {avoidPartialTransforms, "xetune-avoid-partial-transforms"},
    {callDpasByName, "xetune-call-dpas-by-name"},
    {completeAllLayouts, "xetune-complete-layouts"},
    {declareSharedMemory, "xetune-declare-shared-memory"},
    {distributeTiles, "xetune-distribute-tiles"},
    {expandMath, "xetune-expand-math"},
    {expandReductions, "xetune-expand-reductions"},
    {gatherIllegalBlocks, "xetune-gather-illegal-blocks"},
    {pairPrefetches, "xetune-pair-prefetches"},
    {placeSharedMemory, "xetune-place-shared-memory"},
    {plainAccess, "xetune-plain-access"},
    {plainChunks, "xetune-plain-chunks"},
    {pointerArguments, "xetune-pointer-arguments"},
    {readHalvesInPlace, "xetune-read-halves-in-place"},
    {resolveViews, "xetune-resolve-views"},
    {splitBarriers, "xetune-split-barriers"},
    {splitMatrixAccess, "xetune-split-matrix-access"},
    {transposeLoads, "xetune-transpose-loads"},
    {widenBfloat, "xetune-widen-bfloat"}};

class OwnPass : public PassWrapper<OwnPass, OperationPass<gpu::GPUModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(OwnPass)

  explicit OwnPass(PassFunction *function) : function(function) {}

  StringRef getArgument() const override { return kNames.at(function); }
  StringRef getName() const override { return getArgument(); }

  void getDependentDialects(DialectRegistry &registry) const override {
    registry
        .insert<arith::ArithDialect, LLVM::LLVMDialect, memref::MemRefDialect,
                scf::SCFDialect, vector::VectorDialect>();
  }

  void runOnOperation() override {
    if (failed(function(getOperation())))
      signalPassFailure();
  }

private:
  PassFunction *function;
};

} // namespace

std::unique_ptr<Pass> createPass(PassFunction *function) {
  return std::make_unique<OwnPass>(function);
}

void registerOwnPasses() {
  for (PassFunction *function : llvm::make_first_range(kNames))
    registerPass([function] { return createPass(function); });
}

} // namespace xetune
