// Upstream hands a 64-byte-wide prefetch to XeVM as one block, which XeVM
// refuses, since there is no such built-in. This pass makes it two blocks in
// one message.
//
// Upstream: mended by https://github.com/llvm/llvm-project/pull/194062
#include "codegen/compiler/passes/Descriptor.h"
#include "codegen/compiler/passes/Passes.h"
#include "space/BlockIo.h"

using namespace mlir;

namespace xetune {

LogicalResult pairPrefetches(gpu::GPUModuleOp module) {
  module.walk([](xegpu::PrefetchNdOp prefetch) {
    std::optional<Descriptor> matrix = Descriptor::of(prefetch.getTensorDesc());
    if (!matrix)
      return;
    ArrayRef<int64_t> tile = prefetch.getTensorDescType().getShape();
    std::optional<BlockMessage> message =
        messageFor(BlockOp::Prefetch, matrix->bits(), tile[0], tile[1]);
    if (!message || message->count == 1)
      return;
    IrBuilder b(prefetch.getLoc(), prefetch);
    prefetch.getTensorDescMutable().assign(
        matrix->create(b, message->height, message->width, message->count));
  });
  return success();
}

} // namespace xetune
