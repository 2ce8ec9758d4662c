#include "tuner/worker/DeviceLock.h"

#include "codegen/compiler/Cache.h"
#include "tuner/worker/Interrupt.h"

#include <cstring>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace xetune {

static int openLockFile(const DeviceInfo &device) {
  // The path ignores TMPDIR, which schedulers set for each job.
  std::string name = device.hasOwnProcessor() ? device.unit : "cpu";
  std::string path = cat("/tmp/xetune-", hashOf({name}).substr(0, 12), ".lock");
  // Linux refuses O_CREAT on another user's file in /tmp.
  int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0444);
  if (file >= 0)
    fchmod(file, 0444); // For every user, whatever the umask.
  else if (errno == EEXIST)
    file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0)
    throw MachineError(cat("cannot open the device's lock ", path, ": ",
                           std::strerror(errno)));
  return file;
}

DeviceLock::DeviceLock(const DeviceInfo &device)
    : DeviceLock(openLockFile(device)) {
  while (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throwIfInterrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

DeviceLock::~DeviceLock() { close(file); }

} // namespace xetune
