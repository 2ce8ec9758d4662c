// Compiles LLVM bitcode for this CPU.
#pragma once

#include <functional>
#include <memory>
#include <string>

namespace llvm {
class Module;
class TargetMachine;
namespace orc {
class LLJIT;
} // namespace orc
} // namespace llvm

namespace xetune {

/// Takes a pipeline as `opt` does.
void runPasses(llvm::Module &module, const char *pipeline,
               llvm::TargetMachine *machine = nullptr);

/// The code can link to nothing of the host's but arithmetic and copying, and
/// can hold no machine code of its own. Failures are `CandidateError`s.
class Jit {
public:
  /// `edit`, if given, sees the module before it is compiled.
  Jit(const std::string &bitcode, bool optimize,
      const std::function<void(llvm::Module &)> &edit = nullptr);
  ~Jit();

  template <typename T>
  T *find(const std::string &symbol) {
    return reinterpret_cast<T *>(addressOf(symbol));
  }

private:
  void *addressOf(const std::string &symbol);

  std::unique_ptr<llvm::orc::LLJIT> jit;
};

} // namespace xetune
