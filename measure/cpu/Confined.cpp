#include "measure/cpu/Confined.h"

#include "codegen/system/ChildProcess.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/raw_ostream.h"

#include <benchmark/benchmark.h>
#include <seccomp.h>
#include <tbb/global_control.h>

#include <cmath>
#include <cstring>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

namespace xetune {

/// The child's only descriptor. Its exit status is a `Status`, or this.
constexpr int kAnswer = 0, kMachineFault = 100;

static bool isChild = false;

static void send(llvm::StringRef bytes) {
  llvm::raw_fd_ostream(kAnswer, /*shouldClose=*/false, /*unbuffered=*/true)
      << bytes;
}

[[noreturn]] static void finish(int status, llvm::StringRef text) {
  send(text);
  _exit(status);
}

void failConfined(const CandidateError &error) {
  finish(int(error.status), error.what());
}

/// A call that is not listed fails as if Linux did not have it. The C library
/// then starts threads with `clone`, whose flags a filter can see.
static void restrictSystemCalls() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
  for (const char *name : {"brk",
                           "mmap",
                           "mprotect",
                           "mremap",
                           "munmap",
                           "madvise",
                           "futex",
                           "rseq",
                           "set_robust_list",
                           "sched_getaffinity",
                           "sched_yield",
                           "clock_gettime",
                           "clock_nanosleep",
                           "getrusage",
                           "getpid",
                           "gettid",
                           "rt_sigaction",
                           "rt_sigprocmask",
                           "rt_sigreturn",
                           "sigaltstack",
                           "exit",
                           "exit_group"})
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name),
                     0);
  auto allowIfFirst = [&](int call, uint64_t mask, uint64_t value) {
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 1,
                     scmp_arg_cmp{0, SCMP_CMP_MASKED_EQ, mask, value});
  };
  allowIfFirst(SCMP_SYS(write), UINT32_MAX, kAnswer);
  allowIfFirst(SCMP_SYS(clone), CLONE_THREAD, CLONE_THREAD);
  allowIfFirst(SCMP_SYS(tgkill), UINT32_MAX, getpid());
  allowIfFirst(SCMP_SYS(prlimit64), UINT32_MAX, 0);
  if (int error = seccomp_load(filter))
    throw MachineError("cannot confine a user's code with seccomp: " +
                       llvm::sys::StrError(-error));
}

[[noreturn]] static void
serveAsChild(int pipe, const Buffers &buffers,
             const std::function<std::string()> &work) {
  isChild = true;
  dup2(pipe, kAnswer);
  closefrom(kAnswer + 1);
  try {
    restrictSystemCalls();
    std::string result = work();
    for (const Buffer &buffer : buffers)
      send({reinterpret_cast<const char *>(buffer.bytes().data()),
            buffer.bytes().size()});
    finish(int(Status::Ok), result);
  } catch (const CandidateError &error) {
    failConfined(error);
  } catch (const std::exception &error) {
    finish(kMachineFault, error.what());
  }
}

std::string runConfined(const std::string &name, Buffers &buffers,
                        double seconds,
                        const std::function<std::string()> &work) {
  if (isChild)
    return work();
  // A fork has none of oneTBB's threads. Once they have ended, each process
  // starts its own when it needs them.
  tbb::task_scheduler_handle threads{tbb::attach()};
  tbb::finalize(threads, std::nothrow);

  std::array<int, 2> ends{};
  pid_t pid = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (pid == 0)
    serveAsChild(ends[1], buffers, work);
  if (pid < 0)
    throw MachineError(cat("cannot start ", name, ": ", llvm::sys::StrError()));
  close(ends[1]);
  ChildProcess child(name, pid, ends[0]);
  std::string answer = child.read(seconds);
  int status = child.exitStatus();
  if (status > int(Status::Timeout))
    throw MachineError(cat(name, " cannot run: ", answer));
  if (status != int(Status::Ok))
    throw CandidateError(Status(status), answer);

  std::span rest = std::as_bytes(std::span(answer));
  for (Buffer &buffer : buffers) {
    size_t size = buffer.bytes().size();
    if (rest.size() < size)
      throw CandidateError(Status::Crash, name + " ended without a result");
    std::ranges::copy(rest.first(size), buffer.mutableBytes().begin());
    rest = rest.subspan(size);
  }
  return answer.substr(answer.size() - rest.size());
}

namespace {

/// The tuner holds the deadline.
class ConfinedProgram : public Program {
public:
  explicit ConfinedProgram(std::unique_ptr<Program> program)
      : program(std::move(program)) {}

  void run(Buffers &buffers, const WorkgroupSample *sample) override {
    runConfined("the kernel", buffers, INFINITY, [&] {
      program->run(buffers, sample);
      return "";
    });
  }

  std::vector<double> time(Buffers &buffers, CacheMode cache,
                           size_t count) override {
    // This reads the sizes of the caches from files, once.
    benchmark::CPUInfo::Get();
    std::vector<double> samples(count);
    size_t bytes = count * sizeof(double);
    Buffers none;
    std::string answer = runConfined("the kernel", none, INFINITY, [&] {
      // The first run also pays for the child's copies of the pages it writes.
      samples = program->time(buffers, cache, count + 1);
      return std::string(reinterpret_cast<char *>(samples.data() + 1), bytes);
    });
    answer.copy(reinterpret_cast<char *>(samples.data()), bytes);
    return samples;
  }

private:
  std::unique_ptr<Program> program;
};

} // namespace

std::unique_ptr<Program> confined(std::unique_ptr<Program> program) {
  return std::make_unique<ConfinedProgram>(std::move(program));
}

} // namespace xetune
