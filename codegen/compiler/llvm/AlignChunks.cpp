// Upstream gives a lane's chunk no alignment, which LLVM takes to mean that of
// the whole vector, and Intel's compilers rely on it. The hardware asks for
// 32-bit words at most, and XeGPU promises no more.
//
// Upstream: `LoadStoreToXeVMPattern` in XeGPUToXeVM.cpp.
#include "codegen/compiler/llvm/Fixups.h"

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

#include <numeric>

using namespace llvm;

namespace xetune {

void alignChunks(Function &function) {
  for (Instruction &inst : instructions(function)) {
    if (!isa<LoadInst, StoreInst>(inst) || getLoadStoreAddressSpace(&inst) == 0)
      continue;
    Type *type = getLoadStoreType(&inst);
    uint64_t bytes = function.getDataLayout().getTypeStoreSize(type);
    Align promised(std::max<uint64_t>(type->getScalarSizeInBits() / 8,
                                      std::gcd(bytes, 4)));
    setLoadStoreAlignment(&inst,
                          std::min(promised, getLoadStoreAlignment(&inst)));
  }
}

} // namespace xetune
