#include "db/storage/Records.h"

#include <array>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <mutex>

namespace xetune {

std::string timestamp() {
  using namespace std::chrono;
  static std::mutex mutex;
  static microseconds last;
  std::scoped_lock lock(mutex);
  last = std::max(last + microseconds(1),
                  floor<microseconds>(system_clock::now().time_since_epoch()));

  std::time_t whole = floor<seconds>(last).count();
  std::tm utc{};
  gmtime_r(&whole, &utc);
  std::array<char, 40> text{};
  size_t length = std::strftime(text.data(), text.size(), "%FT%T", &utc);
  std::snprintf(&text[length], text.size() - length, ".%06dZ",
                int((last % seconds(1)).count()));
  return text.data();
}

DeviceId cpuDevice() {
  static const std::string name = [] {
    std::ifstream info("/proc/cpuinfo");
    for (std::string line; std::getline(info, line);)
      if (line.starts_with("model name"))
        return line.substr(std::min(line.size(), line.find(':') + 2));
    return std::string("unnamed CPU");
  }();
  return {DeviceId::Cpu, "cpu", name};
}

} // namespace xetune
