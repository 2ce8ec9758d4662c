// Compiled results on disk, keyed by everything that went into them.
#pragma once

#include "space/Problem.h"

#include <functional>

namespace xetune {

/// The SHA-256 of a list of strings, in hexadecimal.
std::string hashOf(const Strings &parts);

/// Any number of processes may share one folder. The cache is only a help: an
/// entry that is damaged or cannot be written is made again.
class Cache {
public:
  Cache(std::string folder, uint64_t maxBytes);

  /// `XETUNE_CACHE_DIR`, else the user's cache folder, with room for
  /// `XETUNE_CACHE_MB` megabytes. A size of 0 turns the cache off.
  static Cache fromEnvironment();

  Strings getOrMake(const Strings &key, const std::function<Strings()> &make);

private:
  void prune();

  std::string folder;
  uint64_t maxBytes;
  /// Starts high, so that a process's first write prunes.
  uint64_t writtenSincePruning = UINT64_MAX / 2;
};

} // namespace xetune
