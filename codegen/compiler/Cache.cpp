#include "codegen/compiler/Cache.h"

#include "codegen/system/Files.h"
#include "space/Error.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SHA256.h"

using namespace llvm;

namespace xetune {

/// Each part as its length, a colon and its bytes.
static std::string pack(const Strings &parts) {
  std::string packed;
  for (const std::string &part : parts)
    packed.append(utostr(part.size())).append(":").append(part);
  return packed;
}

static Strings unpack(StringRef packed) {
  Strings parts;
  size_t size = 0;
  while (!packed.consumeInteger(10, size) && packed.consume_front(":")) {
    parts.push_back(packed.take_front(size).str());
    packed = packed.substr(size);
  }
  return parts;
}

std::string hashOf(const Strings &parts) {
  return toHex(SHA256::hash(arrayRefFromStringRef(pack(parts))), true);
}

/// Faster than `hashOf`, whose values are stored and so cannot change.
static std::string digestOf(const Strings &parts) {
  return toHex(BLAKE3::hash(arrayRefFromStringRef(pack(parts))), true);
}

Cache::Cache(std::string folder, uint64_t maxBytes)
    : folder(std::move(folder)), maxBytes(maxBytes) {}

Cache Cache::fromEnvironment() {
  std::string size = sys::Process::GetEnv("XETUNE_CACHE_MB").value_or("2048");
  uint32_t megabytes = 0;
  if (!to_integer(size, megabytes, 10))
    throw InputError("XETUNE_CACHE_MB must be a whole number, not '" + size +
                     "'");
  return {sys::Process::GetEnv("XETUNE_CACHE_DIR")
              .value_or(userFolder("XDG_CACHE_HOME", ".cache")),
          uint64_t{megabytes} << 20};
}

void Cache::prune() {
  CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(0);
  policy.Expiration = std::chrono::seconds(0);
  policy.MaxSizePercentageOfAvailableSpace = 0;
  policy.MaxSizeBytes = maxBytes;
  pruneCache(folder, policy);
  writtenSincePruning = 0;
}

Strings Cache::getOrMake(const Strings &key,
                         const std::function<Strings()> &make) {
  if (maxBytes == 0)
    return make();
  // LLVM prunes only the files that have this prefix.
  std::string path = folder + "/llvmcache-" + digestOf(key);
  if (auto file = MemoryBuffer::getFileAsStream(path)) {
    Strings parts = unpack((*file)->getBuffer());
    if (!parts.empty()) {
      std::string checksum = std::move(parts.back());
      parts.pop_back();
      if (checksum == digestOf(parts))
        return parts;
    }
  }

  Strings parts = make();
  std::string entry = pack(parts) + pack({digestOf(parts)});
  try {
    // A reader that meets half an entry finds its checksum wrong.
    std::ignore = sys::fs::create_directories(folder);
    writeFile(path, entry);
  } catch (const MachineError &) {
    return parts;
  }
  writtenSincePruning += entry.size();
  if (writtenSincePruning > maxBytes / 16)
    prune();
  return parts;
}

} // namespace xetune
