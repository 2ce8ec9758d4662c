// The input files of oneDNN's benchdnn: options, each of which holds until the
// next `--reset`, and shapes. The syntax follows oneDNN's tests/benchdnn.
#include "space/Error.h"
#include "space/Text.h"
#include "tuner/models/BatchFile.h"
#include "tuner/models/OneDnn.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using llvm::StringRef;

namespace xetune {
namespace {

struct Driver {
  /// The kind of primitive, as the verbose log calls it.
  StringRef kind;
  /// Its tensors, in the order of `--dt` and `--strides`.
  std::vector<StringRef> tensors;
  /// Its options, besides the attributes.
  std::vector<StringRef> options;
};

class BenchdnnReader {
public:
  BenchdnnReader(const ExtractOptions &options, Extraction &all)
      : dtype(options.dtype.empty()
                  ? "f16"
                  : toString(parseElementType(options.dtype))),
        all(all) {}
  void read(const BatchFile::Word &word);

private:
  StringRef setting(const std::string &name, StringRef absent = {}) const {
    auto found = settings.find(name);
    return found == settings.end() ? absent : found->second;
  }
  void setOption(StringRef word);
  std::string guessDriver(const BatchFile::Word &word, StringRef shape);
  void setTensors(const Driver &driver, Primitive &primitive) const;
  Primitive primitiveOf(const Driver &driver, StringRef shape) const;
  void addShape(const BatchFile::Word &word);

  std::string dtype, driverName;
  std::map<std::string, std::string> settings;
  Extraction &all;
};

} // namespace

/// The drivers whose primitives some family computes.
static const std::map<StringRef, Driver> &drivers() {
  static const std::vector<StringRef> ofLayers = {
      "dir",  "dt",      "cfg",    "stag", "wtag",
      "dtag", "strides", "bia-dt", "mb",   "alg"};
  static const std::map<StringRef, Driver> all = {
      {"matmul",
       {"matmul",
        {"src", "wei", "dst"},
        {"dt", "cfg", "stag", "wtag", "dtag", "strides", "bia-dt", "bia_mask",
         "runtime_dims_masks"}}},
      {"conv", {"convolution", {"src", "wei", "dst"}, ofLayers}},
      {"ip", {"inner_product", {"src", "wei", "dst"}, ofLayers}},
      {"sdpa",
       {"sdpa",
        {"query", "key", "val", "dst"},
        {"dir", "dt", "qtag", "ktag", "vtag", "dtag", "mask", "mdt", "scale"}}},
      {"softmax",
       {"softmax",
        {"src", "dst"},
        {"dir", "sdt", "ddt", "stag", "dtag", "alg", "axis", "mb"}}},
      {"lnorm",
       {"layer_normalization",
        {"src", "dst"},
        {"dir", "dt", "tag", "stat_tag", "ss_dt", "flags"}}},
      {"eltwise",
       {"eltwise",
        {"src"},
        {"dir", "dt", "tag", "alg", "alpha", "beta", "mb"}}},
      {"binary",
       {"binary",
        {"src", "src1", "dst"},
        {"sdt", "ddt", "stag", "dtag", "strides", "alg"}}}};
  return all;
}

/// Whether an option only says how benchdnn runs and checks a problem.
static bool isAboutRunning(StringRef name) {
  static const llvm::Regex pattern(
      "^(allow-enum-tags-only|attr-same-pd-check|buffer-prefix|canonical|"
      "check-ref-impl|cold-cache|cpu-isa-hints|ctx-.*|engine|execution-mode|"
      "fast-ref.*|(global-)?(skip-)?impl|inplace|mem-check|memory-kind|mode.*|"
      "num-streams|perf-template|.*-per-prb|start|stream-kind|summary|"
      "verbose)$");
  return pattern.match(name);
}

static bool isShape(StringRef word) {
  static const llvm::Regex pattern(
      "^([0-9]+[x:][0-9]|(g|mb|[io][cdhw]|k[dhw])[0-9]+_?[a-z])");
  return pattern.match(word);
}

bool isBenchdnn(std::string_view text) {
  for (StringRef line = text; !(line = line.ltrim()).empty();
       line = line.substr(line.find_first_of("\r\n")))
    if (StringRef word = llvm::getToken(line).first; !word.starts_with("#"))
      return word.starts_with("--") || isShape(word.take_front(64)) ||
             word.ends_with("benchdnn");
  return false;
}

void BenchdnnReader::setOption(StringRef word) {
  auto [name, values] = word.split('=');
  if (name == "reset") {
    settings.clear();
  } else if (isAboutRunning(name)) {
    return;
  } else if (name == "match") {
    all.remark("--match is not applied, so every shape is read");
  } else if (!word.contains('=')) {
    // Each driver is a run of its own.
    if (!driverName.empty() && driverName != name)
      settings.clear();
    driverName = name;
  } else {
    std::string key = name == "bia_dt" ? "bia-dt" : name.str();
    settings[key] = values.split(',').first.trim("\"'");
    // An empty value asks for the default.
    if (settings[key].empty())
      settings.erase(key);
    if (values.contains(','))
      all.remark(cat("of the values of --", name, ", only the first is taken"));
  }
}

/// oneDNN keeps each driver's files in a folder such as inputs/deconv.
static StringRef driverOfFolder(StringRef path) {
  StringRef folder = llvm::sys::path::parent_path(path);
  StringRef name = llvm::sys::path::filename(folder);
  static const llvm::Regex withoutFamily(
      "(^|/)(deconv|inputs/(bnorm|brgemm|concat|gnorm|lrn|pool|prelu|reduction|"
      "reorder|resampling|rnn|shuffle|sum|zeropad))$");
  return drivers().contains(name) || withoutFamily.match(folder) ? name : "";
}

/// A convolution's output is seldom larger than its input.
static bool mayBeDeconvolution(StringRef word, Config sizes) {
  return word.contains_insensitive("deconv") || sizes["od"] > sizes["id"] ||
         sizes["oh"] > sizes["ih"] || sizes["ow"] > sizes["iw"];
}

/// benchdnn takes the driver from its command line, so most files name none,
/// and several drivers spell their shapes alike. Returns nothing if the shape
/// and the options leave a real doubt.
std::string BenchdnnReader::guessDriver(const BatchFile::Word &word,
                                        StringRef shape) {
  auto takesOptions = [&](StringRef name) {
    return llvm::all_of(llvm::make_first_range(settings), [&](StringRef key) {
      return key.starts_with("attr-") ||
             llvm::is_contained(drivers().at(name).options, key);
    });
  };
  std::string algorithm = setting("alg").lower();
  if (!llvm::isDigit(shape.front())) {
    Config sizes = namedSizes(shape);
    if (!sizes.contains("oc") || !takesOptions("conv"))
      return "";
    if (!shape.contains('k'))
      return "ip";
    if (mayBeDeconvolution(word.text, sizes) ||
        llvm::sys::path::filename(word.path).contains("deconv"))
      return "";
    all.remark("no driver is named, so shapes with a window are taken as those "
               "of --conv, and not of --deconv");
    return "conv";
  }
  Shapes each;
  for (StringRef text : llvm::split(shape, ':'))
    each.push_back(parseSizes(text));
  const Shape &a = each.front();
  if (each.size() == 1)
    return StringRef(algorithm).contains("softmax")        ? "softmax"
           : settings.contains("flags")                    ? "lnorm"
           : !algorithm.empty() && takesOptions("eltwise") ? "eltwise"
                                                           : "";
  // A reduction also has two shapes and an --alg, but it has one source.
  if (each.size() == 2 && !algorithm.empty() && takesOptions("binary") &&
      (algorithm == "add" || a == each[1] || setting("sdt").contains(':')))
    return "binary";
  const Shape &b = each[1];
  if (a.size() < 2 || b.size() != a.size() || a.back() != b.end()[-2] ||
      each.back().size() != a.size())
    return "";
  // The third shape is a matmul's result, or attention's values.
  const Shape &c = each.back();
  bool isMatmul = takesOptions("matmul") &&
                  (each.size() == 2 ||
                   (c.end()[-2] == a.end()[-2] && c.back() == b.back()));
  bool isAttention = takesOptions("sdpa") && each.size() == 3 &&
                     a.size() == 4 && c.end()[-2] == b.back();
  if (isMatmul == isAttention)
    return "";
  if (isMatmul && each.size() == 2 && a == b && takesOptions("binary"))
    all.remark("no driver is named, so two equal shapes are taken as those of "
               "--matmul, and not of --binary");
  return isMatmul ? "matmul" : "sdpa";
}

/// The older `--cfg` runs the types together, as in "bf16bf16f32".
static std::string separateTypes(StringRef types) {
  std::string separated;
  for (char letter : types) {
    if (!separated.empty() && llvm::isDigit(separated.back()) &&
        llvm::isAlpha(letter))
      separated += ':';
    separated += letter;
  }
  return separated;
}

void BenchdnnReader::setTensors(const Driver &driver,
                                Primitive &primitive) const {
  size_t count = driver.tensors.size();
  std::string cfg = separateTypes(setting("cfg", dtype));
  auto types = fieldsOf(setting("dt", setting("sdt", cfg)), ':', count);
  // One type stands for all. With --sdt, the result has a default of its own.
  std::ranges::replace(types, StringRef(), StringRef(types.front()));
  if (settings.contains("sdt") || settings.contains("ddt"))
    types[count - 1] = setting("ddt", "f32");
  auto strides = fieldsOf(setting("strides"), ':', count);
  auto sources = fieldsOf(setting("stag", setting("tag")), ':', 2);
  const std::map<StringRef, StringRef> tags = {
      {"src", sources[0]},
      {"src1", sources[1]},
      {"wei", setting("wtag")},
      {"query", setting("qtag", "abx")},
      {"key", setting("ktag", "abx")},
      {"val", setting("vtag", "abx")},
      {"dst", setting("dtag", driver.kind == "sdpa"      ? "abx"
                              : settings.contains("tag") ? sources[1]
                                                         : "")}};
  for (auto [i, name] : llvm::enumerate(driver.tensors))
    primitive.tensors[name.str()] = {types[i].str(), tags.at(name).str(),
                                     strides[i].str()};

  // The default direction of a convolution and an inner product has a bias.
  bool impliesBias = llvm::is_contained(driver.options, "bia-dt") &&
                     driver.kind != "matmul" &&
                     setting("dir", "FWD_B").equals_insensitive("FWD_B");
  primitive.tensors["bia"].type =
      setting("bia-dt", impliesBias ? "f32" : "undef");
  if (setting("flags").contains('C'))
    primitive.tensors["scale"].type = setting("ss_dt", "f32");
  if (setting("mask").starts_with("buffer"))
    primitive.tensors["msk"].type = setting("mdt", "f32");
}

Primitive BenchdnnReader::primitiveOf(const Driver &driver,
                                      StringRef shape) const {
  Primitive primitive{
      .kind = driver.kind.str(), .shape = shape.str(), .options = settings};
  setTensors(driver, primitive);
  std::string direction = setting("dir").upper();
  primitive.direction = direction.starts_with("BWD") ? "backward"
                        : direction == "FWD_I"       ? "forward_inference"
                                                     : "forward_training";
  if (StringRef rows = setting("mb", "0"); rows != "0")
    primitive.shape = llvm::isDigit(shape.front())
                          ? cat(rows, shape.drop_while(llvm::isDigit))
                          : cat(shape, "mb", rows);
  auto &options = primitive.options;
  if (driver.kind == "matmul") {
    options.emplace("bia_mask", "2");
  } else if (driver.kind == "softmax") {
    options.emplace("axis", "1");
  } else if (driver.kind == "eltwise" || driver.kind == "binary") {
    std::string name =
        setting("alg", driver.kind == "binary" ? "add" : "relu").lower();
    options["alg"] =
        name.starts_with(driver.kind) ? name : cat(driver.kind, "_", name);
  } else if (driver.kind == "sdpa") {
    StringRef mask = setting("mask");
    options["msk"] = mask == "buffer"             ? "each"
                     : mask.starts_with("buffer") ? cat("shared_", mask)
                                                  : mask.str();
    options["scl"] = "usual";
  }
  return primitive;
}

/// Layers with their counts may follow a shape, as in n"up*12&down*4".
static Extraction::Found callsOf(StringRef label) {
  llvm::SmallVector<StringRef> layers;
  label.trim("\\\"'").split(layers, '&', -1, false);
  Extraction::Found calls{.weight = layers.empty() ? 1.0 : 0.0};
  for (StringRef layer : layers) {
    auto [name, digits] = layer.rsplit('*');
    double count = 1;
    if (!llvm::to_float(digits, count) || !(count > 0 && count < 1e15)) {
      name = layer;
      count = 1;
    }
    calls.weight += count;
    if (!name.empty())
      calls.names.push_back(name.str());
  }
  return calls;
}

void BenchdnnReader::addShape(const BatchFile::Word &word) {
  auto [sizes, label] = StringRef(word.text).split('n');
  StringRef shape = sizes.rtrim('_');
  Extraction::Found calls = callsOf(label);
  std::string name =
      driverName.empty() ? driverOfFolder(word.path).str() : driverName;
  auto driver = drivers().find(name);
  if (!name.empty() && driver == drivers().end())
    return all.passOver(cat(name, ": no family is of this kind"), calls.weight);
  bool isOneSize =
      !name.empty() && !shape.empty() && llvm::all_of(shape, llvm::isDigit);
  if (!isShape(shape) && !isOneSize)
    word.fail(cat("'", word.text.substr(0, 60),
                  "' is neither an option nor a shape, such as 8x64:64x32"));
  try {
    if (name.empty())
      driver = drivers().find(guessDriver(word, shape));
  } catch (const InputError &error) {
    return all.passOver(cat("a shape: ", error.what()), calls.weight);
  }
  if (driver == drivers().end())
    word.fail(cat("cannot tell which driver '", word.text.substr(0, 60),
                  "' is for; put one such as --matmul, --conv, --deconv or "
                  "--binary before it"));
  for (StringRef option : llvm::make_first_range(settings))
    if (!option.starts_with("attr-") &&
        !llvm::is_contained(driver->second.options, option))
      return all.passOver(
          cat(driver->second.kind, ": no kernel has its --", option),
          calls.weight);
  addPrimitive(primitiveOf(driver->second, shape), calls, all);
}

void BenchdnnReader::read(const BatchFile::Word &word) {
  if (word.text.starts_with("--"))
    setOption(StringRef(word.text).drop_front(2));
  else if (word.text.ends_with("benchdnn"))
    settings.clear();
  else if (!word.text.starts_with("-v"))
    addShape(word);
}

void readBenchdnn(const std::string &path, std::string_view text,
                  const ExtractOptions &options, Extraction &all) {
  BatchFile file(path, text);
  BenchdnnReader reader(options, all);
  for (const BatchFile::Word *word : file.words())
    reader.read(*word);
}

} // namespace xetune
