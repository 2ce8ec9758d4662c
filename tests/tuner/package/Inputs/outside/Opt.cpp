// A compiler that links the passes.
#include <xetune/Passes.h>

#include <mlir/IR/BuiltinOps.h>
#include <mlir/InitAllDialects.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>

int main(int, char **argv) {
  mlir::MLIRContext context;
  mlir::registerAllDialects(context);
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(argv[1], &context);
  mlir::PassManager passes(&context);
  passes.addPass(xetune::createApplyPass());
  passes.addPass(xetune::createLowerPass({.jit = true}));
  if (!module || failed(passes.run(*module)))
    return 1;
  module->print(llvm::outs());
}
