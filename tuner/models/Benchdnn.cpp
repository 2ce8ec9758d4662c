// The input files of oneDNN's benchdnn: options, each of which holds until the
// next `--reset`, and shapes.
#include "codegen/system/Files.h"
#include "space/Error.h"
#include "space/Text.h"
#include "tuner/models/OneDnn.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace xetune {
namespace {

class BenchdnnReader {
public:
  BenchdnnReader(const ExtractOptions &options, Extraction &all)
      : dtype(options.dtype.empty()
                  ? "f16"
                  : toString(parseElementType(options.dtype))),
        all(all) {}
  void read(const std::string &path, StringRef text, int depth);

private:
  void setOption(StringRef word);
  void addShape(StringRef word);

  std::string dtype, driver;
  std::map<std::string, std::string> settings;
  Extraction &all;
};

} // namespace

static StringRef withoutComment(StringRef line) {
  return line.split('#').first.trim().rtrim('\\');
}

static bool isShape(StringRef word) {
  static const llvm::Regex pattern(
      "^([0-9]+(x[0-9]+)+|(g|mb|ic|oc|ih|iw|id)[0-9]+_?[a-z])");
  return pattern.match(word);
}

bool isBenchdnn(std::string_view text) {
  for (StringRef line : llvm::split(text, '\n'))
    if (line = withoutComment(line); !line.empty())
      return line.starts_with("--") || isShape(line) ||
             line.split(' ').first.ends_with("benchdnn");
  return false;
}

void BenchdnnReader::setOption(StringRef word) {
  static const std::map<StringRef, std::string> drivers = {
      {"conv", "convolution"},
      {"ip", "inner_product"},
      {"lnorm", "layer_normalization"}};
  auto [name, values] = word.split('=');
  if (name == "reset")
    settings.clear();
  else if (!word.contains('='))
    driver = drivers.contains(name) ? drivers.at(name) : name.str();
  else
    settings[name == "bia_dt" ? "bia-dt" : name.str()] =
        values.split(',').first;
  if (values.contains(',') && name != "skip-impl")
    all.remark(cat("of the values of --", name, ", only the first is taken"));
}

/// A name may follow, and after that a count, as in 8x64:64x64_n"layer*12".
void BenchdnnReader::addShape(StringRef word) {
  auto [shape, label] = word.split('n');
  auto [name, count] = label.trim('"').rsplit('*');
  Extraction::Found calls;
  if (!llvm::to_float(count, calls.weight) ||
      !(calls.weight > 0 && calls.weight < 1e15))
    calls.weight = 1;
  if (!name.empty())
    calls.names = {name.str()};
  Primitive primitive{.kind = driver,
                      .shape = shape.rtrim('_').str(),
                      .options = settings,
                      .isBackward = settings["dir"].starts_with("BWD")};
  if (driver.empty())
    primitive.kind = shape.contains(':')   ? "matmul"
                     : shape.contains('k') ? "convolution"
                                           : "inner_product";
  if (StringRef rows = settings["mb"];
      !rows.empty() && rows != "0" && shape.contains("ic"))
    primitive.shape += cat("mb", rows);
  if (primitive.kind == "eltwise" || primitive.kind == "binary")
    primitive.options["alg"] =
        cat(primitive.kind, "_", lowercase(settings["alg"]));
  primitive.options.emplace("axis", "1");
  llvm::SmallVector<StringRef> types;
  StringRef(settings[settings.contains("sdt") ? "sdt" : "dt"])
      .split(types, ':', -1, false);
  if (types.empty())
    types.push_back(dtype);
  primitive.tensors = {
      {"src", {types.front().str(), settings["stag"]}},
      {"wei", {types[types.size() / 2].str(), settings["wtag"]}},
      {"dst", {types.back().str(), settings["dtag"]}}};
  // The default direction of a convolution and an inner product has a bias.
  std::string &bias = settings["bia-dt"];
  if (bias.empty() ? primitive.kind != "matmul" &&
                         (settings["dir"].empty() || settings["dir"] == "FWD_B")
                   : bias != "undef")
    primitive.tensors["bia"] = {dtype, ""};
  addPrimitive(primitive, calls, all);
}

void BenchdnnReader::read(const std::string &path, StringRef text, int depth) {
  constexpr int kDeepest = 8;
  for (int number = 1; StringRef line : llvm::split(text, '\n')) {
    llvm::SmallVector<StringRef> words;
    llvm::SplitString(withoutComment(line), words);
    std::string place = cat(path, ":", number++, ": ");
    for (StringRef word : words) {
      if (word.consume_front("--batch=")) {
        std::string inner =
            pathFrom(std::filesystem::path(path).parent_path(), word.str());
        if (std::error_code ignored;
            depth == kDeepest ||
            !std::filesystem::is_regular_file(inner, ignored))
          throw InputError(cat(place, inner,
                               depth == kDeepest ? " is included too deeply"
                                                 : " does not exist"));
        read(inner, readFile(inner), depth + 1);
      } else if (word.consume_front("--")) {
        setOption(word);
      } else if (isShape(word)) {
        addShape(word);
      } else if (!word.ends_with("benchdnn") && !word.starts_with("-")) {
        throw InputError(
            cat(place, "'", word.substr(0, 60),
                "' is neither an option nor a shape, such as 8x64:64x32"));
      }
    }
  }
}

void readBenchdnn(const std::string &path, std::string_view text,
                  const ExtractOptions &options, Extraction &all) {
  BenchdnnReader(options, all).read(path, text, 0);
}

} // namespace xetune
