// A workgroup's tile of C and its loop over K, with the prefetches, whatever it
// multiplies in that loop.
#pragma once

#include "codegen/kernels/matmul/MatmulOutput.h"

namespace xetune {

class MatmulMainLoop {
protected:
  MatmulMainLoop(KernelWriter &w, const Matmul &mm, const Point &p);

  /// Where `k` lies among an operand's elements in memory.
  static Index storedDepth(const MatmulOperand &operand, const Index &k);
  /// Prefetches for the first steps.
  void prefetchPrologue();
  /// The loop over this workgroup's part of K.
  Tiles loopOverK(const Tiles &sums, const KernelWriter::LoopBody &step);
  void prefetchAhead(const Index &k);
  /// Writes the output, or the partial sums if K is split.
  void store(const Tile &sums, const NamedLayout &layout, const Place &at);

  KernelWriter &w;
  const Matmul &mm;
  const Point &p;
  MatmulTiling tiling;
  MatmulLayouts layouts;
  /// The part of the workgroup tile that one round covers.
  Shape round;
  Product product;
  Place origin;
  /// The operands as they lie in memory, transposed or not.
  Matrix a, b;
  /// The subgroup's slice of its workgroup's K, and where that starts.
  Index slice, first;

private:
  void findGroup();
  void prefetch(const MatmulOperand &operand, const Index &k, int64_t ahead);
};

} // namespace xetune
