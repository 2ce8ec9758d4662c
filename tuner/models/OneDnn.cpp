// The problem of each kind of primitive. Those of products are in
// OneDnnProducts.cpp.
#include "tuner/models/OneDnn.h"

#include "space/Error.h"
#include "space/Family.h"
#include "space/Text.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace xetune {

/// Refuses every attribute that changes the result, but for those in `handled`.
static void checkAttributes(const Primitive &primitive,
                            llvm::ArrayRef<StringRef> handled) {
  constexpr std::array<StringRef, 4> kHarmless = {
      "attr-scratchpad", "attr-deterministic", "attr-fpmath", "attr-acc-mode"};
  for (const auto &[name, value] : primitive.options)
    if (name.starts_with("attr-") && !value.empty() &&
        !llvm::is_contained(handled, name) &&
        (!llvm::is_contained(kHarmless, name) ||
         (name == "attr-acc-mode" && value == "f16")))
      throw InputError(cat("no kernel has its ", name));
}

/// The one type of those of the tensors that the primitive has.
static std::string commonType(const Primitive &primitive,
                              const Strings &names) {
  std::string type = primitive.tensor(names.front()).type;
  for (const std::string &name : names)
    if (Memory other = primitive.tensor(name);
        other.exists() && other.type != type)
      throw InputError(cat("its ", names.front(), " is ", type, " and its ",
                           name, " is ", other.type));
  return type;
}

static bool hasBufferMask(const Primitive &primitive, const Shape &q,
                          Strings &remarks) {
  if (!primitive.tensor("msk").exists())
    return false;
  StringRef form = primitive.option("msk");
  if (form.ends_with("1d") && q[2] > 1)
    throw InputError("its mask is one row for all queries");
  if (q[0] * q[1] > 1 && form == "each")
    throw InputError("its mask differs between sequences or heads");
  if (q[0] * q[1] > 1 && !form.starts_with("shared"))
    remarks.emplace_back("with one mask for all sequences and heads, since the "
                         "log does not give the mask's shape");
  return true;
}

/// The shapes are those of Q, of the transpose of K, and of V.
static Problem attentionOf(const Primitive &primitive, Strings &remarks) {
  Shapes each = primitive.shapes(3, 4);
  const Shape &q = each[0];
  const Shape &v = each[2];
  if (q.size() != 4 || q[0] != v[0] || q[3] != v[3] ||
      each[1] != Shape{v[0], v[1], v[3], v[2]})
    throw InputError("its queries, keys and values differ in their batch or "
                     "in the size of a head");
  // A kernel's causal mask puts the last query at the last key.
  StringRef mask = primitive.option("msk");
  if (mask.starts_with("causal") && !mask.ends_with("bottom_right") &&
      q[2] != v[2])
    throw InputError("its causal mask is aligned at the top left, and it has "
                     "not as many queries as keys");

  auto misplaced = [&](bool tokensFirst) {
    Shape order = tokensFirst ? Shape{0, 2, 1, 3} : Shape{0, 1, 2, 3};
    Strings names;
    for (const char *name : {"dst", "query", "val"})
      if (!primitive.tensor(name).hasOrder(*name == 'v' ? v : q, order))
        names.emplace_back(name);
    if (!primitive.tensor("key").hasOrder(
            each[1], tokensFirst ? Shape{0, 3, 1, 2} : Shape{0, 1, 3, 2}))
      names.emplace_back("key");
    return std::pair(llvm::is_contained(names, "dst"), names);
  };
  auto [missesOutput, inputs] = misplaced(false);
  auto other = misplaced(true);
  bool tokensFirst = std::pair(other.first, other.second.size()) <
                     std::pair(missesOutput, inputs.size());
  if (tokensFirst)
    std::tie(missesOutput, inputs) = other;
  if (missesOutput)
    throw InputError("its dst is neither dense bhsd nor dense bshd");
  std::string layout = tokensFirst ? "bshd" : "bhsd";
  if (!inputs.empty())
    remarks.push_back(cat("without a copy of its ", join(inputs, " and "),
                          " into the dense ", layout, " layout"));

  Problem::Keys keys = {
      {"batch", q[0]},
      {"heads", q[1]},
      {"kv_heads", v[1]},
      {"seq", q[2]},
      {"kv_seq", v[2]},
      {"head_dim", q[3]},
      {"dtype", commonType(primitive, {"query", "key", "val", "msk", "dst"})},
      {"causal", mask.starts_with("causal")},
      {"mask", hasBufferMask(primitive, q, remarks)},
      {"layout", layout}};
  // The releases that print "alg" also print "scl" if there is a scale.
  if (primitive.options.contains("alg") && !primitive.options.contains("scl"))
    keys["scale"] = 1.0;
  else if (primitive.option("scl") != "usual")
    remarks.emplace_back("with a scale of 1 / sqrt(head_dim), since the log "
                         "does not give the scale");
  return {"attention", keys};
}

/// The axes of the primitive's source from the outermost in memory, which must
/// also be the order of its destination.
static Shape memoryOrder(const Primitive &primitive, const Shape &shape) {
  Memory source = primitive.tensor("src");
  std::optional<Shape> order = source.order(shape);
  if (!order || !primitive.tensor("dst").hasOrder(shape, *order))
    throw InputError("its src and dst are not dense, or differ in layout");
  // The axes of one element stay where they are.
  Shape axes;
  for (size_t next = 0; int64_t size : shape)
    axes.push_back(size == 1 ? std::ssize(axes) : (*order)[next++]);
  return axes;
}

/// The shape as it lies in memory, where `axis` must be the innermost.
static Shape rowsAlong(const Primitive &primitive, const Shape &shape,
                       size_t axis) {
  Shape rows;
  Shape order = memoryOrder(primitive, shape);
  auto last = std::ranges::find(order, int64_t(axis));
  if (last == order.end() ||
      std::any_of(last + 1, order.end(),
                  [&](int64_t inner) { return shape[inner] > 1; }))
    throw InputError("its axis is not the innermost in memory");
  std::transform(order.begin(), last + 1, std::back_inserter(rows),
                 [&](int64_t outer) { return shape[outer]; });
  return rows;
}

static Problem softmaxOf(const Primitive &primitive, Strings & /*remarks*/) {
  if (primitive.option("alg").contains_insensitive("log"))
    throw InputError("it is the logarithm of a softmax");
  return {"softmax",
          {{"shape", rowsAlong(primitive, primitive.shapes(1, 1).front(),
                               parseSize(primitive.option("axis")))},
           {"dtype", commonType(primitive, {"src", "dst"})}}};
}

/// The flags are G for given statistics, C for gamma, H for beta, and M for the
/// root mean square.
static Problem normalizationOf(const Primitive &primitive, Strings &remarks) {
  StringRef flags = primitive.option("flags");
  bool isRms = flags.contains('M');
  if (flags.contains('G'))
    throw InputError("it is given its mean and variance");
  if (isRms && flags.contains('H'))
    throw InputError("no rmsnorm kernel adds a beta");
  std::string type = commonType(primitive, {"src", "dst"});
  remarks.emplace_back("with the default epsilon, since its own is not given");
  if (!flags.contains('C'))
    remarks.emplace_back("with a gamma, which has to be all ones");
  if (!isRms && !flags.contains('H'))
    remarks.emplace_back("with a beta, which has to be all zeros");
  if (Memory gamma = primitive.tensor("scale");
      gamma.exists() && gamma.type != type)
    remarks.push_back(
        cat("with a gamma of ", type, " for one of ", gamma.type));
  if (primitive.direction == "forward_training")
    remarks.emplace_back("without the statistics that it saves for training");
  Shape shape = primitive.shapes(1, 1).front();
  return {isRms ? "rmsnorm" : "layernorm",
          {{"shape", rowsAlong(primitive, shape, shape.size() - 1)},
           {"dtype", type}}};
}

static Problem elementwiseOf(const Primitive &primitive,
                             Strings & /*remarks*/) {
  StringRef algorithm = primitive.option("alg");
  bool isBinary = primitive.kind == "binary";
  std::string op = isBinary
                       ? algorithm.rsplit('_').second.str()
                       : activationOf(algorithm, primitive.option("alpha"));
  if (isBinary ? op != "add" && op != "mul" : op.empty() || op == "gelu_tanh")
    throw InputError(cat("no kernel computes ", algorithm,
                         isBinary ? "" : " with those parameters"));
  Shapes each = primitive.shapes(isBinary ? 2 : 1, 1);
  Shape order = memoryOrder(primitive, each.front());
  if (!primitive.tensor("src1").hasOrder(each.back(), order))
    throw InputError("its operands differ in layout");
  Shape shape;
  Shape repeated;
  for (int64_t axis : order) {
    int64_t size = each.front()[axis];
    if (each.back()[axis] != size && each.back()[axis] != 1)
      throw InputError("it broadcasts its first operand");
    if (each.back()[axis] != size)
      repeated.push_back(std::ssize(shape));
    shape.push_back(size);
  }
  return {"elementwise",
          {{"op", op},
           {"shape", shape},
           {"dtype", commonType(primitive, {"src", "src1", "dst"})},
           {"broadcast", repeated}}};
}

static Problem problemOf(const Primitive &primitive, Strings &remarks) {
  struct Kind {
    Problem (*translate)(const Primitive &, Strings &);
    std::vector<StringRef> attributes;
  };
  static const std::vector<StringRef> ofProducts = {
      "attr-post-ops", "attr-scales", "attr-zero-points",
      "attr-precomputed-reductions"};
  static const std::map<std::string, Kind> kinds = {
      {"matmul", {matmulOf, ofProducts}},
      {"inner_product", {innerProductOf, ofProducts}},
      {"convolution", {convolutionOf, ofProducts}},
      {"sdpa", {attentionOf}},
      {"softmax", {softmaxOf}},
      {"layer_normalization", {normalizationOf}},
      {"eltwise", {elementwiseOf}},
      {"binary", {elementwiseOf}}};
  auto kind = kinds.find(primitive.kind);
  if (kind == kinds.end())
    throw InputError("no family is of this kind");
  if (primitive.direction.starts_with("backward"))
    throw InputError("it is a backward pass");
  checkAttributes(primitive, kind->second.attributes);
  return canonical(kind->second.translate(primitive, remarks));
}

void addPrimitive(const Primitive &primitive, Extraction::Found calls,
                  Extraction &all) try {
  Strings remarks;
  calls.problem = problemOf(primitive, remarks);
  if (calls.names.empty()) {
    std::string name = cat(primitive.kind, "_", primitive.shape);
    std::ranges::replace(name, ':', '_');
    calls.names = {name};
  }
  all.add(calls);
  if (calls.isHostTime)
    all.remark(
        "times with 'onednn_clock: host' include a launch and a wait; only a "
        "log whose header names oneDNN 3.13 or later has the device's");
  for (const std::string &remark : remarks)
    all.remark(cat(primitive.kind, " is taken ", remark));
} catch (const InputError &error) {
  all.passOver(cat(primitive.kind, ": ", error.what()), calls.weight,
               calls.weight * calls.loggedUs.value_or(0));
}

} // namespace xetune
