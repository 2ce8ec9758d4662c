// xetune's MLIR passes and their options. docs/compile-time.md describes them.
include "mlir/Pass/PassBase.td"

def ApplyPass : Pass<"xetune-apply", "::mlir::ModuleOp"> {
  let summary = "Attach the best known XeGPU config to each op that has a kernel";
  let options = [
    ListOption<"databases", "db", "std::string",
               "Databases, the preferred one first; by default, xetune.db">,
    Option<"target", "target", "std::string", "\"b580\"",
           "The GPU to compile for, or a target file">,
    Option<"device", "device", "std::string", "\"gpu\"",
           "Whose times count: gpu or cpu">,
    Option<"cache", "cache", "std::string", "\"cold\"",
           "Which times to prefer: cold or warm">,
    Option<"strict", "strict", "bool", "false",
           "Fail on a problem that was not tuned">,
    Option<"compiler", "compiler", "std::string", "\"builtin\"",
           "The name of the compiler whose results count">,
    Option<"dynamic", "dynamic", "std::string", "\"\"",
           "The range of each ?; by default, the one that was tuned">
  ];
}

def LowerPass : Pass<"xetune-lower", "::mlir::ModuleOp"> {
  let summary = "Turn the ops that have a xetune.config into GPU launches";
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::func::FuncDialect",
    "::mlir::gpu::GPUDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::memref::MemRefDialect",
    "::mlir::tensor::TensorDialect", "::mlir::xevm::XeVMDialect"
  ];
  let options = [
    Option<"target", "target", "std::string", "\"b580\"",
           "The GPU, for ops that name none">,
    Option<"copy", "copy", "bool", "true",
           "Copy operands to memory that the GPU can reach, and back">,
    Option<"compiler", "compiler", "std::string", "\"builtin\"",
           "builtin, the path of an mlir-opt, or inline YAML">,
    Option<"strict", "strict", "bool", "false",
           "Fail on an op that is left on the host">,
    Option<"jit", "jit", "bool", "false",
           "Mark the SPIR-V as assembly, for runtimes after MLIR 22">,
    Option<"timeout", "timeout", "double", "60",
           "Seconds to wait for each kernel's SPIR-V">
  ];
}
