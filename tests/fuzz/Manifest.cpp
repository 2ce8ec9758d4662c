#include "runtime/bundle/Manifest.h"
#include "tests/fuzz/Fuzz.h"

#include <nlohmann/json.hpp>

using namespace xetune;
using runtime::Manifest;

/// Evaluates and indexes all that a launch does.
static void launchAt(const Manifest::Entry &entry, const GivenSizes &sizes) {
  for (const Manifest::Table &table : entry.tables) {
    Executable whole = table.binaries.at(table.choose(sizes.values)).executable;
    whole.signature.tensors = entry.tensors;
    for (const Tensor &tensor : whole.signature.buffers())
      if (tensor.byteCount().at(sizes) < 1)
        std::abort();
    for (const Launch &launch : whole.signature.launches)
      for (const Extent &count : launch.grid)
        if (count.at(sizes) < 1)
          std::abort();
    for (const Scalar &scalar : whole.signature.scalars)
      scalar.value.at(sizes);
    runtime::launchesToManifest(whole, true); // It looks each argument up.
  }
}

/// What is accepted finds its own problems, and can be launched at both ends.
static void parse(const std::string &input) {
  Manifest manifest;
  try {
    manifest = Manifest(input);
  } catch (const std::invalid_argument &) {
    return;
  }
  try {
    for (const Manifest::Entry &entry : manifest.entries) {
      if (!manifest.find(entry.problem))
        std::abort();
      for (auto end : {&Manifest::Range::low, &Manifest::Range::high}) {
        std::vector<int64_t> sizes;
        for (const Manifest::Range &range : entry.ranges)
          sizes.push_back(range.*end);
        launchAt(entry, {.names = entry.sizes, .values = sizes.data()});
      }
    }
  } catch (const InputError &) {
    std::abort();
  }
}
