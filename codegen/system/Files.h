// LLVM's file functions, with failures as `MachineError`.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace xetune {

std::string readFile(const std::string &path);

/// A path of "-" is standard output.
void writeFile(const std::string &path, std::string_view contents);

/// xetune's folder under an XDG variable, or under its default in the home.
std::string userFolder(const char *variable, const char *inHome);

/// Removed, with all that it holds, on destruction.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  const std::string &path() const { return folder; }
  std::string operator/(const std::string &name) const {
    return folder + "/" + name;
  }

private:
  std::string folder;
};

/// A path as a file spells it: from `folder`, or from a home with a leading
/// `~`.
std::string pathFrom(const std::filesystem::path &folder,
                     const std::string &written);

} // namespace xetune
