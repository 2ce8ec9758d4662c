#include "space/Target.h"

#include "space/Error.h"
#include "space/Layout.h"
#include "space/Text.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <set>
#include <sstream>

namespace xetune {

int64_t Architecture::maxSubgroups(int64_t grf) const {
  return std::min(threadsPerCore(grf), maxWorkgroupLanes / kLanes);
}

const MatrixInstruction &
Architecture::matrixInstruction(ElementType type) const {
  auto found =
      std::ranges::find(matrixInstructions, type, &MatrixInstruction::type);
  if (found == matrixInstructions.end())
    throw InputError(
        cat("the target has no matrix instruction for ", toString(type)),
        "dtype");
  return *found;
}

bool Architecture::has(const BlockMessage &message) const {
  return isListed(message) && message.height <= blockRows &&
         message.width * message.count * message.bits <= 8 * blockRowBytes;
}

bool Architecture::moves(BlockOp op, int64_t bits, int64_t rows,
                         int64_t columns) const {
  std::optional<BlockMessage> message = messageFor(op, bits, rows, columns);
  return message && has(*message);
}

static double positiveNumber(const std::string &key, const std::string &text) {
  double value = 0;
  const char *last = text.data() + text.size();
  if (std::from_chars(text.data(), last, value).ptr != last || !(value > 0) ||
      std::isinf(value))
    throw InputError(
        cat("'", key, "' must be a positive number, not '", text, "'"), key);
  return value;
}

static int64_t wholeNumber(const std::string &key, const std::string &text,
                           int64_t least) {
  constexpr int64_t kMost = 1 << 16;
  double value = positiveNumber(key, text);
  if (value != std::floor(value) || value < double(least) || value > kMost)
    throw InputError(cat("'", key, "' must be a whole number from ", least,
                         " to ", kMost, ", not '", text, "'"),
                     key);
  return int64_t(value);
}

static bool flag(const TargetFields &fields, const std::string &key) {
  std::string text = lowercase(fields.at(key));
  if (text != "true" && text != "false")
    throw InputError(cat("'", key, "' must be true or false, not '", text, "'"),
                     key);
  return text == "true";
}

static std::vector<std::string> itemsOf(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream stream(list);
  return {std::istream_iterator<std::string>(stream), {}};
}

/// Intel's built-ins have one shape for each type, with 32 bytes of depth.
static MatrixInstruction parseMatrixInstruction(const std::string &text) {
  ElementType type = parseElementType(text.substr(text.rfind('x') + 1));
  MatrixInstruction dpas{8, kLanes, 32 / byteSize(type), type};
  std::string known = cat(dpas.rows, "x", dpas.columns, "x", dpas.depth, "x");
  if (!text.starts_with(known))
    throw InputError(cat("no built-in calls the matrix instruction ", text,
                         "; that of its type is ", known, toString(type)),
                     "matrix_instructions");
  return dpas;
}

static std::vector<int32_t> parseRegisterModes(const std::string &text,
                                               int64_t registersPerEngine) {
  const std::string key = "register_modes";
  std::set<int32_t> modes;
  for (const std::string &mode : itemsOf(text))
    modes.insert(int32_t(wholeNumber(key, mode, kFewestRegisters)));
  if (modes.empty() || *modes.rbegin() > registersPerEngine)
    throw InputError(cat("'", key,
                         "' must list at least one mode, and none "
                         "above registers_per_engine, as in [128, 256]"),
                     key);
  return {modes.begin(), modes.end()};
}

static std::vector<uint32_t> parsePciIds(std::string text) {
  std::ranges::replace(text, ',', ' ');
  std::istringstream stream(text);
  std::vector<uint32_t> ids;
  for (uint32_t id = 0; stream >> std::hex >> id;)
    ids.push_back(id);
  if (!stream.eof())
    throw InputError("'pci_ids' must be hexadecimal, as in [0xE20B]",
                     "pci_ids");
  return ids;
}

static const std::vector<TargetFields> &architectureFiles() {
  static const std::vector<TargetFields> all = {
#include "space/Architectures.inc"
  };
  return all;
}

static const std::vector<TargetFields> &targetFiles() {
  static const std::vector<TargetFields> all = {
#include "space/Targets.inc"
  };
  return all;
}

/// A file that names none gets the one whose `die` starts its `ocloc_device`,
/// or else that of the default target.
static const TargetFields &builtInArchitecture(const TargetFields &fields) {
  std::string name;
  if (auto named = fields.find("architecture"); named != fields.end())
    name = lowercase(named->second);
  auto die = fields.find("ocloc_device");
  std::vector<std::string> names;
  for (const TargetFields &each : architectureFiles()) {
    names.push_back(each.at("architecture"));
    auto startsDie = [&](const std::string &start) {
      return die != fields.end() && die->second.starts_with(start);
    };
    if (name.empty() ? std::ranges::any_of(itemsOf(each.at("die")), startsDie)
                     : name == names.back())
      return each;
  }
  if (name.empty())
    return builtInArchitecture(
        {{"architecture", findTarget(kDefaultTarget).architecture.name}});
  throw InputError(unknownName("architecture", name, names), "architecture");
}

Target makeTarget(TargetFields fields) {
  struct Limit {
    const char *key;
    int64_t Architecture::*member;
    int64_t least;
  };
  static const std::vector<Limit> limits = {
      {"engines_per_core", &Architecture::enginesPerCore, 1},
      {"registers_per_engine", &Architecture::registersPerEngine, 1},
      {"fewest_threads_per_engine", &Architecture::fewestThreads, 1},
      {"most_threads_per_engine", &Architecture::mostThreads, 1},
      {"max_workgroup_lanes", &Architecture::maxWorkgroupLanes, kLanes},
      {"slm_kb", &Architecture::slmKb, 1},
      // One operand of a dpas, and 32 bits for each lane.
      {"block_rows", &Architecture::blockRows, 16},
      {"block_row_bytes", &Architecture::blockRowBytes, 64},
      {"scattered_bytes", &Architecture::scatteredBytes, 64}};
  static const std::map<std::string, double Target::*> numbers = {
      {"xe_cores", &Target::xeCores},
      {"clock_mhz", &Target::clockMhz},
      {"dpas_ops_per_clock", &Target::dpasOpsPerClock},
      {"memory_gb_per_s", &Target::memoryGbPerS},
      {"memory_gb", &Target::memoryGb},
      {"l2_mb", &Target::l2Mb},
      {"dpas_efficiency", &Target::dpasEfficiency},
      {"memory_efficiency", &Target::memoryEfficiency},
      {"l1_bytes_per_clock", &Target::l1BytesPerClock},
      {"l2_bytes_per_clock", &Target::l2BytesPerClock},
      {"message_clocks", &Target::messageClocks},
      {"l1_latency_ns", &Target::l1LatencyNs},
      {"l2_latency_ns", &Target::l2LatencyNs},
      {"memory_latency_ns", &Target::memoryLatencyNs},
      {"launch_us", &Target::launchUs}};
  const TargetFields &inherited = builtInArchitecture(fields);
  fields.insert(inherited.begin(), inherited.end());
  fields.emplace("guessed", "false");

  std::vector<std::string> keys = {"name", "description", "pci_ids",
                                   "ocloc_device", "guessed"};
  for (const auto &[key, text] : inherited)
    keys.push_back(key);
  for (const auto &[key, member] : numbers)
    keys.push_back(key);
  for (const auto &[key, text] : fields)
    if (!std::ranges::count(keys, key))
      throw InputError(unknownName("target key", key, keys), key);
  for (const std::string &key : keys)
    if (!fields.contains(key))
      throw InputError(cat("the target has no '", key,
                           "'; start from a file in configs/targets"));

  Target target{.name = lowercase(fields.at("name")),
                .description = fields.at("description"),
                .oclocDevice = fields.at("ocloc_device"),
                .pciIds = parsePciIds(fields.at("pci_ids")),
                .architecture = {.name = inherited.at("architecture"),
                                 .chip = fields.at("chip"),
                                 .checksBoundsByWord =
                                     flag(fields, "checks_bounds_by_word")},
                .isGuessed = flag(fields, "guessed")};
  Architecture &architecture = target.architecture;
  for (const auto &[key, member, least] : limits)
    architecture.*member = wholeNumber(key, fields.at(key), least);
  if (architecture.mostThreads < architecture.fewestThreads)
    throw InputError(
        "'most_threads_per_engine' is below 'fewest_threads_per_engine'",
        "most_threads_per_engine");
  architecture.registerModes = parseRegisterModes(
      fields.at("register_modes"), architecture.registersPerEngine);
  for (const std::string &item : itemsOf(fields.at("matrix_instructions")))
    architecture.matrixInstructions.push_back(parseMatrixInstruction(item));
  for (const auto &[key, member] : numbers) {
    bool isUnknown = fields.at(key) == kUnknownFigure;
    target.isGuessed |= isUnknown;
    target.*member = positiveNumber(
        key,
        (isUnknown ? builtInTargetFields(kDefaultTarget) : fields).at(key));
  }
  return target;
}

TargetFields nearestTargetFields(uint32_t major) {
  TargetFields nearest =
      std::ranges::max(targetFiles(), {}, [&](const TargetFields &fields) {
        int64_t own = std::stoll(builtInArchitecture(fields).at("ip_version"));
        return own <= major ? own : -own;
      });
  for (const auto &[key, text] : builtInArchitecture(nearest))
    if (key != "architecture")
      nearest.erase(key);
  return nearest;
}

const std::vector<Target> &builtInTargets() {
  static const std::vector<Target> targets = [] {
    std::vector<Target> all;
    for (const TargetFields &fields : targetFiles())
      all.push_back(makeTarget(fields));
    return all;
  }();
  return targets;
}

static size_t indexOfTarget(const std::string &name) {
  std::string wanted = lowercase(name);
  std::vector<std::string> names;
  for (const TargetFields &fields : targetFiles()) {
    if (fields.at("name") == wanted)
      return names.size();
    names.push_back(fields.at("name"));
  }
  throw InputError(unknownName("target", name, names), "target");
}

const TargetFields &builtInTargetFields(const std::string &name) {
  return targetFiles()[indexOfTarget(name)];
}

const Target &findTarget(const std::string &name) {
  return builtInTargets()[indexOfTarget(name)];
}

} // namespace xetune
