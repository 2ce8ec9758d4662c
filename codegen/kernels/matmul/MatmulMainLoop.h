// A workgroup's tile of C and its loop over K, with the prefetches, whatever it
// multiplies in that loop.
#pragma once

#include "codegen/kernels/Blocks.h"
#include "space/matmul/Matmul.h"

namespace xetune {

class MatmulMainLoop {
protected:
  MatmulMainLoop(KernelWriter &w, const Matmul &mm, const Point &p);

  /// Prefetches for the first steps.
  void prefetchPrologue();
  /// The loop over this workgroup's part of K.
  std::vector<Tile> loopOverK(const std::vector<Tile> &sums,
                              const KernelWriter::LoopBody &step);
  void prefetchAhead(const Index &k);
  /// Where this workgroup's sums go when K is split.
  Matrix partials();

  Index rowOf(int64_t i) const { return origin.row + i * round[0]; }
  Index columnOf(int64_t j) const { return origin.column + j * round[1]; }

  KernelWriter &w;
  const Matmul &mm;
  const Point &p;
  MatmulTiling tiling;
  MatmulLayouts layouts;
  /// The part of the workgroup tile that one round covers.
  Shape round;
  Index batch;
  Place origin;
  /// As they lie in memory.
  Matrix a, b;

private:
  void prefetch(const MatmulOperand &operand, const Index &k, int64_t ahead);

  /// Which part of K this is, and where it starts.
  Index split, first;
};

} // namespace xetune
