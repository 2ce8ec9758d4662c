#include "tuner/formats/OutputFile.h"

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
  // A link, a pipe or a device must stay what it is.
  std::error_code absent;
  fs::file_status status = fs::symlink_status(path, absent);
  if (!fs::exists(status) || fs::is_regular_file(status)) {
    partialPath = cat(path, ".", getpid(), ".partial");
    removeOnSignal(partialPath.c_str());
  }
  stream = std::fopen((partialPath.empty() ? path : partialPath).c_str(), "wb");
  if (!stream) {
    removedOnSignal = nullptr;
    throw InputError(failure() +
                     "; give -o a file in a folder that you may write to");
  }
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
       std::rename(partialPath.c_str(), path.c_str()) != 0))
    throw MachineError(failure());
}

} // namespace xetune
