// What the tuner and its workers say to each other: one JSON object a line.
//
// A request has `op` (compile, prepare, verify or time), `problem`, `target`,
// `config`, `ocloc` and `seconds`, and the keys of its op. A reply has the op's
// results, or `error` and `kind`: "input", "machine", "killed", or a trial's
// status. The op `check` compiles its candidate past the cache, and with `run`
// verifies it. It also checks the compiler that its `compiler` describes.
#pragma once

#include "codegen/compiler/intel/Ocloc.h"
#include "db/encoding/Json.h"

namespace xetune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Architecture, name, chip, registerModes,
                                   enginesPerCore, registersPerEngine,
                                   maxWorkgroupLanes, slmKb, blockRows,
                                   blockRowBytes, scatteredBytes,
                                   checksBoundsByWord)
// Without `timeout`, since the tuner holds a worker's deadline.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompilerSpec, kind, name, command, folder,
                                   pipeline, version, runId)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(
    Target, name, description, oclocDevice, architecture, pciIds, xeCores,
    clockMhz, dpasOpsPerClock, memoryGbPerS, memoryGb, l2Mb, dpasEfficiency,
    memoryEfficiency, l1BytesPerClock, l2BytesPerClock, messageClocks,
    l1LatencyNs, l2LatencyNs, memoryLatencyNs, launchUs, isGuessed, compiler)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ocloc, path, version, server)

/// The variable that names a worker's own temporary folder.
constexpr const char *kOwnFolderVariable = "XETUNE_WORKER_FOLDER";

/// Throws a `MachineError` unless a temporary file of this size can be written.
/// Writing it also finds the end of a quota.
void checkTemporarySpace(size_t bytes);

/// A worker's main loop, over the socket that is its standard input.
void serve();

} // namespace xetune
