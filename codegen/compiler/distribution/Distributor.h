// Writes a kernel anew at lane level. An operation that has an effect asks for
// the elements that it needs, and a pure one is computed for those elements
// alone, when they are first needed. So an epilogue finishes one instruction's
// tile before it starts the next, and a view of a tile costs nothing.
#pragma once

#include "codegen/compiler/distribution/Share.h"
#include "codegen/compiler/passes/Descriptor.h"

#include "mlir/IR/IRMapping.h"

#include <map>

namespace xetune {

/// One element in the new kernel: a scalar, or else a place in a vector.
struct Element {
  Index scalar;
  mlir::Value vector;
  int64_t place = 0;
  bool operator==(const Element &) const = default;
};

using Elements = llvm::SmallVector<Element>;

class Distributor {
public:
  /// xetune's own kernels promise that no sum or product of i32 overflows.
  Distributor(mlir::gpu::GPUFuncOp kernel, bool isOurs);

  /// Fills the body of a copy of the kernel. Throws `Undistributable`.
  void write(mlir::gpu::GPUFuncOp copy);
  /// Of the operation that is being written.
  mlir::Location place() const { return b.getLoc(); }

private:
  // Blocks and control flow, in Distributor.cpp.
  void writeBlock(mlir::Block &from, mlir::Block &to);
  void visit(mlir::Operation *op);
  void visitScalar(mlir::Operation *op);
  void visitControlFlow(mlir::Operation *op);
  Descriptor matrixOf(mlir::Value descriptor);
  /// The parts in which a tile is passed to or from a region.
  std::vector<Selection> partsOf(mlir::Value value);
  void receive(mlir::ValueRange values, mlir::ValueRange parts);
  /// Goes to where the new kernel has got in the block that defines `value`.
  void moveToBlockOf(mlir::Value value);
  void loadPending(bool butLate = false);

  // Pure operations, in Elements.cpp.
  Elements elementsOf(mlir::Value value, const Selection &selection);
  /// A scalar for one element, unless `asVector`.
  mlir::Value assemble(llvm::ArrayRef<Element> elements, mlir::Type type,
                       bool asVector = false);
  mlir::Value valueOf(mlir::Value value, const Selection &selection,
                      bool asVector = false);
  Index asIndex(const Element &element, mlir::Type type);
  Element scalarOf(mlir::Value value);
  Element fromValue(mlir::Value scalar);
  void define(mlir::Value value, const Selection &selection, mlir::Value made);
  void define(mlir::Value value, const Selection &selection,
              llvm::ArrayRef<Element> made);
  void compute(mlir::Operation *op, const Selection &missing);
  void computeElementwise(mlir::Operation *op, const Selection &missing);
  void computeBitcast(mlir::vector::BitCastOp op, const Selection &missing);
  void computeInsertion(mlir::vector::InsertStridedSliceOp op,
                        const Selection &missing);
  Element applyToScalars(mlir::Operation *op, llvm::ArrayRef<Element> operands);
  std::optional<Element> foldIndices(mlir::Operation *op,
                                     llvm::ArrayRef<Element> operands);
  mlir::Value copyWith(mlir::Operation *op, mlir::ValueRange operands,
                       mlir::Type type);
  Index idOf(Digit::Id id);
  Index valueOf(const Digit &digit);

  // Loads, stores and dpas, in Instructions.cpp.
  struct Message;
  Position originOf(llvm::ArrayRef<mlir::OpFoldResult> start,
                    const Shape &shape, const Digits &digits, int64_t position);
  Message blockMessage(auto access, int64_t position);
  void writeMessage(mlir::xegpu::LoadNdOp load, int64_t position);
  void storeBlocks(mlir::xegpu::StoreNdOp store);
  void prefetchBlocks(mlir::xegpu::PrefetchNdOp prefetch);
  Message matrixMessage(auto access, mlir::Value tile, int64_t position);
  void writeMessage(mlir::xegpu::LoadMatrixOp load, int64_t position);
  void storeMatrix(mlir::xegpu::StoreMatrixOp store);
  struct Chunk;
  Chunk chunkOf(auto access, mlir::Value base, const Digits &digits,
                int64_t position);
  void writeMessage(mlir::xegpu::LoadGatherOp load, int64_t position);
  void scatter(mlir::xegpu::StoreScatterOp store);
  Condition isFirstCopy(const Share &share);
  /// Whether each tile of a dpas waits until it is needed.
  bool isLazy(mlir::Operation *op) const;
  /// Computes the tiles that start at `starts`, or else all.
  void multiply(mlir::xegpu::DpasOp dpas, Shape starts = {});

  // Reductions, in Reductions.cpp.
  void visitReduction(mlir::vector::MultiDimReductionOp op);
  void visitReduction(mlir::vector::ReductionOp op);
  /// The digits along which the reduction combines.
  Digits reducedDigits(mlir::vector::MultiDimReductionOp op);
  mlir::Value reduceInSubgroup(mlir::vector::MultiDimReductionOp op,
                               int64_t position);
  mlir::Value fetchTotal(mlir::vector::MultiDimReductionOp op,
                         int64_t position);
  Element totalOf(mlir::vector::MultiDimReductionOp op, int64_t position);
  void barrier();

  mlir::gpu::GPUFuncOp kernel;
  bool isOurs;
  llvm::DenseMap<mlir::Value, Share> shares;
  IrBuilder b;
  /// The new values of all but tiles.
  mlir::IRMapping mapping;
  llvm::DenseMap<mlir::Value, Index> scalars;
  /// The elements of each tile that are computed so far, by position.
  std::map<std::pair<void *, Digits>, llvm::DenseMap<int64_t, Element>> known;
  /// The old blocks that are being written, from the outside in, with their new
  /// ones.
  llvm::SmallVector<std::pair<mlir::Block *, mlir::Block *>> open;
  /// The loads of the current block that may have messages left to write.
  llvm::SmallVector<mlir::Operation *> pending;
  /// For each reduction across subgroups, where they leave their parts.
  llvm::DenseMap<mlir::Operation *, mlir::Value> buffers;
  std::array<Index, 2> ids;
};

} // namespace xetune
