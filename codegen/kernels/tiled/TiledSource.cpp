// The tiled families as XeGPU. Their kernels describe all that differs.
#include "codegen/kernels/tiled/TileWriter.h"
#include "space/Error.h"

namespace xetune {

KernelSource tiledSource(const Kernel &bound, const Point &point) {
  const auto &kernel = dynamic_cast<const TiledKernel &>(bound);
  Tiling tiling(kernel.op, point);
  // A block has two dimensions, and so does not show the whole tile's faults.
  if (auto reason = whyNotDistributable(tiling.wg, tiling.layout))
    throw CandidateError(Status::CompileError, *reason);
  bool blocks = tiling.chunk == kBlockChunk;
  if (blocks && !kernel.messages.blocks())
    throw CandidateError(Status::CompileError, kernel.messages.whyNoBlocks);

  KernelWriter w(kernel.target, tiling.grf);
  w.begin(kernel.problem.kernel, kernel.tensors(),
          launchGrid(kernel.op, tiling), tiling.subgroups());
  TileWriter t(w, kernel, tiling);
  t.forOwnTile([&](const TilePlace &place) {
    (blocks ? writeBlocks : writeScattered)(t, place);
  });
  return w.finish();
}

} // namespace xetune
