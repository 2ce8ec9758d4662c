#include "runtime/bundle/Manifest.h"
#include "tests/fuzz/Fuzz.h"

using namespace xetune::runtime;

/// Evaluates and indexes all that a launch does.
static void launchAt(const Manifest::Entry &entry, const int64_t *sizes) {
  for (const Manifest::Tensor &tensor : entry.tensors)
    bytesAt(tensor.bytes, sizes);
  for (const Manifest::Table &table : entry.tables) {
    const Manifest::Binary &binary = table.binaries.at(table.choose(sizes));
    for (const Manifest::Launch &launch : binary.launches) {
      for (const Formula &count : launch.grid)
        workgroupsAt(count, sizes);
      for (const auto &[kind, number, value] : launch.arguments)
        if (kind == Manifest::Argument::Scalar)
          value(sizes);
        else
          bytesAt(kind == Manifest::Argument::Tensor
                      ? entry.tensors.at(number).bytes
                      : binary.scratch.at(number),
                  sizes);
    }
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
  for (const Manifest::Entry &entry : manifest.entries) {
    manifest.find(entry.problem).value();
    for (auto end : {&Manifest::Size::low, &Manifest::Size::high}) {
      std::vector<int64_t> sizes;
      for (const Manifest::Size &size : entry.sizes)
        sizes.push_back(size.*end);
      launchAt(entry, sizes.data());
    }
  }
}
