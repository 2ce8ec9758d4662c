// A zebin, ready to run on the host. The format is that of IGC/ZEBinWriter/
// zebin/spec in Intel's compiler.
#pragma once

#include "measure/emulator/Memory.h"
#include "measure/sim/Instruction.h"
#include "space/BinaryInfo.h"
#include "space/Error.h"

#include <set>

namespace xetune::sim {

/// Something that the driver puts in the payload that all threads share.
struct PayloadField {
  /// Its `arg_type`.
  std::string type;
  uint32_t offset, bytes;
  /// For an argument of the kernel: which one, and which part of it.
  uint32_t argument, sourceOffset;
  /// Not 0 for an argument that points to SLM.
  uint32_t sharedAlignment;
};

struct Kernel {
  Code code;
  std::vector<PayloadField> fields;
  /// Of a thread.
  uint32_t lanes, registers;
  /// The bytes at the payload's start that a thread finds in r1; all of them;
  /// and those of each thread's local ids.
  uint32_t inlineBytes, payloadBytes, localIdBytes;
  std::array<uint32_t, 3> walkOrder;
  uint32_t sharedBytes, privateBytes;
  std::array<uint32_t, 2> scratchBytes;
};

struct Dispatch {
  std::string kernel;
  /// In workgroups, and in lanes.
  Dim3 grid, block;
  /// Each argument's bytes. A pointer is an address on the host, and one to SLM
  /// is the size to allocate.
  std::vector<std::string> arguments;
  std::vector<Region> regions;
  /// The workgroups to run, or null for all.
  const std::set<Dim3> *sample = nullptr;
  /// See `LaunchMemory`.
  bool isHandWritten = false;
};

class Survey;

class Module {
public:
  /// `assembly` is what `Ocloc::disassemble` makes of `zebin`. Throws
  /// `Refusal` for a binary that the simulator cannot load.
  Module(std::string_view zebin, std::string_view assembly);
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;

  /// Throws `Refusal` if any instruction is unknown, whether or not it would
  /// run.
  void checkInstructions() const;

  /// Throws `CandidateError` for what is undefined on the GPU, and
  /// `Refusal` for what the simulator cannot run. It follows no cache lines, so
  /// its `l1Bytes` are those of SLM alone.
  Counts run(const Architecture &architecture, Dispatch dispatch);

  /// The whole grid's counts, from a few of its workgroups. The tensors are
  /// those of `survey`. Throws as `run` does, and also if one workgroup is too
  /// long to count.
  Counts survey(const Architecture &architecture, Dispatch dispatch,
                Survey &survey);

private:
  Counts execute(const Architecture &architecture, Dispatch dispatch,
                 Survey *survey);

  std::map<std::string, Kernel> kernels;
  /// The module's constants and variables, by section.
  std::map<std::string, std::vector<std::byte>> data;
};

/// A limit of the simulator's own, which is never a kernel's fault.
struct Refusal : MachineError {
  using MachineError::MachineError;
};

template <typename T>
std::string bytesOf(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof(value)};
}

[[noreturn]] void refuse(const std::string &what);

} // namespace xetune::sim
