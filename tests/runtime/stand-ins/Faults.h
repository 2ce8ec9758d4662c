// What the stand-ins for a driver do wrong on request. Each poses as an Arc
// B580, so that tests reach the code that otherwise only a GPU does. Their
// times mean nothing.
//
//   STAND_IN_STACKS    how many stacks the card has
//   STAND_IN_DEVICE_ID its PCI id, in place of the B580's
//   STAND_IN_LOG       a file to which the build flags are added
//   STAND_IN_LAUNCHES  a file that gets the stack, the process and the lanes of
//                      each launch of a candidate
//   STAND_IN_LOSE      a file; while it exists, a launch removes it
//                      and loses the device. A folder cannot be removed, so it
//                      loses every time.
//   STAND_IN_HANG      the same, but the launch never ends
//   STAND_IN_ONLY      a build flag; only a program with it can lose or hang
//   STAND_IN_HOLD      a file; launches on the stack that it names wait
//   STAND_IN_GONE      a file; launches on the stack that it names fail
//   STAND_IN_BROKEN_TIMER   every launch seems to take no time
//   STAND_IN_GAP_MS    under OpenCL, how long the host takes to queue a launch
//                      of a cold timing
//
// These are for Level Zero alone:
//
//   STAND_IN_SPREAD    up to so many microseconds are added, by a kernel's hash
//   STAND_IN_COMPILE_MS, STAND_IN_TIME_MS   how long it waits when it builds
//                      SPIR-V, and when it first times a kernel
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <unistd.h>

namespace stand_in {

constexpr char kName[] = "Stand-in";
constexpr uint32_t kVendorId = 0x8086, kCores = 20, kEnginesPerCore = 8,
                   kIpVersion = 20 << 22 | 1 << 14, kSpillBytes = 192;
/// xetune's own kernels that empty the cache, and that hold up a queue.
constexpr std::string_view kFlushKernel = "flush", kDelayKernel = "delay";

inline std::string setting(const char *variable, const char *absent = "") {
  const char *value = std::getenv(variable);
  return value ? value : absent;
}

inline void delay(const char *variable) {
  usleep(1000 * std::stoi(setting(variable, "0")));
}

inline uint32_t stackCount() {
  return std::stoi(setting("STAND_IN_STACKS", "1"));
}

inline uint32_t deviceId() {
  return std::stoi(setting("STAND_IN_DEVICE_ID", "e20b"), nullptr, 16);
}

/// Tests in different folders get different GPUs, and so wait for no lock.
inline std::array<uint8_t, 16> uuidOf(uint32_t stack) {
  return std::bit_cast<std::array<uint8_t, 16>>(std::array<uint64_t, 2>{
      stack, hash_value(std::filesystem::current_path())});
}

inline bool hasBrokenTimer() {
  return !setting("STAND_IN_BROKEN_TIMER").empty();
}

inline void noteBuild(const std::string &flags) {
  std::ofstream(setting("STAND_IN_LOG"), std::ios::app) << flags << "\n";
}

/// Returns once the launch may start, or false if its stack is gone.
inline bool startLaunch(std::string_view kernel, uint32_t stack, size_t lanes) {
  auto fileNamesStack = [&](const char *variable) {
    uint32_t named = 0;
    return std::ifstream(setting(variable)) >> named && named == stack;
  };
  if (kernel != kFlushKernel && kernel != kDelayKernel)
    std::ofstream(setting("STAND_IN_LAUNCHES"), std::ios::app)
        << stack << " " << getpid() << " " << lanes << "\n";
  while (fileNamesStack("STAND_IN_HOLD"))
    usleep(50'000);
  return !fileNamesStack("STAND_IN_GONE");
}

enum class Fate { Runs, Lost, Hung };

/// What becomes of the device that runs a program with these build flags.
inline Fate fateOf(const std::string &flags) {
  auto strikes = [&](const char *variable) {
    std::string trigger = setting(variable);
    if (access(trigger.c_str(), F_OK) != 0 ||
        flags.find(setting("STAND_IN_ONLY")) == std::string::npos)
      return false;
    unlink(trigger.c_str());
    return true;
  };
  if (strikes("STAND_IN_LOSE"))
    return Fate::Lost;
  return strikes("STAND_IN_HANG") ? Fate::Hung : Fate::Runs;
}

} // namespace stand_in
