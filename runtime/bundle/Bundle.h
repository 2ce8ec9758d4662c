// A bundle's file.
#pragma once

#include "runtime/bundle/Archive.h"
#include "runtime/bundle/Manifest.h"

namespace xetune::runtime {

constexpr const char *kManifest = "manifest.json", *kOrigins = "origins.json";

class Bundle : public Manifest {
public:
  /// Reads the manifest alone. Throws `InputError`, as do the other functions.
  explicit Bundle(const std::string &path);

  const Archive archive;

  /// Returns the binary's executable, with its code and its tensors.
  Executable executable(const Entry &entry, const Binary &binary) const;

  /// Reads every member, and so finds any damage.
  void check() const;
};

} // namespace xetune::runtime
