#include "codegen/system/OutputFile.h"

#include "space/Error.h"
#include "space/Text.h"

#include <atomic>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <unistd.h>
#include <utility>

namespace xetune {

static std::atomic<const char *> removedOnSignal;

static void removeAndEnd(int signal) {
  if (const char *path = removedOnSignal)
    unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// LLVM's `RemoveFileOnSignal` would also act on a signal that is ignored, as
/// SIGHUP is under nohup, and so lose an export that goes on.
static void removeOnSignal(const char *path) {
  removedOnSignal = path;
  for (int signal :
       {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ})
    if (auto previous = std::signal(signal, removeAndEnd); previous != SIG_DFL)
      std::signal(signal, previous);
}

OutputFile::OutputFile(std::string name) : path(std::move(name)) {
  namespace fs = std::filesystem;
  if (path == "-") {
    stream = stdout;
    return;
  }
  // A pipe or a device must stay what it is, and so must a link: the file that
  // it leads to is replaced. /dev/stdout may lead to a file that is appended
  // to.
  std::error_code absent;
  fs::file_status status = fs::status(path, absent);
  if (!fs::exists(status) ||
      (fs::is_regular_file(status) && !path.starts_with("/dev/std") &&
       !path.starts_with("/dev/fd/") && !path.starts_with("/proc/"))) {
    finalPath = fs::exists(status) ? fs::canonical(path).string() : path;
    partialPath = cat(finalPath, ".", getpid(), ".partial");
    removeOnSignal(partialPath.c_str());
  }
  stream = std::fopen((partialPath.empty() ? path : partialPath).c_str(), "wb");
  if (!stream) {
    removedOnSignal = nullptr;
    if (errno == ENOSPC || errno == EDQUOT)
      throw MachineError(failure());
    throw InputError(failure() +
                     "; name a file in a folder that you may write to");
  }
  if (fs::is_regular_file(status))
    fs::permissions(partialPath, status.permissions(), absent);
}

OutputFile::~OutputFile() {
  if (stream && stream != stdout)
    std::fclose(stream);
  if (!partialPath.empty())
    unlink(partialPath.c_str());
  removedOnSignal = nullptr;
}

std::string OutputFile::failure() const {
  const char *cause = std::strerror(errno);
  return cat("cannot write ", path == "-" ? "the output" : path, ": ", cause);
}

void OutputFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stream) != text.size())
    throw MachineError(failure());
}

void OutputFile::commit() {
  std::FILE *written = std::exchange(stream, nullptr);
  if ((written == stdout ? std::fflush(written) : std::fclose(written)) != 0 ||
      (!partialPath.empty() &&
       std::rename(partialPath.c_str(), finalPath.c_str()) != 0))
    throw MachineError(failure());
}

void replaceFile(const std::string &path, std::string_view contents) {
  OutputFile file(path);
  file.write(contents);
  file.commit();
}

} // namespace xetune
