#include "db/storage/Records.h"

#include <date/date.h>

#include <fstream>
#include <mutex>
#include <sstream>

namespace xetune {

using Moment = date::sys_time<std::chrono::microseconds>;
constexpr const char *kTimeFormat = "%FT%TZ";

std::string timestamp() {
  static std::mutex mutex;
  static Moment last;
  std::scoped_lock lock(mutex);
  last = std::max(last + Moment::duration(1),
                  floor<Moment::duration>(std::chrono::system_clock::now()));
  return date::format(kTimeFormat, last);
}

std::string justAfter(const std::string &recorded) {
  Moment time;
  if (std::istringstream text(recorded);
      !date::from_stream(text, kTimeFormat, time))
    return timestamp();
  return date::format(kTimeFormat, time + Moment::duration(1));
}

bool isSameEstimate(double storedUs, double todayUs) {
  // An export may have rounded it.
  constexpr double kTolerance = 1e-6;
  return std::abs(storedUs - todayUs) <= kTolerance * todayUs;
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
