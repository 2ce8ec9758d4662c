// What ONEDNN_VERBOSE=1 prints, among any other output.
#include "space/Error.h"
#include "space/Text.h"
#include "tuner/models/OneDnn.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/VersionTuple.h"

using llvm::StringRef;
using llvm::VersionTuple;

namespace xetune {
namespace {

struct Calls {
  double count = 0;
  std::vector<double> timesUs;
};

/// The calls on one kind of engine, by the text between the engine and the
/// time.
struct Engine {
  llvm::MapVector<StringRef, Calls> primitives, partitions;
};

struct Log {
  Engine cpu, gpu;
  double garbledLines = 0;
  /// The oldest that a header names, or empty.
  VersionTuple version;
  bool usesLevelZero = false;
};

} // namespace

/// What starts a line. Older releases print `kOldMark`.
constexpr llvm::StringLiteral kMark = "dnn_verbose,",
                              kOldMark = "dnnl_verbose,";

bool isVerboseLog(std::string_view text) {
  return StringRef(text).contains(kMark) || StringRef(text).contains(kOldMark);
}

/// An item is "src:f16:a:blocked:ab:64x1:f0", with a name, a type, properties,
/// a kind of format, a tag and strides. Older releases begin with "src_f16".
static void readTensor(StringRef item, Primitive &primitive) {
  llvm::SmallVector<StringRef> parts = fieldsOf(item, ':', 6);
  if (parts[2].find_first_not_of("apo0") != StringRef::npos) {
    auto [name, type] = parts[0].split('_');
    parts[0] = type;
    parts.insert(parts.begin(), name);
  }
  std::string name = parts[0] == "data" ? "src" : parts[0].str();
  if (name == "src" && primitive.tensors.contains(name))
    name = "src1";
  bool isPlain = parts[3] == "blocked" && !parts[2].contains('p');
  primitive.tensors[name] = {
      .type = parts[1].str(),
      .tag = isPlain ? parts[4].str() : "opaque",
      .strides = isPlain && !parts[5].starts_with("f") ? parts[5].str() : "",
      .isFree = parts[2].contains('a')};
  if (parts[3] == "sparse")
    primitive.options["attr-encoding"] = "sparse";
  if (item.contains("_mask"))
    primitive.options["bia_mask"] = item.split("_mask").second;
}

/// The fields are the kind, the implementation, the direction, the tensors, the
/// attributes, the auxiliary ones and the shape.
static Primitive readPrimitive(StringRef text) {
  llvm::SmallVector<StringRef> fields = fieldsOf(text, ',', 7);
  Primitive primitive{.kind = fields[0].str(),
                      .shape = fields[6].split(' ').first.str(),
                      .direction = fields[2].str()};
  for (StringRef item : llvm::split(fields[3], ' '))
    readTensor(item, primitive);
  for (StringRef item : llvm::split(fields[4], ' ')) {
    item.consume_front("attr-");
    auto [name, value] = item.split(':');
    if (!name.empty())
      primitive.options[cat("attr-", name)] = value.empty() ? name : value;
  }
  for (StringRef item : llvm::split(fields[5], ' '))
    primitive.options[item.split(':').first.str()] = item.split(':').second;
  return primitive;
}

static void readHeader(StringRef line, Log &log) {
  VersionTuple version;
  if (StringRef number = line.split("info,oneDNN v").second.split(' ').first;
      !version.tryParse(number) &&
      (log.version.empty() || version < log.version))
    log.version = version;
  log.usesLevelZero |= line.contains("info,gpu,runtime:Level Zero");
}

/// A line counts only if it reaches its last field, the time, since a shape
/// that is cut short still looks like a shape.
static void readLine(StringRef line, bool isWhole, Log &log) {
  size_t start = line.starts_with("exec,") ? 0 : line.find(",exec,");
  if (start == StringRef::npos)
    return readHeader(line, log);
  auto [engineName, rest] = line.substr(start + 1).split(',').second.split(',');
  auto [text, time] = rest.rsplit(',');
  bool isGraph = line.substr(0, start).ends_with("graph");
  if ((!isGraph && text.count(',') != 6) || time.empty() ||
      !llvm::isDigit(time.front())) {
    ++log.garbledLines;
    return;
  }
  Engine &engine = engineName.contains("gpu") ? log.gpu : log.cpu;
  // The first field of a partition is a serial number.
  Calls &same = isGraph ? engine.partitions[text.split(',').second]
                        : engine.primitives[text];
  ++same.count;
  if (double us = 1e3 * std::strtod(time.str().c_str(), nullptr);
      isWhole && us > 0 && us < 1e12)
    same.timesUs.push_back(us);
}

static Log readLog(StringRef text) {
  Log log;
  StringRef mark = text.contains(kMark) ? kMark : kOldMark;
  // The lines of several processes may run into each other.
  for (StringRef piece : llvm::drop_begin(llvm::split(text, mark))) {
    StringRef line =
        piece.take_until([](char c) { return c == '\n' || c == '\r'; });
    readLine(line, line.size() < piece.size() || line.end() == text.end(), log);
  }
  return log;
}

/// Whether a partition's work also has lines of primitives, which then count
/// in its place. Before 3.12, the fused attention kernel printed none.
static bool isListedAsPrimitives(StringRef partition, const Log &log,
                                 const Engine &engine) {
  auto lists = [&](StringRef kind) {
    return llvm::any_of(engine.primitives.keys(), [&](StringRef text) {
      return text.split(',').first == kind;
    });
  };
  if (!partition.starts_with("sdp,"))
    return !engine.primitives.empty();
  if (!partition.contains(",sdp_primitive"))
    return lists("softmax");
  return (log.version.empty() || log.version >= VersionTuple(3, 12)) &&
         lists("sdpa");
}

/// The fields are the kind, the operations, their formats and the tensors.
static void addPartition(StringRef text, const Extraction::Found &calls,
                         Extraction &all) {
  llvm::SmallVector<StringRef> fields = fieldsOf(text, ',', 4);
  try {
    if (fields[0] != "sdp")
      throw InputError("only attention is read from a partition");
    addPrimitive(sdpaOfPartition(fields[1], fields[3]), calls, all);
  } catch (const InputError &error) {
    all.passOver(cat("graph ", fields[0], ": ", error.what()), calls.weight,
                 calls.weight * calls.loggedUs.value_or(0));
  }
}

void readVerboseLog(std::string_view text, const ExtractOptions &options,
                    Extraction &all) {
  Log log = readLog(text);
  bool onGpu = !log.gpu.primitives.empty() || !log.gpu.partitions.empty();
  const Engine &engine = onGpu ? log.gpu : log.cpu;
  if (!onGpu && !(engine.primitives.empty() && engine.partitions.empty()))
    all.remark(
        "the log is of a CPU, so its shapes are taken and its times are not");
  if (log.garbledLines > 0)
    all.passOver("lines that are cut short or garbled",
                 log.garbledLines / options.passes);
  for (const Calls &same : log.cpu.primitives.values())
    if (onGpu)
      all.passOver("primitives that ran on the CPU",
                   same.count / options.passes);

  auto callsOf = [&](const Calls &same, bool isHostTime) {
    Extraction::Found calls{.weight = same.count / options.passes};
    if (!onGpu || same.timesUs.empty())
      return calls;
    // A first call takes much longer than the others.
    calls.loggedUs = median(same.timesUs);
    calls.isHostTime = isHostTime;
    return calls;
  };
  for (const auto &[line, same] : engine.primitives)
    addPrimitive(
        readPrimitive(line),
        callsOf(same, log.version < VersionTuple(3, 13) || log.usesLevelZero),
        all);
  for (const auto &[line, same] : engine.partitions)
    if (!isListedAsPrimitives(line, log, engine))
      addPartition(
          line,
          callsOf(same, log.version < VersionTuple(3, 14) || log.usesLevelZero),
          all);
}

} // namespace xetune
