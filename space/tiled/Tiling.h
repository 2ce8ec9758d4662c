// The knobs of a tiled operation, and the tiles and grid that a config gives.
#pragma once

#include "space/tiled/Messages.h"

namespace xetune {

/// The value of `chunk` that asks for block messages.
constexpr int32_t kBlockChunk = 0;

/// Where each knob lies in a `Point`.
struct TiledKnobs {
  explicit TiledKnobs(const TiledOp &op)
      : rank(int(op.rank())), perInput(op.axis ? rank : -1),
        firstSg(rank + int(op.axis.has_value())), chunk(firstSg + rank),
        grf(chunk + rank + 1) {}

  static int wg(int dim) { return dim; }
  int sg(int dim) const { return firstSg + dim; }
  int inst(int dim) const { return chunk + 1 + dim; }
  /// The `rank` knobs from `first` on.
  KnobSet all(int first) const { return ((1U << rank) - 1) << first; }
  Shape read(const Point &p, int first) const {
    return {p.begin() + first, p.begin() + first + rank};
  }

  int rank, perInput, firstSg, chunk, grf;
};

/// The workgroup tiles of one part, numbered in row-major order.
struct PartGrid {
  int64_t firstWorkgroup;
  Shape origin, counts;
};

struct Tiling {
  Tiling(const TiledOp &op, const Point &point);

  Shape wg;
  /// Of every tile that is loaded or stored, which has the shape `wg`.
  Layout layout;
  int64_t chunk, grf;
  std::vector<PartGrid> grids;
  int64_t workgroups = 0;

  int64_t subgroups() const { return product(layout.sgLayout); }
};

/// How many elements of a row a block message gives each lane.
constexpr int64_t blockLaneWidth(ElementType type) {
  return byteSize(type) == 1 ? 2 : 1;
}

/// Visits the first position of each `step` tile in a box of `extent`.
void forEachTile(const Shape &extent, const Shape &step,
                 const std::function<void(const Shape &)> &visit);

/// A kernel of one of the tiled families.
class TiledKernel : public Kernel {
public:
  TiledKernel(TiledOp (*describe)(const Problem &), const Problem &problem,
              const Target &target);

  const TiledOp op;
  const Messages messages;

  std::vector<Tensor> tensors() const override { return op.tensors(); }
  double operations() const override;
  double bytesRead() const override { return leastRead; }
  std::map<std::string, Layout> layouts(const Point &p) const override;
  std::string summary(const Point &p) const override;
  Estimate estimate(const Point &p, const BinaryInfo *binary) const override;
  std::vector<OutputPiece> samplePieces(const Point &p) const override;

private:
  double leastRead;
};

/// The knobs and the rules keep references to both arguments.
std::vector<Knob> tiledKnobs(const TiledOp &op, const Messages &messages);
std::vector<Rule> tiledRules(const TiledOp &op, const Messages &messages);

} // namespace xetune
