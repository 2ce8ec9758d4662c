#include "tuner/worker/Protocol.h"

#include "codegen/system/ChildProcess.h"

/// An alternative's position, and then its value.
template <typename... Steps>
struct nlohmann::adl_serializer<std::variant<Steps...>> {
  static void to_json(json &out, const std::variant<Steps...> &value) {
    std::visit(
        [&](const auto &held) { out = json::array({value.index(), held}); },
        value);
  }
  static void from_json(const json &in, std::variant<Steps...> &value) {
    size_t index = 0;
    ((in.at(0) == index++ ? void(value = in.at(1).get<Steps>()) : void()), ...);
  }
};

/// Like the library's own macro, for functions that a header declares.
#define XETUNE_DEFINE_JSON(Type, ...)                                          \
  void to_json(Json &nlohmann_json_j, const Type &nlohmann_json_t) {           \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__))   \
  }                                                                            \
  void from_json(const Json &nlohmann_json_j, Type &nlohmann_json_t) {         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)) \
  }

namespace xetune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MatrixInstruction, rows, columns, depth,
                                   type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Architecture, name, chip, registerModes,
                                   matrixInstructions, enginesPerCore,
                                   registersPerEngine, fewestThreads,
                                   mostThreads, maxWorkgroupLanes, slmKb,
                                   blockRows, blockRowBytes, scatteredBytes,
                                   checksBoundsByWord)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompilerCapabilities, takesWorkgroupLevel,
                                   writesKernels, judgesKernels, readsFiles,
                                   passesShapes, isReproducible)
// Without `timeout`, since the tuner holds a worker's deadline.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompilerSpec, kind, name, can, command,
                                   folder, pipeline, version, runId)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(
    Target, name, description, oclocDevice, architecture, pciIds, xeCores,
    clockMhz, dpasOpsPerClock, memoryGbPerS, memoryGb, l2Mb, dpasEfficiency,
    memoryEfficiency, l1BytesPerClock, l2BytesPerClock, messageClocks,
    l1LatencyNs, l2LatencyNs, memoryLatencyNs, launchUs, isGuessed, compiler)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ocloc, path, version, server)

namespace step {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Compile, format, path, isForEstimate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pack, asLoaded, hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verify, inputs, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Time, cache, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Check, runs, compiler)
static void to_json(Json &, const Prepare &) {}
static void from_json(const Json &, Prepare &) {}
static void to_json(Json &, const Count &) {}
static void from_json(const Json &, Count &) {}
} // namespace step

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, kind, message, status)
XETUNE_DEFINE_JSON(Compiled, hash, binary, launches, level)
XETUNE_DEFINE_JSON(Verified, how, spillBytes)
XETUNE_DEFINE_JSON(WorkerRequest, step, problem, target, config, bundle, ocloc,
                   device, unit, driver, oclocIsDrivers, seed, seconds)
XETUNE_DEFINE_JSON(Reply, result, failure)

Failure Failure::current() {
  try {
    throw;
  } catch (const CandidateError &error) {
    return {Candidate, error.what(), error.status};
  } catch (const InputError &error) {
    return {Input, error.what()};
  } catch (const xetune::Killed &error) {
    return {Killed, error.what()};
  } catch (const MachineError &error) {
    return {Machine, error.what()};
  } catch (const std::system_error &error) {
    return {Machine, error.what()};
  } catch (const std::bad_alloc &) {
    return {Machine, "out of memory"};
  } catch (const std::exception &error) {
    return {Machine, cat("a fault in xetune itself: ", error.what())};
  }
}

void Failure::rethrow() const {
  if (kind == Candidate)
    throw CandidateError(status, message);
  if (kind == Input)
    throw InputError(message);
  if (kind == Killed)
    throw xetune::Killed(message);
  throw MachineError(message);
}

} // namespace xetune
