// xetune-ocloc keeps Intel's compiler loaded between candidates. It links
// nothing else, so that it can run under the C library that libocloc needs.
//
// A request on the socket that is its standard input is a command line of
// ocloc's, with a NUL after each word and one more at its end. The reply is a
// line with the exit status.
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

#include <dlfcn.h>
#include <sys/prctl.h>
#include <unistd.h>

/// From ocloc_api.h. Without lists of sources, headers and outputs, it reads
/// and writes files as the program does.
using Invoke = int(unsigned, const char **, uint32_t, void *, void *, void *,
                   uint32_t, void *, void *, void *, void *, void *, void *,
                   void *);

int main() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  void *library = dlopen("libocloc.so", RTLD_LAZY);
  auto *invoke = reinterpret_cast<Invoke *>(
      library ? dlsym(library, "oclocInvoke") : nullptr);
  if (!invoke) {
    std::cerr << dlerror() << '\n';
    return 1;
  }
  // Each call loads these, and would unload them again.
  for (const char *name : {"libigc.so.2", "libiga64.so.2"})
    dlopen(name, RTLD_LAZY);

  std::vector<std::string> words;
  for (std::string word; std::getline(std::cin, word, '\0');) {
    if (!word.empty()) {
      words.push_back(word);
      continue;
    }
    std::vector<const char *> arguments = {"ocloc"};
    for (const std::string &each : words)
      arguments.push_back(each.c_str());
    int status = invoke(arguments.size(), arguments.data(), 0, nullptr, nullptr,
                        nullptr, 0, nullptr, nullptr, nullptr, nullptr, nullptr,
                        nullptr, nullptr);
    std::fflush(nullptr);
    dprintf(STDIN_FILENO, "%d\n", uint8_t(status));
    words.clear();
  }
}
