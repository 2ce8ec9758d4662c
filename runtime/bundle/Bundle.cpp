#include "runtime/bundle/Bundle.h"

#include <set>

namespace xetune::runtime {

Bundle::Bundle(const std::string &path) : archive(path) {
  constexpr uint64_t kLargest = 16 << 20;
  try {
    Manifest::operator=(Manifest(archive.read(kManifest, kLargest)));
  } catch (const std::invalid_argument &error) {
    throw InputError(path + " " + error.what());
  }
}

Executable Bundle::executable(const Entry &entry, const Binary &binary) const {
  Executable whole = binary.executable;
  whole.signature.tensors = entry.tensors;
  whole.spirv = archive.read(binary.spirv);
  if (!binary.native.empty())
    whole.native = archive.read(binary.native);
  return whole;
}

void Bundle::check() const {
  std::set<std::string> members = {kOrigins};
  for (const Entry &entry : entries)
    for (const Table &table : entry.tables)
      for (const Binary &binary : table.binaries) {
        members.insert(binary.spirv);
        if (!binary.native.empty())
          members.insert(binary.native);
      }
  for (const std::string &name : members)
    archive.read(name);
  archive.checkDirectory();
}

} // namespace xetune::runtime
