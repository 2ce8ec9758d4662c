// Reads a softmax between two contractions as attention. The axes of a reading
// are the matrix, the query, the key and then the feature.
#include "tuner/linalg/Contraction.h"
#include "tuner/linalg/Conversions.h"
#include "tuner/linalg/Sizes.h"
#include "tuner/linalg/Trace.h"

using namespace mlir;

namespace xetune {

using namespace trace;

namespace {

struct Sizes {
  int64_t matrices, queries, keys, features;
  /// The heads that share a key head, and the key heads of one sequence.
  int64_t group = 1, keyHeads = 1;

  Axes axesOf(bool isKey, bool tokensFirst) const {
    int64_t tokens = isKey ? keys : queries;
    int64_t shared = isKey ? group : 1;
    int64_t heads = keyHeads * group / shared;
    Axis along = {{.extent = tokens,
                   .stride = tokensFirst ? heads * features : features}};
    Axis none = {{.extent = isKey ? queries : keys, .stride = 0}};
    return normalized({{{.extent = shared, .stride = 0},
                        {.extent = heads,
                         .stride = tokensFirst ? features : tokens * features},
                        {.extent = matrices / shared / heads,
                         .stride = heads * tokens * features}},
                       isKey ? none : along,
                       isKey ? along : none,
                       {{.extent = features, .stride = 1}}});
  }
};

} // namespace

/// Takes the mask, the cap and the scale off the scores. Gives Q times K.
static std::optional<Element> readScores(Element scores, const Sizes &sizes,
                                         Match &match) {
  for (const auto &[rest, mask] : scores.commuted<arith::AddFOp>())
    if (mlir::Value tensor =
            mask.tensorWith({{{.extent = sizes.matrices, .stride = 0}},
                             {{.extent = sizes.queries, .stride = sizes.keys}},
                             {{.extent = sizes.keys, .stride = 1}}});
        tensor && match.tensors.try_emplace("mask", tensor).second)
      scores = rest;
  match.problem.keys["mask"] = match.tensors.contains("mask");
  double scale = 1;
  scores = scores.unscaled(scale);
  if (scores.is<math::TanhOp>() && scale > 0) {
    match.problem.keys["softcap"] = scale;
    scores = scores.operand(0).unscaled(scale);
  }
  match.problem.keys["scale"] = scale;
  return scale > 0 ? scores.summand() : std::nullopt;
}

/// V decides the layout, since it comes straight from its projection.
static std::optional<bool> findLayout(const Element &v, Type type,
                                      Sizes &sizes) {
  for (const Reading &holder : llvm::reverse(v.holders)) {
    const Axis &matrix = holder.axes[0];
    sizes.group =
        !matrix.empty() && matrix[0].stride == 0 ? matrix[0].extent : 1;
    int64_t all = sizes.matrices / sizes.group;
    Shape dims = dimsOf(holder.tensor);
    int64_t pitch =
        holder.axes[2].empty() ? sizes.features : holder.axes[2][0].stride;
    bool tokensFirst = pitch != sizes.features;
    sizes.keyHeads = tokensFirst ? pitch / sizes.features
                                 : all / (dims.size() > 3 ? dims[0] : 1);
    if (sizes.keyHeads > 0 && all % sizes.keyHeads == 0 &&
        getElementTypeOrSelf(holder.tensor) == type &&
        holder.axes == sizes.axesOf(true, tokensFirst))
      return tokensFirst;
  }
  return std::nullopt;
}

/// Gives the match the last of `holders` that has the layout, or else the other
/// one.
static bool place(Match &match, const std::string &name,
                  ArrayRef<Reading> holders, Type type, const Sizes &sizes,
                  bool tokensFirst) {
  bool isKey = name == "K" || name == "V";
  Shape last = {sizes.keyHeads * (isKey ? 1 : sizes.group),
                isKey ? sizes.keys : sizes.queries, sizes.features};
  if (!tokensFirst)
    std::swap(last[0], last[1]);
  for (bool swaps : {false, true})
    for (const Reading &holder : llvm::reverse(holders)) {
      Shape dims = dimsOf(holder.tensor);
      if (getElementTypeOrSelf(holder.tensor) != type ||
          holder.axes != sizes.axesOf(isKey, tokensFirst != swaps) ||
          (swaps && ArrayRef(dims).take_back(3) != ArrayRef(last)))
        continue;
      match.tensors[name] = holder.tensor;
      if (swaps)
        match.conversions[name] = swapHeadsAndTokens;
      return true;
    }
  return false;
}

static std::optional<Match> matchAs(linalg::SoftmaxOp softmax,
                                    const Reading &weights, Type type) {
  Reading last = copiesOf(weights, type).back();
  OpOperand *use = onlyUse(last.tensor);
  auto second =
      use ? dyn_cast<linalg::LinalgOp>(use->getOwner()) : linalg::LinalgOp();
  if (!second || !looksLikeContraction(second) || !multipliesAndAdds(second) ||
      !second.isDpsInput(use) || second->getBlock() != softmax->getBlock() ||
      uniformValue(second.getDpsInits().front()) != 0)
    return std::nullopt;
  std::optional<Reading> v =
      across(last, *use,
             *second.getDpsInputOperand(1 - use->getOperandNumber()), true);
  std::optional<Reading> o =
      across(last, *use, *second.getDpsInitOperand(0), true);
  if (!v || !o)
    return std::nullopt;
  auto extentOf = [&](size_t axis) {
    int64_t extent = 1;
    for (Run run : v->axes[axis])
      extent *= run.extent;
    return extent;
  };
  Sizes sizes{.matrices = extentOf(0),
              .queries = extentOf(1),
              .keys = extentOf(2),
              .features = extentOf(3)};
  Match match{.anchor = softmax, .problem = {"attention"}, .output = "O"};
  Element values(*v, type);
  std::optional<bool> tokensFirst = findLayout(values, type, sizes);
  std::optional<Element> term =
      readScores({{softmax.getInput(), weights.axes}, type}, sizes, match);
  if (!tokensFirst || !term ||
      !place(match, "V", values.holders, type, sizes, *tokensFirst) ||
      !place(match, "O", copiesOf({second->getResult(0), o->axes}, type), type,
             sizes, *tokensFirst))
    return std::nullopt;
  int64_t heads = sizes.keyHeads * sizes.group;
  match.problem.keys.insert({{"batch", sizes.matrices / heads},
                             {"heads", heads},
                             {"kv_heads", sizes.keyHeads},
                             {"seq", sizes.queries},
                             {"kv_seq", sizes.keys},
                             {"head_dim", sizes.features},
                             {"dtype", typeName(type)},
                             {"layout", *tokensFirst ? "bshd" : "bhsd"}});
  for (const auto &[q, k] : term->commuted<arith::MulFOp>())
    if (Match whole = match;
        place(whole, "Q", q.holders, type, sizes, *tokensFirst) &&
        place(whole, "K", k.holders, type, sizes, *tokensFirst))
      return whole;
  return std::nullopt;
}

std::optional<Match> matchAttention(Operation *op, const Claimed &claimed) {
  auto softmax = dyn_cast<linalg::SoftmaxOp>(op);
  std::optional<Reading> weights = softmax && op->getNumResults() == 1
                                       ? wholeOf(op->getResult(0), 2)
                                       : std::nullopt;
  if (!weights || softmax.getDimension() + 1 != dimsOf(weights->tensor).size())
    return std::nullopt;
  Builder b(op);
  for (Type type : {Type(b.getF16Type()), Type(b.getBF16Type())})
    if (std::optional<Match> match = matchAs(softmax, *weights, type))
      return completed(*match, claimed);
  return std::nullopt;
}

} // namespace xetune
