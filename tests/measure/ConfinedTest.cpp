// What code that was made from a user's text cannot do.
#include "measure/cpu/Confined.h"
#include "codegen/custom/inspect/ReferenceFunction.h"
#include "codegen/system/Files.h"
#include "measure/cpu/Jit.h"
#include "measure/reference/CustomFunction.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

#include <gmock/gmock.h>

#include <csignal>
#include <fcntl.h>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>

namespace xetune {
using namespace testing;

static std::string inChild(const std::function<std::string()> &work) try {
  Buffers none;
  return runConfined("it", none, 60, work);
} catch (const CandidateError &error) {
  return error.what();
}

TEST(Confined, ReachesNoFileSocketOrProcess) {
  TemporaryFolder folder;
  std::string own = folder / "own";
  writeFile(own, "kept");
  int opened = open(own.c_str(), O_RDWR);
  pid_t parent = getpid();
  std::map<std::string, std::function<long()>> calls = {
      {"open", [&] { return open(own.c_str(), O_RDONLY); }},
      {"creat", [&] { return creat((folder / "new").c_str(), 0600); }},
      {"unlink", [&] { return unlink(own.c_str()); }},
      {"write", [&] { return write(opened, "lost", 4); }},
      {"socket", [] { return socket(AF_INET, SOCK_STREAM, 0); }},
      {"fork", [] { return fork(); }},
      {"kill", [&] { return kill(parent, 0); }},
      {"tgkill", [&] { return tgkill(parent, parent, 0); }}};
  for (const auto &[name, call] : calls)
    EXPECT_EQ(inChild([&] { return cat(call()); }), "-1") << name;
  close(opened);
  EXPECT_EQ(readFile(own), "kept");
  EXPECT_FALSE(std::filesystem::exists(folder / "new"));
}

TEST(Confined, HasThreadsAndGivesItsBuffersBack) {
  Buffers buffers;
  buffers.emplace_back(Tensor{"X", ElementType::I8, {100'000}});
  buffers[0].poison();
  auto clear = [&] {
    std::ranges::fill(buffers[0].mutableBytes(), std::byte{1});
  };
  EXPECT_EQ(runConfined("it", buffers, 60,
                        [&] {
                          std::thread(clear).join();
                          return "done";
                        }),
            "done");
  EXPECT_EQ(std::ranges::count(buffers[0].bytes(), std::byte{1}), 100'000);
}

static std::string compiled(const std::string &assembly) try {
  llvm::LLVMContext context;
  llvm::SMDiagnostic error;
  auto module = llvm::parseAssemblyString(assembly, error, context);
  if (!module)
    return error.getMessage().str();
  std::string bitcode;
  llvm::raw_string_ostream stream(bitcode);
  llvm::WriteBitcodeToFile(*module, stream);
  return cat(int(Jit(bitcode, false).find<float(float)>("f")(9)));
} catch (const CandidateError &error) {
  return error.what();
}

static std::string doing(const std::string &line) {
  return cat("define float @f(float %x) {\n", line, "\nret float %x }\n");
}

TEST(Jit, LinksOnlyWhatIsListed) {
  EXPECT_EQ(compiled("declare float @cbrtf(float) define float @f(float %x) {"
                     "%y = fmul float %x, 3.0 %z = call float @cbrtf(float %y) "
                     "ret float %z }"),
            "3");
  std::string call = doing("call i32 @getpid()");
  for (const auto &[text, reason] : std::map<std::string, std::string>{
           {call + "declare i32 @getpid()", "uses getpid"},
           {call + "define available_externally i32 @getpid() { ret i32 0 }",
            "uses getpid"},
           {doing("load ptr, ptr @environ") + "@environ = external global ptr",
            "uses environ"},
           {doing("call void asm \"nop\", \"\"()"), "inline assembly"},
           {"module asm \"nop\"\n" + doing(""), "inline assembly"},
           {doing("call i64 @llvm.x86.rdtsc()"), "uses llvm.x86.rdtsc"},
           {doing("") + "@g = global i8 0, section \".text\"", "machine code"},
           {"define float @f(float %x) prologue i8 144 { ret float %x }",
            "machine code"},
           {doing("") + "@llvm.global_ctors = appending global [1 x {i32, ptr, "
                        "ptr}] [{i32, ptr, ptr} {i32 0, ptr @f, ptr null}]",
            "when it is loaded"}})
    EXPECT_THAT(compiled(text), HasSubstr(reason)) << text;
}

/// Together, the loop's buffers are larger than the address space.
TEST(ReferenceFunction, FreesItsTemporaryBuffers) {
  Tensor tensor{"X", ElementType::I32, {2}, Access::ReadWrite};
  LoweredReference lowered =
      lowerReference(R"(
    func.func @f(%X: memref<2xi32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %n = arith.constant 40000 : index
      scf.for %i = %c0 to %n step %c1 {
        %t = memref.alloc() : memref<1073741824xi32>
        %x = memref.load %X[%c0] : memref<2xi32>
        %at = arith.index_cast %x : i32 to index
        %y = memref.load %t[%at] : memref<1073741824xi32>
        memref.store %y, %X[%c1] : memref<2xi32>
      }
      return
    })",
                     "k.mlir", "f", {.tensors = {tensor}, .order = {"X"}});
  Buffers buffers;
  buffers.emplace_back(tensor).fillBetween(0, 9, 1);
  EXPECT_NO_THROW(runReferenceFunction(lowered.bitcode, "k.mlir", buffers, 60));
}

} // namespace xetune
