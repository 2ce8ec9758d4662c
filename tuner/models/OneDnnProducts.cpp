// The problems of oneDNN's matmul, inner product and convolution.
#include "space/Error.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/models/OneDnn.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace xetune {
namespace {

/// The destination of a product, in oneDNN's order of axes.
struct Output {
  Shape shape;
  /// The axes as the kernel stores them, from the outermost.
  Shape order;
  /// The axis along which a bias runs.
  size_t biasAxis;
};

/// An item of "attr-scales" or "attr-zero-points", as in "wei:3:f16:128x1".
struct Quantization {
  StringRef mask, type;
  /// How many elements share a value, along the last two axes.
  Shape group = {1, 1};
};

} // namespace

/// A mask has a bit for each axis along which a tensor varies. benchdnn also
/// has names for masks.
static uint64_t maskOf(StringRef text) {
  static const std::map<StringRef, uint64_t> names = {
      {"", 0},          {"common", 0},    {"host_scalar", 0}, {"per_dim_0", 1},
      {"per_dim_1", 2}, {"per_oc", 2},    {"per_dim_2", 4},   {"per_dim_01", 3},
      {"per_ocic", 3},  {"per_dim_3", 8}, {"per_tensor", ~0}};
  uint64_t mask = 0;
  if (!llvm::to_integer(text, mask, 10) && !names.contains(text))
    throw InputError(cat("its mask '", text, "' is not known"));
  return names.contains(text) ? names.at(text) : mask;
}

/// Whether a tensor with that mask has the same elements as one with `wanted`.
static bool isSameMask(uint64_t mask, uint64_t wanted, const Shape &shape) {
  return llvm::all_of(llvm::seq(shape.size()), [&](size_t axis) {
    return shape[axis] == 1 || ((mask ^ wanted) >> axis & 1) == 0;
  });
}

/// A kernel's epilogue has one bias, one tensor to add and one to multiply by,
/// all of the output's type.
static Strings epilogueOf(const Primitive &primitive, const Output &output,
                          Strings &remarks) {
  std::string out = primitive.tensor("dst").type;
  Strings steps;
  auto combine = [&](StringRef op, const Memory &operand, uint64_t mask) {
    if (op == "add" && !llvm::is_contained(steps, "bias") &&
        isSameMask(mask, uint64_t{1} << output.biasAxis, output.shape)) {
      if (operand.type != out)
        remarks.push_back(
            cat("with a bias of ", out, " for one of ", operand.type));
      steps.emplace_back("bias");
    } else if (!isSameMask(mask, ~0, output.shape) || operand.type != out ||
               !operand.hasOrder(output.shape, output.order)) {
      throw InputError(cat("the operand of its bias or '", op,
                           "' is neither a bias along N nor like its dst"));
    } else if (llvm::is_contained(steps, op)) {
      throw InputError(cat("no kernel has two operands to ", op));
    } else {
      steps.push_back(op.str());
    }
  };
  if (Memory bias = primitive.tensor("bia"); bias.exists())
    combine("add", bias,
            primitive.options.contains("bia_mask")
                ? maskOf(primitive.option("bia_mask"))
                : uint64_t{1} << output.biasAxis);

  llvm::SmallVector<StringRef> postOps;
  primitive.option("attr-post-ops").split(postOps, '+', -1, false);
  for (StringRef postOp : postOps) {
    llvm::SmallVector<StringRef> parts = fieldsOf(postOp, ':', 5);
    std::string lowered = parts[0].lower();
    StringRef name = lowered;
    name.consume_front("binary_");
    // The fields of an activation are alpha, beta and a scale; those of a sum
    // are a scale, a zero point and a type.
    if (std::string activation = activationOf(name, parts[1]);
        !activation.empty() && (parts[3].empty() || isNumber(parts[3], 1)))
      steps.push_back(activation);
    else if (name == "sum" && (parts[1].empty() || isNumber(parts[1], 1)) &&
             isNumber(parts[2], 0) && (parts[3].empty() || parts[3] == out) &&
             !llvm::is_contained(steps, "add"))
      steps.emplace_back("add");
    else if (name == "add" || name == "mul")
      combine(name, {parts[1].str(), parts[3].str(), parts[4].str()},
              maskOf(parts[2]));
    else
      throw InputError(
          cat("no kernel has its post-op '", name, "' with those parameters"));
  }
  return steps;
}

/// By the name of the tensor, which must be among those `allowed`.
static std::map<StringRef, Quantization>
quantizationsOf(const Primitive &primitive, const char *attribute,
                const Strings &allowed) {
  std::map<StringRef, Quantization> all;
  llvm::SmallVector<StringRef> items;
  primitive.option(attribute).split(items, '+', -1, false);
  for (StringRef item : items) {
    auto [tensor, rest] = item.split(':');
    if (tensor == "src0")
      tensor = "src";
    if (!llvm::is_contained(allowed, tensor))
      throw InputError(cat("no kernel has its ", attribute, " of ", tensor));
    Quantization &found = all[tensor] = {.mask = rest.split(':').first};
    // benchdnn puts a value before the type of a single scale.
    for (StringRef part : llvm::split(rest.split(':').second, ':'))
      if (part.contains('x') && llvm::isDigit(part.front()))
        found.group = parseSizes(part);
      else if (!part.empty() && llvm::isAlpha(part.front()) &&
               found.type.empty())
        found.type = part;
  }
  return all;
}

/// How many weights along K share a value, or 0 for all of them.
static int64_t groupSizeOf(const Primitive &primitive,
                           const Quantization &values, size_t rank) {
  if (values.mask == "per_oc" || values.mask == "per_dim_1")
    return 0;
  if (primitive.kind != "matmul" && maskOf(values.mask) > 1)
    throw InputError("its scales or zero points vary along K");
  bool variesAlongK = primitive.kind == "matmul" &&
                      (values.mask == "per_ocic" ||
                       (maskOf(values.mask) >> (rank - 2) & 1) != 0);
  return variesAlongK ? values.group.front() : 0;
}

/// A kernel has one scale for each row of a quantized A.
static void checkRowScales(const Quantization &scales, size_t rank, int64_t k) {
  bool variesAlongK = scales.mask.starts_with("per_oc") ||
                      (maskOf(scales.mask) >> (rank - 1)) != 0;
  if (variesAlongK && scales.group.back() < k)
    throw InputError(cat("its src has a scale for each ", scales.group.back(),
                         " values along K, and a kernel has one for each row"));
}

/// Turns the keys of a matmul into those of a scaled one.
static void addWeightKeys(const Primitive &primitive, size_t rank,
                          Problem::Keys &keys, Strings &remarks) {
  static const std::map<std::string, std::string> formats = {
      {"u4", "int4"},      {"s4", "int4"},        {"u8", "int8"},
      {"s8", "int8"},      {"f8_e4m3", "f8e4m3"}, {"f8_e5m2", "f8e5m2"},
      {"f4_e2m1", "mxfp4"}};
  std::string type = primitive.tensor("src").type;
  std::string weights = primitive.tensor("wei").type;
  if (!formats.contains(weights))
    throw InputError(cat("no kernel multiplies ", type, " by ", weights));
  if (keys.contains("window") || keys["batch"] != Value(int64_t{1}) ||
      keys["transpose_a"] != Value(false))
    throw InputError(
        "only one plain matrix is multiplied by quantized weights");
  keys.erase("batch");
  keys.erase("transpose_a");

  bool hasRowScales = type == "s8";
  auto scales =
      quantizationsOf(primitive, "attr-scales",
                      hasRowScales ? Strings{"src", "wei"} : Strings{"wei"});
  auto zeros = quantizationsOf(primitive, "attr-zero-points", {"wei"});
  bool hasZeros = !zeros.empty() || weights.starts_with('u');
  checkRowScales(scales["src"], rank, std::get<int64_t>(keys["k"]));
  int64_t group = std::gcd(groupSizeOf(primitive, scales["wei"], rank),
                           groupSizeOf(primitive, zeros["wei"], rank));
  bool isMxfp4 = weights == "f4_e2m1";
  if (isMxfp4 != (scales["wei"].type == "e8m0") || (isMxfp4 && group != 32))
    throw InputError("of the weights with f4_e2m1 codes or e8m0 scales, only "
                     "MXFP4 has a kernel");
  if (hasRowScales)
    type = primitive.tensor("dst").type;
  keys["weights"] = formats.at(weights);
  keys["group_size"] = group;
  keys["zero_points"] = hasZeros;
  remarks.push_back(
      cat("with its ", weights, " weights", hasZeros ? ", zero points" : "",
          " and scales converted to the format of a scaled_matmul with ",
          formats.at(weights), " weights and ", isMxfp4 ? "e8m0" : type,
          " scales"));
}

static Problem productOf(const Primitive &primitive, Problem::Keys keys,
                         const Output &output, Strings &remarks) {
  std::string type = primitive.tensor("src").type;
  std::string weights = primitive.tensor("wei").type;
  std::string out = primitive.tensor("dst").type;
  bool hasScales = !primitive.option("attr-scales").empty() ||
                   !primitive.option("attr-zero-points").empty();
  bool isScaled = type != weights || (type == "s8" && hasScales);
  if ((type != "f16" && type != "bf16" && type != "s8") ||
      (out != "f32" && out != "f16" && out != "bf16" &&
       (out != "s32" || isScaled)))
    throw InputError(
        cat("no kernel multiplies ", type, " by ", weights, " into ", out));
  checkSize({"of it", ElementType::I8, output.shape});
  if (!primitive.tensor("dst").hasOrder(output.shape, output.order))
    throw InputError("its dst is transposed, blocked or not dense");
  keys.insert({{"dtype", type == "s8" ? "i8" : type},
               {"out", out == "s32" ? "i32" : out},
               {"epilogue", epilogueOf(primitive, output, remarks)}});
  if (isScaled) {
    addWeightKeys(primitive, output.shape.size(), keys, remarks);
    return {"scaled_matmul", keys};
  }
  if (hasScales)
    throw InputError(cat("no kernel of ", type, " has scales or zero points"));
  return {keys.contains("window") ? "conv2d" : "matmul", keys};
}

/// Whether a matrix is known to be stored with its last two axes swapped.
static bool isTransposed(const Memory &memory, const Shape &shape) {
  Memory fixed = {.tag = memory.tag, .strides = memory.strides};
  Shape swapped = allAxes(shape);
  std::swap(swapped.end()[-1], swapped.end()[-2]);
  return !fixed.isRowMajor(shape) && fixed.hasOrder(shape, swapped);
}

/// A model's weights are put in order once, so their layout needs no refusal.
static void checkLayouts(bool sourceFits, bool weightsFit, Strings &remarks) {
  if (!sourceFits)
    throw InputError("its src is permuted, blocked or not dense");
  if (!weightsFit)
    remarks.emplace_back("with its weights reordered into the kernel's layout");
}

Problem matmulOf(const Primitive &primitive, Strings &remarks) {
  Shapes both = primitive.shapes(2, 2);
  const Shape &a = both[0];
  const Shape &b = both[1];
  size_t rank = a.size();
  bool transposeA = isTransposed(primitive.tensor("src"), a);
  bool transposeB = isTransposed(primitive.tensor("wei"), b);
  checkLayouts(transposeA || primitive.tensor("src").isRowMajor(a),
               transposeB || primitive.tensor("wei").isRowMajor(b), remarks);
  Shape c = a;
  c.back() = b.back();
  if (a.back() != b[rank - 2])
    throw InputError("its shapes do not agree on K");
  // Matrices that share their weights are one taller matrix.
  int64_t m = a[rank - 2];
  size_t batched = rank - 2;
  while (batched > 0 && b[batched - 1] == 1 &&
         (!transposeA || a[batched - 1] == 1))
    m *= a[--batched];
  if (!std::equal(a.begin(), a.begin() + long(batched), b.begin()) ||
      (both.size() > 2 && both[2] != c))
    throw InputError("it broadcasts one of its matrices across a batch");
  return productOf(primitive,
                   {{"batch", product({a.begin(), a.begin() + long(batched)})},
                    {"m", m},
                    {"n", b.back()},
                    {"k", a.back()},
                    {"transpose_a", transposeA},
                    {"transpose_b", transposeB}},
                   {.shape = c, .order = allAxes(c), .biasAxis = rank - 1},
                   remarks);
}

Problem innerProductOf(const Primitive &primitive, Strings &remarks) {
  Config sizes = namedSizes(primitive.shape);
  sizes.emplace("mb", 2);
  // A cube or a square names only its first side.
  Shape source = {sizes["mb"], sizes["ic"]};
  for (const char *side : {"id", "ih", "iw"})
    if (sizes.contains(side) || source.size() > 2)
      source.push_back(sizes.emplace(side, source.back()).first->second);
  Shape weights = source;
  weights.front() = sizes["oc"];
  if (std::ranges::count(source, 0) || sizes["oc"] == 0)
    throw InputError("its tensors are empty");
  checkSize({"of it", ElementType::I8, source});
  checkSize({"of it", ElementType::I8, weights});

  // K is all the axes but the first, in whichever order the source has them.
  std::optional<Shape> order = primitive.tensor("src").order(source);
  Shape inner = order.value_or(Shape());
  std::erase(inner, 0);
  auto has = [&](const char *name, const Shape &shape, bool outerFirst) {
    Shape axes = inner;
    axes.insert(outerFirst ? axes.begin() : axes.end(), 0);
    return primitive.tensor(name).hasOrder(shape, axes);
  };
  bool transposeA = !has("src", source, true);
  bool transposeB = has("wei", weights, true);
  checkLayouts(!transposeA || has("src", source, false),
               transposeB || has("wei", weights, false), remarks);
  return productOf(
      primitive,
      {{"batch", 1},
       {"m", sizes["mb"]},
       {"n", sizes["oc"]},
       {"k", product(source) / sizes["mb"]},
       {"transpose_a", transposeA},
       {"transpose_b", transposeB}},
      {.shape = {sizes["mb"], sizes["oc"]}, .order = {0, 1}, .biasAxis = 1},
      remarks);
}

/// benchdnn lets a square image name one side, and works out a missing padding
/// or output size. oneDNN counts a dilation from 0.
static void completeConvolution(Config &sizes) {
  if (!sizes.contains("ih"))
    sizes.insert({{"ih", 1},
                  {"kh", 1},
                  {"sh", sizes.emplace("sw", 1).first->second},
                  {"dh", sizes["dw"]}});
  else if (!sizes.contains("iw"))
    for (std::string letter : {"i", "o", "k", "s", "d", "p"})
      if (sizes.contains(letter + "h"))
        sizes[letter + "w"] = sizes[letter + "h"];
  sizes.insert({{"mb", 2}, {"sh", 1}, {"sw", 1}});
  for (std::string side : {"h", "w"}) {
    int64_t stride = std::max<int64_t>(sizes["s" + side], 1);
    int64_t room =
        sizes["i" + side] - (sizes["k" + side] - 1) * (sizes["d" + side] + 1);
    if (sizes.contains("o" + side))
      sizes.emplace("p" + side,
                    ((sizes["o" + side] - 1) * stride + 1 - room) / 2);
    int64_t places = ceilDiv(room + 2 * sizes["p" + side], stride);
    if (sizes.emplace("o" + side, places).first->second != places)
      throw InputError("its padding differs between two opposite edges");
  }
}

Problem convolutionOf(const Primitive &primitive, Strings &remarks) {
  Config sizes = namedSizes(primitive.shape);
  if (sizes["g"] > 1 || sizes.contains("id"))
    throw InputError("it has groups, or three dimensions");
  bool isLine = !sizes.contains("ih");
  completeConvolution(sizes);
  auto shapeOf = [&](const char *first, const char *second,
                     const std::string &letter) {
    Shape shape = {sizes[first], sizes[second], sizes[letter + "w"]};
    if (!isLine)
      shape.insert(shape.begin() + 2, sizes[letter + "h"]);
    if (std::ranges::min(shape) < 1)
      throw InputError("its tensors are empty");
    checkSize({"of it", ElementType::I8, shape});
    return shape;
  };
  Shape x = shapeOf("mb", "ic", "i");
  Shape y = shapeOf("mb", "oc", "o");
  Shape order = isLine ? Shape{0, 2, 1} : Shape{0, 2, 3, 1};
  Shape ofWeights = isLine ? Shape{2, 1, 0} : Shape{2, 3, 1, 0};
  bool channelsLast = primitive.tensor("src").hasOrder(x, order) &&
                      primitive.tensor("dst").hasOrder(y, order);
  if (!channelsLast && primitive.tensor("src").isRowMajor(x))
    order = ofWeights = allAxes(x);
  checkLayouts(
      primitive.tensor("src").hasOrder(x, order),
      primitive.tensor("wei").hasOrder(shapeOf("oc", "ic", "k"), ofWeights),
      remarks);
  return productOf(primitive,
                   {{"batch", sizes["mb"]},
                    {"height", sizes["ih"]},
                    {"width", sizes["iw"]},
                    {"channels", sizes["ic"]},
                    {"filters", sizes["oc"]},
                    {"window", Shape{sizes["kh"], sizes["kw"]}},
                    {"stride", Shape{sizes["sh"], sizes["sw"]}},
                    {"dilation", Shape{sizes["dh"] + 1, sizes["dw"] + 1}},
                    {"padding", Shape{sizes["ph"], sizes["pw"]}},
                    {"layout", channelsLast ? "nhwc" : "nchw"}},
                   {.shape = y, .order = order, .biasAxis = 1}, remarks);
}

} // namespace xetune
