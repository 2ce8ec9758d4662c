// The ZIP file around a bundle.
#pragma once

#include "space/Error.h"

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace xetune::runtime {

/// Any number of threads may share one. A file that is unreadable or damaged
/// throws `InputError`.
class Archive {
public:
  explicit Archive(std::string path);

  /// Checks the member against its CRC. One of more than `mostBytes` is refused
  /// before it is read.
  std::string read(const std::string &name, uint64_t mostBytes = 1 << 28) const;
  /// Refuses a second member of one name, which other readers would prefer.
  void checkDirectory() const;

  const std::string path;

private:
  bool goTo(const std::string &name) const;

  std::unique_ptr<void, int (*)(void *)> file;
  mutable std::mutex mutex;
  /// The directory is read only as far as it is needed, since opening a bundle
  /// needs just its first member. This has the offset and the number of each
  /// entry so far.
  mutable std::map<std::string, std::pair<uint64_t, uint64_t>> places;
  mutable std::string last;
  /// How many more bytes the remaining members may unpack to.
  mutable uint64_t allowance = 0;
};

/// The name and the contents of each member.
using Members = std::vector<std::pair<std::string, std::string>>;

/// Writes no dates and does not compress, so equal members give equal bytes.
/// Throws `std::system_error`.
void writeArchive(const std::string &path, const Members &members);

} // namespace xetune::runtime
