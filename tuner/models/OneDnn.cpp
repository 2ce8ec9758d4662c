#include "tuner/models/OneDnn.h"

#include "space/Error.h"
#include "space/Family.h"
#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace xetune {
namespace {

/// Its functions throw `InputError` with the reason why there is no kernel.
class Translator {
public:
  Translator(const Primitive &primitive, Extraction &all)
      : primitive(primitive), all(all) {}
  Problem problem();

private:
  Primitive::Memory tensor(const std::string &name) const {
    auto found = primitive.tensors.find(name);
    return found == primitive.tensors.end() ? Primitive::Memory()
                                            : found->second;
  }
  StringRef option(const std::string &name) const {
    auto found = primitive.options.find(name);
    return found == primitive.options.end() ? StringRef() : found->second;
  }
  /// What an attribute such as "src:0+wei:3:f16:128x1" says of a tensor.
  std::optional<StringRef> attributeOf(const char *name,
                                       StringRef tensor) const;
  Shapes shapes(size_t count, size_t leastRank) const;
  std::string inputType(const std::string &name) const;
  /// With one row, a vector along `biasAxis` is all of the output.
  Strings epilogue(size_t biasAxis, bool hasOneRow) const;

  Problem product(Problem::Keys keys, size_t biasAxis) const;
  Problem matmul() const;
  Problem innerProduct() const;
  Problem convolution() const;
  Problem attention() const;
  Problem rows() const;
  Problem elementwise() const;

  const Primitive &primitive;
  Extraction &all;
};

} // namespace

std::optional<StringRef> Translator::attributeOf(const char *name,
                                                 StringRef tensor) const {
  for (StringRef part : llvm::split(option(name), '+'))
    if (part.starts_with(tensor))
      return part;
  return std::nullopt;
}

static int64_t sizeOf(StringRef text) {
  int64_t size = 0;
  if (!llvm::to_integer(text, size, 10) || size < 0 || size > kMaxSize)
    throw InputError("its shape is not a list of known sizes");
  return size;
}

Shapes Translator::shapes(size_t count, size_t leastRank) const {
  Shapes each;
  for (StringRef text : llvm::split(primitive.shape, ':')) {
    Shape &shape = each.emplace_back();
    for (StringRef size : llvm::split(text, 'x'))
      shape.push_back(sizeOf(size));
    if (shape.size() < leastRank || shape.size() != each.front().size() ||
        std::ranges::count(shape, 0))
      throw InputError("its tensors are empty, or of an unusual rank");
    checkSize({"of it", ElementType::I8, shape});
  }
  if (each.size() < count)
    throw InputError("its shape lacks a tensor");
  return each;
}

/// Of a descriptor such as "mb8_ic64oc64_ih56kh3".
static Config namedSizes(StringRef text) {
  Config sizes;
  while (!(text = text.ltrim('_')).empty()) {
    StringRef name = text.take_while(llvm::isAlpha);
    StringRef digits = text.substr(name.size()).take_while(llvm::isDigit);
    sizes[name.str()] = sizeOf(digits);
    text = text.substr(name.size() + digits.size());
  }
  return sizes;
}

/// A tag lists the dimensions from the outermost. A blocked one has digits.
static bool isTransposed(StringRef tag, const Shape &shape) {
  auto last = char('a' + shape.size() - 1);
  return tag.size() == shape.size() &&
         tag.find(last) < tag.find(char(last - 1)) && shape.back() > 1 &&
         shape.end()[-2] > 1;
}

std::string Translator::inputType(const std::string &name) const {
  std::string type = tensor(name).type;
  // This lets oneDNN round f32 inputs.
  if (StringRef mode = option("attr-fpmath").split(':').first;
      type == "f32" && (mode == "f16" || mode == "bf16"))
    return mode.str();
  return type == "s8" || type == "u8" ? "i8" : type;
}

Strings Translator::epilogue(size_t biasAxis, bool hasOneRow) const {
  static const std::map<StringRef, std::string> functions = {
      {"relu", "relu"},           {"relu:0", "relu"},  {"gelu_erf", "gelu"},
      {"gelu_tanh", "gelu_tanh"}, {"swish:1", "silu"}, {"sum", "add"}};
  Strings steps;
  if (primitive.tensors.contains("bia") && tensor("bia").type != "undef")
    steps.emplace_back("bias");
  for (StringRef step : llvm::split(option("attr-post-ops"), '+')) {
    std::ignore =
        step.consume_front("eltwise_") || step.consume_front("binary_");
    auto [name, rest] = step.split(':');
    StringRef mask = rest.split(':').second.split(':').first;
    bool isVector =
        mask == cat(1 << biasAxis) || (mask == "per_oc" && biasAxis == 1);
    bool isScalar = mask.empty() || mask == "0" || mask == "common";
    if (functions.contains(step))
      steps.push_back(functions.at(step));
    else if (name == "add" && !isScalar)
      steps.emplace_back(isVector ? "bias" : "add");
    else if (name == "mul" && !isScalar && (!isVector || hasOneRow))
      steps.emplace_back("mul");
    else if (!step.empty())
      all.remark(cat("a ", primitive.kind, " is taken without its post-op '",
                     name, "', which no kernel has in that form"));
  }
  return steps;
}

Problem Translator::product(Problem::Keys keys, size_t biasAxis) const {
  static const std::map<std::string, std::string> formats = {
      {"u4", "int4"},        {"s4", "int4"},        {"i8", "int8"},
      {"f8_e4m3", "f8e4m3"}, {"f8_e5m2", "f8e5m2"}, {"f4_e2m1", "mxfp4"}};
  std::string type = inputType("src");
  std::string weights = inputType("wei");
  std::string out = tensor("dst").type == "s32" ? "i32" : tensor("dst").type;
  bool isScaled = type != weights;
  if ((type != "f16" && type != "bf16" && (type != "i8" || isScaled)) ||
      (isScaled && !formats.contains(weights)) ||
      (out != "f32" && out != "f16" && out != "bf16" && out != "i32"))
    throw InputError(cat("no kernel multiplies ", tensor("src").type, " by ",
                         tensor("wei").type, " into ", tensor("dst").type));
  keys.insert(
      {{"dtype", type},
       {"out", out},
       {"epilogue", epilogue(biasAxis, keys.contains("m") &&
                                           keys["m"] == Value(int64_t{1}))}});
  if (!isScaled) {
    if (!option("attr-scales").empty() || !option("attr-zero-points").empty())
      all.remark(cat("a ", primitive.kind, " of ", type,
                     " is taken without its scales and zero points"));
    return {"matmul", keys};
  }
  if (keys.contains("window") || keys["batch"] != Value(int64_t{1}) ||
      keys["transpose_a"] != Value(false))
    throw InputError(
        "only one plain matrix is multiplied by quantized weights");
  keys.erase("batch");
  keys.erase("transpose_a");
  StringRef groups =
      attributeOf("attr-scales", "wei").value_or("").rsplit(':').second;
  keys["weights"] = formats.at(weights);
  keys["group_size"] =
      groups.contains('x') ? sizeOf(groups.split('x').first) : 0;
  keys["zero_points"] =
      attributeOf("attr-zero-points", "wei").has_value() || weights == "u4";
  return {"scaled_matmul", keys};
}

Problem Translator::matmul() const {
  Shapes both = shapes(2, 2);
  Shape &a = both[0];
  Shape &b = both[1];
  size_t rank = a.size();
  bool transposeA = isTransposed(tensor("src").tag, a);
  if (a.back() != b[rank - 2])
    throw InputError("its shapes do not agree on K");
  // Matrices that share their weights are one taller matrix.
  int64_t m = a[rank - 2];
  size_t batched = rank - 2;
  while (batched > 0 && b[batched - 1] == 1 &&
         (!transposeA || a[batched - 1] == 1))
    m *= a[--batched];
  if (!std::equal(a.begin(), a.begin() + long(batched), b.begin()))
    throw InputError("it broadcasts one of its matrices across a batch");
  return product(
      {{"batch", xetune::product({a.begin(), a.begin() + long(batched)})},
       {"m", m},
       {"n", b.back()},
       {"k", a.back()},
       {"transpose_a", transposeA},
       {"transpose_b", isTransposed(tensor("wei").tag, b)}},
      rank - 1);
}

Problem Translator::innerProduct() const {
  Config sizes = namedSizes(primitive.shape);
  sizes.insert({{"mb", 2}, {"id", 1}, {"ih", 1}});
  sizes.emplace("iw", sizes["ih"]);
  Shape inputs = {sizes["ic"], sizes["id"], sizes["ih"], sizes["iw"]};
  checkSize({"of it", ElementType::I8, inputs});
  return product({{"batch", 1},
                  {"m", sizes["mb"]},
                  {"n", sizes["oc"]},
                  {"k", xetune::product(inputs)},
                  {"transpose_a", false},
                  {"transpose_b", !tensor("wei").tag.starts_with("b")}},
                 1);
}

/// benchdnn lets a square image name one side, and works out a missing padding
/// or output size. oneDNN counts a dilation from 0.
Problem Translator::convolution() const {
  Config sizes = namedSizes(primitive.shape);
  if (sizes["g"] > 1 || sizes.contains("id"))
    throw InputError("it has groups, or three dimensions");
  bool isLine = !sizes.contains("ih");
  if (isLine)
    sizes.insert({{"ih", 1},
                  {"kh", 1},
                  {"sh", sizes.emplace("sw", 1).first->second},
                  {"dh", sizes["dw"]}});
  else if (!sizes.contains("iw"))
    for (std::string letter : {"i", "o", "k", "s", "d", "p"})
      if (sizes.contains(letter + "h"))
        sizes.emplace(letter + "w", sizes[letter + "h"]);
  sizes.insert({{"mb", 2}, {"sh", 1}, {"sw", 1}});
  for (std::string side : {"h", "w"}) {
    int64_t stride = std::max<int64_t>(sizes["s" + side], 1);
    int64_t room =
        sizes["i" + side] - (sizes["k" + side] - 1) * (sizes["d" + side] + 1);
    if (sizes.contains("o" + side))
      sizes.emplace("p" + side,
                    std::max<int64_t>(
                        0, ((sizes["o" + side] - 1) * stride + 1 - room) / 2));
    int64_t places = ceilDiv(room + 2 * sizes["p" + side], stride);
    if (sizes.emplace("o" + side, places).first->second != places)
      throw InputError("its padding differs between two opposite edges");
  }
  if (sizes["sh"] != sizes["sw"] || sizes["dh"] != sizes["dw"] ||
      sizes["ph"] != sizes["pw"])
    throw InputError("its stride, dilation or padding differs between the "
                     "height and the width");
  std::string tag = tensor("src").tag;
  bool channelsFirst =
      tag == "abcd" || tag == "abc" || tag == "abx" || tag == "nchw";
  Problem problem = product({{"batch", sizes["mb"]},
                             {"height", sizes["ih"]},
                             {"width", sizes["iw"]},
                             {"channels", sizes["ic"]},
                             {"filters", sizes["oc"]},
                             {"window", Shape{sizes["kh"], sizes["kw"]}},
                             {"stride", sizes["sh"]},
                             {"dilation", sizes["dh"] + 1},
                             {"padding", sizes["ph"]},
                             {"layout", channelsFirst ? "nchw" : "nhwc"}},
                            1);
  problem.kernel = "conv2d";
  return problem;
}

/// The shapes are those of Q, of the transpose of K, and of V.
Problem Translator::attention() const {
  Shapes each = shapes(3, 4);
  const Shape &q = each[0];
  const Shape &v = each[2];
  if (q.size() != 4 || q[3] != v[3] ||
      tensor("key").type != tensor("query").type ||
      tensor("val").type != tensor("query").type)
    throw InputError("its keys or values are quantized, or differ from its "
                     "queries in their size");
  return {"attention",
          {{"batch", q[0]},
           {"heads", q[1]},
           {"kv_heads", v[1]},
           {"seq", q[2]},
           {"kv_seq", v[2]},
           {"head_dim", q[3]},
           {"dtype", tensor("query").type},
           {"causal", option("msk").starts_with("causal")},
           {"mask",
            primitive.tensors.contains("msk") && tensor("msk").type != "undef"},
           {"layout", tensor("query").tag == "acbd" ? "bshd" : "bhsd"}}};
}

Problem Translator::rows() const {
  Shape shape = shapes(1, 1).front();
  if (primitive.kind != "softmax")
    return {option("flags").contains('M') ? "rmsnorm" : "layernorm",
            {{"shape", shape}, {"dtype", tensor("src").type}}};
  auto axis = size_t(sizeOf(option("axis")));
  if (option("alg").contains_insensitive("log") || axis >= shape.size() ||
      xetune::product({shape.begin() + long(axis) + 1, shape.end()}) != 1)
    throw InputError("it is a logarithm, or not over the last axis");
  shape.resize(axis + 1);
  return {"softmax", {{"shape", shape}, {"dtype", tensor("src").type}}};
}

Problem Translator::elementwise() const {
  static const std::map<std::string, std::string> ops = {
      {"eltwise_relu 0", "relu"},
      {"eltwise_gelu_erf 0", "gelu"},
      {"eltwise_swish 1", "silu"},
      {"binary_add 0", "add"},
      {"binary_mul 0", "mul"}};
  std::string function =
      cat(option("alg"), " ", option("alpha").empty() ? "0" : option("alpha"));
  if (!ops.contains(function) || !option("attr-post-ops").empty())
    throw InputError(
        cat("no kernel computes ", option("alg"),
            option("attr-post-ops").empty() ? "" : " with post-ops"));
  Shapes each = shapes(primitive.kind == "binary" ? 2 : 1, 1);
  Shape repeated;
  for (size_t axis = 0; axis < each[0].size(); ++axis) {
    if (each.back()[axis] != each[0][axis] && each.back()[axis] != 1)
      throw InputError("it broadcasts its first operand");
    if (each.back()[axis] != each[0][axis])
      repeated.push_back(int64_t(axis));
  }
  return {"elementwise",
          {{"op", ops.at(function)},
           {"shape", each[0]},
           {"dtype", tensor("src").type},
           {"broadcast", repeated}}};
}

Problem Translator::problem() {
  static const std::map<std::string, Problem (Translator::*)() const> kinds = {
      {"matmul", &Translator::matmul},
      {"inner_product", &Translator::innerProduct},
      {"convolution", &Translator::convolution},
      {"sdpa", &Translator::attention},
      {"softmax", &Translator::rows},
      {"layer_normalization", &Translator::rows},
      {"eltwise", &Translator::elementwise},
      {"binary", &Translator::elementwise}};
  if (primitive.isBackward || !kinds.contains(primitive.kind))
    throw InputError(primitive.isBackward ? "it is a backward pass"
                                          : "no family is of this kind");
  return canonical((this->*kinds.at(primitive.kind))());
}

void addPrimitive(const Primitive &primitive, Extraction::Found calls,
                  Extraction &all) try {
  calls.problem = Translator(primitive, all).problem();
  if (calls.names.empty()) {
    std::string name = cat(primitive.kind, "_", primitive.shape);
    std::ranges::replace(name, ':', '_');
    calls.names = {name};
  }
  all.add(calls);
} catch (const InputError &error) {
  all.passOver(cat(primitive.kind, ": ", error.what()), calls.weight,
               calls.weight * calls.loggedUs.value_or(0));
}

} // namespace xetune
