#include "codegen/system/Files.h"

#include "space/Error.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace xetune {

std::string readFile(const std::string &path) {
  auto buffer = MemoryBuffer::getFile(path);
  if (!buffer)
    throw MachineError("cannot read " + path + ": " +
                       buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

void writeFile(const std::string &path, std::string_view contents) {
  std::error_code error;
  raw_fd_ostream file(path, error);
  if (!error) {
    (file << contents).flush();
    error = file.error();
    file.clear_error(); // Left set, it would end the process.
  }
  if (error)
    throw MachineError("cannot write " + path + ": " + error.message());
}

std::string userFolder(const char *variable, const char *inHome) {
  SmallString<128> path(sys::Process::GetEnv(variable).value_or(""));
  if (path.empty() && sys::path::home_directory(path))
    sys::path::append(path, inHome);
  sys::path::append(path, "xetune");
  return std::string(path);
}

TemporaryFolder::TemporaryFolder() {
  SmallString<128> path;
  if (std::error_code error = sys::fs::createUniqueDirectory("xetune", path))
    throw MachineError("cannot make a temporary folder: " + error.message());
  folder = path.str();
}

TemporaryFolder::~TemporaryFolder() {
  std::ignore = sys::fs::remove_directories(folder);
}

std::string pathFrom(const std::filesystem::path &folder,
                     const std::string &written) {
  llvm::SmallString<128> path;
  llvm::sys::fs::expand_tilde(written, path);
  return folder / std::string(path);
}

} // namespace xetune
