// The JSON files in a model's folder, and typed access to their keys. All of it
// throws `InputError`.
#pragma once

#include "db/encoding/Json.h"

namespace llvm::vfs {
class FileSystem;
} // namespace llvm::vfs

namespace xetune {

struct JsonLimits {
  size_t bytes, values;
};
/// A config may name each of some 100,000 linear layers.
constexpr JsonLimits kConfigLimits = {size_t{16} << 20, 1'000'000};

/// Refuses a text past the limits before it builds anything.
Json parseObject(std::string_view text, JsonLimits limits);
/// The keys of the objects that are named `object`, as the text orders them.
Strings keysInOrder(std::string_view text, const std::string &object);

class ModelFolder {
public:
  /// A folder without files.
  ModelFolder() = default;
  ModelFolder(llvm::vfs::FileSystem &files, std::string path);

  /// In the order of their names.
  const Strings &names() const { return all; }
  bool has(const std::string &name) const;
  /// A large file is mapped, so only what `use` looks at is read. Errors get
  /// the file's name.
  void read(const std::string &name,
            const std::function<void(std::string_view)> &use) const;

private:
  llvm::vfs::FileSystem *files = nullptr;
  std::string path;
  Strings all;
};

/// Without a byte order mark, and as UTF-8 if it was UTF-16, which
/// PowerShell writes.
std::string_view asUtf8(std::string_view text, std::string &storage);

/// Null if it is absent, or if `object` is no object.
const Json &valueIn(const Json &object, const std::string &key);
// For these, a key that is null counts as absent.
double realIn(const Json &object, const std::string &key, double absent);
int64_t integerIn(const Json &object, const std::string &key, int64_t absent);
bool flagIn(const Json &object, const std::string &key, bool absent = false);
std::string wordIn(const Json &object, const std::string &key,
                   const std::string &absent = "");
/// One name counts as a list, and lists in the list are flattened.
Strings wordsIn(const Json &object, const std::string &key);

/// "'a', 'b' and 3 more", of a length that suits a message.
std::string quotedList(const Strings &names);

} // namespace xetune
