#include "codegen/compiler/SpirvModule.h"
#include "tests/fuzz/Fuzz.h"

/// A module that can be read can be marked, and read again.
static void parse(const std::string &input) {
  using namespace xetune;
  std::string marked;
  try {
    marked = withSubgroupSize(withThreadsPerEngine(input, 4), 16);
  } catch (const CandidateError &) {
    return;
  }
  if (SpirvModule(marked).kernels.size() != SpirvModule(input).kernels.size())
    std::abort();
}
