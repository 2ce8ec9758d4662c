// What is known of a candidate's machine code.
#pragma once

#include "space/Level.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace xetune {

/// What all the threads of a launch execute.
struct Counts {
  int64_t workgroups = 0, subgroups = 0;
  /// An instruction counts once for its subgroup.
  int64_t instructions = 0;
  /// Of those. A spill is any message to a thread's own memory, and `math` is
  /// a function such as an exponential or a division.
  int64_t dpas = 0, loads = 0, prefetches = 0, stores = 0, spills = 0, math = 0;
  int64_t dpasRows = 0;
  /// To and from global memory, without prefetches and spills.
  int64_t loadBytes = 0, storeBytes = 0;

  // Only `sim::Module::survey` fills in the rest.
  /// How often the most frequent load from a tensor runs.
  int64_t turns = 0;
  /// Of the cache lines that each message touches, and each workgroup.
  int64_t l1Bytes = 0, l2Bytes = 0;
  /// What memory must give and take at least.
  int64_t memoryReadBytes = 0, memoryWriteBytes = 0;

  int64_t messages() const { return loads + prefetches + stores; }
  int64_t arithmetic() const {
    return instructions - dpas - messages() - spills - math;
  }
  Counts &operator+=(const Counts &other);
  bool operator==(const Counts &) const = default;
};

struct CountField {
  const char *name;
  int64_t Counts::*member;
};

/// With their names in JSON.
inline constexpr CountField kCountFields[] = {
    {"workgroups", &Counts::workgroups},
    {"subgroups", &Counts::subgroups},
    {"instructions", &Counts::instructions},
    {"dpas", &Counts::dpas},
    {"loads", &Counts::loads},
    {"prefetches", &Counts::prefetches},
    {"stores", &Counts::stores},
    {"spills", &Counts::spills},
    {"math", &Counts::math},
    {"dpas_rows", &Counts::dpasRows},
    {"load_bytes", &Counts::loadBytes},
    {"store_bytes", &Counts::storeBytes},
    {"turns", &Counts::turns},
    {"l1_bytes", &Counts::l1Bytes},
    {"l2_bytes", &Counts::l2Bytes},
    {"memory_read_bytes", &Counts::memoryReadBytes},
    {"memory_write_bytes", &Counts::memoryWriteBytes}};

/// An imported record may hold any numbers, so the sums wrap.
inline Counts &Counts::operator+=(const Counts &other) {
  for (const CountField &field : kCountFields)
    this->*field.member =
        int64_t(uint64_t(this->*field.member) + uint64_t(other.*field.member));
  return *this;
}

/// One turn of a kernel's main loop, which release 0.1.0 recorded in place of
/// `Counts`. It is all zeros for a kernel that has no loop with a dpas.
struct LoopMix {
  int64_t dpas = 0, loads = 0, prefetches = 0, stores = 0, spills = 0;
  int64_t arithmetic = 0;

  int64_t other() const {
    return loads + prefetches + stores + spills + arithmetic;
  }
  bool operator==(const LoopMix &) const = default;
};

struct BinaryInfo {
  int64_t spillBytes = 0, privateBytes = 0, registers = 0;
  std::optional<LoopMix> loop;
  /// For each launch, at the sizes of the problem at hand. Empty if the code
  /// could not be counted.
  std::vector<Counts> counts;
  /// Whether it is another kernel than the one that its family describes, so
  /// that only `counts` say what it costs.
  bool isRewritten = false;
  /// At which a compiler that distributes kernels was given this one.
  std::optional<KernelLevel> level;

  Counts total() const {
    Counts sum;
    for (const Counts &launch : counts)
      sum += launch;
    return sum;
  }
  bool operator==(const BinaryInfo &) const = default;
};

/// What also holds at the other sizes of a range.
inline std::optional<BinaryInfo> atAnySize(std::optional<BinaryInfo> binary) {
  if (binary)
    binary->counts.clear();
  return binary;
}

} // namespace xetune
