#include "codegen/custom/inspect/ReferenceFunction.h"

#include "codegen/compiler/passes/FirstError.h"
#include "codegen/compiler/passes/Float8.h"
#include "codegen/custom/inspect/Inspection.h"
#include "space/Error.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Support/DebugStringHelper.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

#include <mutex>

using namespace mlir;

namespace xetune {

constexpr const char *kCaller = "xetune_caller";
constexpr const char *kToMemrefs =
    "symbol-privatize{exclude=xetune_caller},inline,symbol-dce,"
    "convert-elementwise-to-linalg,"
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map "
    "allow-return-allocs-from-loops},"
    "convert-bufferization-to-memref";
constexpr const char *kToLoops =
    "convert-linalg-to-loops,convert-vector-to-scf,lower-affine";
constexpr const char *kFreeBuffers =
    "buffer-deallocation-pipeline,convert-bufferization-to-memref";
/// The C library has no rsqrt, and LLVM's powi needs the compiler's runtime.
constexpr const char *kToPlainMath =
    "expand-strided-metadata,lower-affine,math-extend-to-supported-types,"
    "math-expand-ops{ops=rsqrt},convert-math-to-funcs,arith-expand";
constexpr const char *kToLlvm = "convert-scf-to-cf,convert-vector-to-llvm,"
                                "convert-to-llvm,reconcile-unrealized-casts";

constexpr StringRef kDialects[] = {
    "affine", "arith",  "bufferization", "cf",     "func", "index", "linalg",
    "math",   "memref", "scf",           "tensor", "ub",   "vector"};

static func::FuncOp findFunction(ModuleOp module, const std::string &file,
                                 const std::string &name) {
  Strings names;
  SmallVector<func::FuncOp> found;
  for (auto function : module.getOps<func::FuncOp>()) {
    names.push_back(function.getName().str());
    if (name.empty() ? function.isPublic() : function.getName() == name)
      found.push_back(function);
  }
  if (found.size() == 1)
    return found.front();
  if (name.empty() || names.empty())
    throw InputError(cat(file, " has ", found.size(),
                         " public func.func; the reference needs one, which "
                         "'function' can name"));
  throw InputError(cat(file, ": ", unknownName("function", name, names)));
}

static std::string typeOf(const char *kind, const Tensor &tensor) {
  return cat(kind, "<", join(tensor.shape, "x"), "x", toString(tensor.type),
             ">");
}

/// The declared type, if it only leaves open some of what `wanted` says.
static std::string openType(ArrayRef<Type> declared, size_t position,
                            const std::string &wanted) {
  if (position >= declared.size())
    return wanted;
  Type own = declared[position];
  Type known = parseType(wanted, own.getContext());
  return memref::CastOp::areCastCompatible(known, own) ||
                 tensor::CastOp::areCastCompatible(known, own)
             ? debugString(own)
             : wanted;
}

/// A function of the kernel's memrefs that calls the reference, and gives it
/// the scalars' values. One on tensors returns the outputs, and may also take
/// their values from before.
static std::string callerOf(func::FuncOp function, const std::string &file,
                            const Signature &signature) {
  const std::vector<Tensor> &tensors = signature.tensors;
  bool onTensors = function.getNumResults() > 0;
  bool takesOutputs =
      !onTensors || function.getNumArguments() >= signature.order.size();
  Strings parameters;
  Strings operands;
  Strings types;
  Strings results;
  Strings resultTypes;
  std::string before;
  std::string after;
  for (const auto &[i, name] : llvm::enumerate(signature.order)) {
    auto tensor = std::ranges::find(tensors, name, &Tensor::name);
    if (tensor == tensors.end()) {
      const Scalar &scalar = *signature.findScalar(name);
      before += cat("%s", i, " = arith.constant ", scalar.literal, " : ",
                    scalar.type, "\n");
      operands.push_back(cat("%s", i));
      types.push_back(scalar.type);
      continue;
    }
    std::string memref = typeOf("memref", *tensor);
    std::string type = onTensors ? typeOf("tensor", *tensor) : memref;
    parameters.push_back(cat("%m", i, ": ", memref));
    if (onTensors && tensor->isOutput()) {
      resultTypes.push_back(
          openType(function.getResultTypes(), results.size(), type));
      results.push_back(cat("%r", i));
      after += cat("%k", i, " = tensor.cast %r", i, " : ", resultTypes.back(),
                   " to ", type, "\n%b", i, " = bufferization.to_buffer %k", i,
                   " read_only : ", type, " to ", memref, "\nmemref.copy %b", i,
                   ", %m", i, " : ", memref, " to ", memref, "\n");
    }
    if (tensor->isOutput() && !takesOutputs)
      continue;
    std::string operand = cat(onTensors ? "%t" : "%m", i);
    if (onTensors)
      before += cat("%t", i, " = bufferization.to_tensor %m", i,
                    " restrict : ", memref, " to ", type, "\n");
    if (std::string open =
            openType(function.getArgumentTypes(), operands.size(), type);
        open != type) {
      before += cat("%c", i, " = ", onTensors ? "tensor" : "memref", ".cast ",
                    operand, " : ", type, " to ", open, "\n");
      operand = cat("%c", i);
      type = open;
    }
    operands.push_back(operand);
    types.push_back(type);
  }
  std::string wanted = cat(
      "(", join(types), ") -> ",
      results.size() == 1 ? resultTypes[0] : cat("(", join(resultTypes), ")"));
  if (debugString(function.getFunctionType()) != wanted)
    throw InputError(located(file, function.getLoc(),
                             cat("the reference must have the type ", wanted,
                                 ", as the kernel does")));
  return cat("func.func @", kCaller, "(", join(parameters), ") {\n", before,
             join(results), onTensors ? " = " : "", "func.call ",
             debugString(FlatSymbolRefAttr::get(function.getSymNameAttr())),
             "(", join(operands), ") : ", wanted, "\n", after, "return\n}");
}

/// linalg.softmax has no lowering to loops.
static void decomposeSoftmax(ModuleOp module) {
  module.walk([](linalg::SoftmaxOp op) {
    OpBuilder builder(op);
    if (!op.hasPureTensorSemantics())
      return;
    op->replaceAllUsesWith(*op.decomposeOperation(builder));
    op.erase();
  });
}

/// MLIR 22's own expansion has the two bounds the wrong way round.
static void expandClamp(math::ClampFOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  mlir::Value below = arith::MinimumFOp::create(b, op.getValue(), op.getMax());
  op->replaceAllUsesWith(arith::MaximumFOp::create(b, below, op.getMin()));
  op.erase();
}

/// MLIR 22 cannot widen these on 16-bit types, and lowers only some of them.
static void expandClassification(Operation *op) {
  if (!isa<math::IsFiniteOp, math::IsInfOp, math::IsNaNOp, math::IsNormalOp>(
          op))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  mlir::Value size = math::AbsFOp::create(b, op->getOperand(0));
  auto is = [&](arith::CmpFPredicate relation,
                const APFloat &bound) -> mlir::Value {
    return arith::CmpFOp::create(
        b, relation, size,
        createScalarOrSplatConstant(b, b.getLoc(), size.getType(), bound));
  };
  const llvm::fltSemantics &format =
      cast<FloatType>(getElementTypeOrSelf(size)).getFloatSemantics();
  using enum arith::CmpFPredicate;
  mlir::Value answer = is(isa<math::IsNaNOp>(op)   ? UNO
                          : isa<math::IsInfOp>(op) ? OEQ
                                                   : OLT,
                          APFloat::getInf(format));
  if (isa<math::IsNormalOp>(op))
    answer = arith::AndIOp::create(
        b, answer, is(OGE, APFloat::getSmallestNormalized(format)));
  op->replaceAllUsesWith(ValueRange{answer});
  op->erase();
}

/// A strided copy would otherwise call MLIR's runtime library.
static void spellOutCopies(ModuleOp module) {
  module.getContext()->loadDialect<linalg::LinalgDialect>();
  module.walk([](memref::CopyOp copy) {
    OpBuilder builder(copy);
    linalg::CopyOp::create(builder, copy.getLoc(), ValueRange{copy.getSource()},
                           ValueRange{copy.getTarget()});
    copy.erase();
  });
}

/// Moves the last parallel loop inside the reductions, where it vectorizes.
/// Each sum keeps its order.
static void makeRowsInnermost(linalg::GenericOp op) {
  SmallVector<unsigned> parallel;
  op.getParallelDims(parallel);
  if (parallel.empty() || op.hasIndexSemantics())
    return;
  auto order = llvm::to_vector(llvm::seq(op.getNumLoops()));
  std::rotate(order.begin() + parallel.back(),
              order.begin() + parallel.back() + 1, order.end());
  IRRewriter rewriter(op.getContext());
  std::ignore = linalg::interchangeGenericOp(rewriter, op, order);
}

/// Removes the reference's own deallocations, which may be wrong. Returns
/// whether it needs any: a buffer that is made once goes when its process ends.
static bool takeOverBuffers(ModuleOp module) {
  module.walk([](memref::DeallocOp op) { op.erase(); });
  bool repeats = false;
  module.walk([&](memref::AllocOp op) {
    // Aligning a buffer would pad it, and so hide an access past its end.
    op.removeAlignmentAttr();
    repeats |= op->getParentOp() != module.lookupSymbol(kCaller);
  });
  return repeats;
}

/// Checks each index against its own dimension, and keeps the line.
static void guard(Operation *access, mlir::Value buffer, ValueRange indices) {
  ImplicitLocOpBuilder b(access->getLoc(), access);
  auto at = access->getLoc()->findInstanceOf<FileLineColLoc>();
  for (auto [dim, index] : llvm::enumerate(indices)) {
    mlir::Value outside = arith::CmpIOp::create(
        b, arith::CmpIPredicate::uge, index,
        b.createOrFold<memref::DimOp>(buffer, int64_t(dim)));
    OpBuilder::InsertionGuard afterBranch(b);
    b.setInsertionPointToStart(
        scf::IfOp::create(b, outside, false).thenBlock());
    func::CallOp::create(
        b, kReferenceFault, TypeRange(),
        ValueRange{arith::ConstantIntOp::create(b, at ? at.getLine() : 0, 32)});
  }
}

/// MLIR passes a memref as two pointers, an offset, its sizes and its strides.
static void addEntry(llvm::Module &module, const std::vector<Tensor> &tensors) {
  llvm::IRBuilder<> b(module.getContext());
  auto *entry = cast<llvm::Function>(
      module.getOrInsertFunction(kReferenceEntry, b.getVoidTy(), b.getPtrTy())
          .getCallee());
  b.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", entry));
  SmallVector<llvm::Value *> arguments;
  for (const auto &[i, tensor] : llvm::enumerate(tensors)) {
    llvm::LoadInst *data = b.CreateLoad(
        b.getPtrTy(), b.CreateConstGEP1_64(b.getPtrTy(), entry->getArg(0), i));
    data->setMetadata(llvm::LLVMContext::MD_dereferenceable,
                      llvm::MDNode::get(module.getContext(),
                                        llvm::ConstantAsMetadata::get(
                                            b.getInt64(tensor.bytes()))));
    arguments.append({data, data, b.getInt64(0)});
    for (int64_t extent : tensor.shape)
      arguments.push_back(b.getInt64(extent));
    for (int64_t stride : computeStrides(tensor.shape))
      arguments.push_back(b.getInt64(stride));
  }
  b.CreateCall(module.getFunction(kCaller), arguments);
  b.CreateRetVoid();
}

LoweredReference lowerReference(const std::string &text,
                                const std::string &file,
                                const std::string &function,
                                const Signature &signature) {
  static std::once_flag registered;
  std::call_once(registered, registerAllPasses);
  DialectRegistry registry = kernelDialects();
  registerAllExtensions(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);

  OwningOpRef<ModuleOp> module = parseUserFile(context, text, file);
  Operation *named = module->lookupSymbol(function);
  Location place = named ? named->getLoc() : module->getLoc();
  eraseGpuCode(*module);
  if (named && !module->lookupSymbol(function))
    throw InputError(located(file, place,
                             "a reference can call only what its file defines, "
                             "and cannot use the GPU"));
  func::FuncOp entry = findFunction(*module, file, function);
  checkDialects(entry, file, kDialects);
  std::string caller = callerOf(entry, file, signature);

  FirstError error(context, file);
  auto check = [&](bool succeeded) {
    if (!succeeded)
      throw InputError("the reference cannot run on the CPU: " + error.message);
  };
  auto run = [&](const char *pipeline) {
    PassManager passes(&context);
    check(succeeded(parsePassPipeline(pipeline, passes)) &&
          succeeded(passes.run(*module)));
  };
  auto append = [&](const std::string &functions) {
    check(succeeded(parseSourceString(functions, module->getBody(),
                                      {&context, /*verifyAfterParse=*/false})));
  };
  append(caller);
  decomposeSoftmax(*module);
  run(kToMemrefs);
  checkDialects(*module, file, kDialects);
  spellOutCopies(*module);
  run("linalg-generalize-named-ops,lower-affine");
  LoweredReference lowered{
      .arithmetic = arithmeticOf(*module, narrowOutputsOf(signature))};
  module->walk(makeRowsInnermost);
  run(kToLoops);
  // The caller takes no scalars.
  Signature ofCaller{.tensors = signature.tensors};
  for (const Tensor &tensor : signature.tensors)
    ofCaller.order.push_back(tensor.name);
  lowered.indexExtents =
      indexTensors(module->lookupSymbol(kCaller), ofCaller, lowered.arithmetic);
  if (takeOverBuffers(*module))
    run(kFreeBuffers);
  append(cat("func.func private @", kReferenceFault, "(i32)"));
  context.loadDialect<scf::SCFDialect, vector::VectorDialect>();
  expandFloat8(*module);
  module->walk(expandClamp);
  module->walk(expandClassification);
  module->walk([](Operation *op) {
    if (auto load = dyn_cast<memref::LoadOp>(op))
      guard(op, load.getMemRef(), load.getIndices());
    else if (auto store = dyn_cast<memref::StoreOp>(op))
      guard(op, store.getMemRef(), store.getIndices());
  });
  run(kToPlainMath);
  // Upstream's pass for these patterns would refuse any op that the C library
  // lacks.
  RewritePatternSet libraryCalls(&context);
  populateMathToLibmConversionPatterns(libraryCalls);
  context.loadDialect<LLVM::LLVMDialect>();
  check(succeeded(applyPatternsGreedily(*module, std::move(libraryCalls))));
  run(kToLlvm);

  llvm::LLVMContext llvmContext;
  auto translated = translateModuleToLLVMIR(*module, llvmContext);
  check(translated != nullptr);
  addEntry(*translated, signature.tensors);
  llvm::raw_string_ostream stream(lowered.bitcode);
  llvm::WriteBitcodeToFile(*translated, stream);
  return lowered;
}

} // namespace xetune
