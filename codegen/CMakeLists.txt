# The files that include MLIR, which share one precompiled header.
add_library(xetune-lowering OBJECT
  Lowering.cpp
  passes/CheckDistributed.cpp
  passes/Descriptor.cpp
  passes/ExpandMath.cpp
  passes/ForwardSlices.cpp
  passes/GatherIllegalBlocks.cpp
  passes/MergeBlockLoads.cpp
  passes/PairPrefetches.cpp
  passes/PointerArguments.cpp
  passes/SinkElementwise.cpp
  passes/SplitBlockLoads.cpp)
xetune_configure(xetune-lowering)
target_link_libraries(xetune-lowering PRIVATE xetune-mlir)
xetune_precompile(xetune-lowering passes/Dialects.h)

xetune_library(xetune-codegen
  $<TARGET_OBJECTS:xetune-lowering>
  Builtins.cpp
  Cache.cpp
  Compiler.cpp
  Files.cpp
  Generate.cpp
  KernelWriter.cpp
  intel/Assembly.cpp
  intel/Ocloc.cpp
  llvm/NarrowVectors.cpp
  llvm/RenameBuiltins.cpp
  llvm/Spirv.cpp
  matmul/MatmulSource.cpp)
target_link_libraries(xetune-codegen
  PUBLIC xetune-space xetune-llvm
  PRIVATE xetune-mlir SPIRV-Tools-static)
