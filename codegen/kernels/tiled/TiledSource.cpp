// The tiled families as XeGPU. Their kernels describe all that differs.
#include "codegen/kernels/tiled/TileWriter.h"
#include "space/Error.h"

namespace xetune {

KernelSource tiledSource(const Kernel &bound, const Point &point) {
  const auto &kernel = dynamic_cast<const TiledKernel &>(bound);
  Tiling tiling(kernel.op, point);
  // MLIR sees at most two dimensions, and so cannot check the whole tile.
  if (auto reason = whyNotDistributable(tiling.wg, tiling.layout))
    throw CandidateError(Status::CompileError, *reason);
  bool blocks = tiling.chunk == kBlockChunk;
  if (blocks && !kernel.messages.blocks())
    throw CandidateError(Status::CompileError, kernel.messages.whyNoBlocks);

  using enum KernelWriter::Level;
  KernelWriter::Level level = Lane;
  if (blocks)
    level = blocksSuitWorkgroup(kernel, tiling) ? Workgroup : Subgroup;
  Extent workgroups = kernel.op.output.tensor.extents.empty()
                          ? Extent(tiling.workgroups)
                          : productOf(tileCounts(kernel.op, tiling));
  KernelWriter w(kernel.problem.kernel, kernel.tensors(), {workgroups, 1, 1},
                 tiling.subgroups(), level);
  TileWriter t(w, kernel, tiling);
  t.forOwnTile([&](const TilePlace &place) {
    (blocks ? writeBlocks : writeScattered)(t, place);
  });
  return KernelWriter::finish({&w}, kernel.target, tiling.grf);
}

} // namespace xetune
