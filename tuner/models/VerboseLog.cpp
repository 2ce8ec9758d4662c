// What ONEDNN_VERBOSE=1 prints, among any other output.
#include "measure/Statistics.h"
#include "space/Text.h"
#include "tuner/models/OneDnn.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace xetune {

/// Older releases print the second.
constexpr llvm::StringLiteral kMark = "dnn_verbose,",
                              kOldMark = "dnnl_verbose,";

bool isVerboseLog(std::string_view text) {
  return StringRef(text).contains(kMark) || StringRef(text).contains(kOldMark);
}

/// An item is "src:f16::blocked:ab::f0", or in older releases
/// "src_f16::blocked:ab:f0".
static void readTensors(StringRef field, Primitive &primitive) {
  for (StringRef item : llvm::split(field, ' ')) {
    llvm::SmallVector<StringRef> parts;
    item.split(parts, ':');
    auto format =
        llvm::find_if(parts, [](StringRef part) { return part == "blocked"; }) -
        parts.begin();
    if (format != 2 && format != 3)
      continue;
    auto [name, type] =
        format == 2 ? parts[0].split('_') : std::pair(parts[0], parts[1]);
    primitive.tensors.insert(
        {name == "data" ? "src" : name.str(),
         {.type = type.str(),
          .tag =
              format + 1 < std::ssize(parts) ? parts[format + 1].str() : ""}});
  }
}

/// The fields are the kind, the implementation, the direction, the tensors, the
/// attributes, the auxiliary ones and the shape.
static Primitive readPrimitive(StringRef text) {
  llvm::SmallVector<StringRef> fields;
  text.split(fields, ',');
  fields.resize(7);
  Primitive primitive{.kind = fields[0].str(),
                      .shape = fields[6].split(' ').first.str(),
                      .isBackward = fields[2].starts_with("backward")};
  readTensors(fields[3], primitive);
  for (StringRef field : {fields[4], fields[5]})
    for (StringRef item : llvm::split(field, ' '))
      primitive.options[item.split(':').first.str()] = item.split(':').second;
  return primitive;
}

void readVerboseLog(std::string_view text, const ExtractOptions &options,
                    Extraction &all) {
  struct Calls {
    double count = 0;
    std::vector<double> timesUs;
  };
  // By whether they ran on a GPU, and then by their text.
  std::array<llvm::MapVector<StringRef, Calls>, 2> calls;
  StringRef mark = StringRef(text).contains(kMark) ? kMark : kOldMark;
  // The lines of several processes may run into each other.
  for (StringRef piece : llvm::drop_begin(llvm::split(text, mark))) {
    StringRef line =
        piece.take_until([](char c) { return c == '\n' || c == '\r'; });
    size_t start = line.starts_with("exec,") ? 0 : line.find(",exec,");
    if (start == line.npos)
      continue;
    auto [engine, rest] = line.substr(start + 1).split(',').second.split(',');
    bool isGraph = line.substr(0, start).ends_with("graph");
    size_t commas = rest.count(',');
    bool hasTime = commas > 6 || isGraph;
    double timeUs =
        hasTime
            ? 1e3 * std::strtod(rest.rsplit(',').second.str().c_str(), nullptr)
            : 0;
    if (!(timeUs > 0 && timeUs < 1e12))
      timeUs = 0;
    if (isGraph || commas < 6 || commas > 7) {
      all.passOver(isGraph ? "partitions of the graph API, whose primitives "
                             "may also be listed"
                           : "lines that are cut short or garbled",
                   1 / options.passes, isGraph ? timeUs / options.passes : 0);
      continue;
    }
    Calls &same =
        calls[engine.contains("gpu")][hasTime ? rest.rsplit(',').first : rest];
    ++same.count;
    if (timeUs > 0)
      same.timesUs.push_back(timeUs);
  }
  bool onGpu = !calls[1].empty();
  if (!onGpu && !calls[0].empty())
    all.remark(
        "the log is of a CPU, so its shapes are taken and its times are not");
  for (const auto &[line, same] : calls[0])
    if (onGpu)
      all.passOver("primitives that ran on the CPU",
                   same.count / options.passes);
  // A first call takes much longer than the others.
  for (const auto &[line, same] : calls[onGpu])
    addPrimitive(readPrimitive(line),
                 {.weight = same.count / options.passes,
                  .loggedUs = onGpu && !same.timesUs.empty()
                                  ? std::optional(median(same.timesUs))
                                  : std::nullopt},
                 all);
}

} // namespace xetune
