// Attention in a line of oneDNN's graph API, which src/graph/utils/verbose.cpp
// of that project prints. The line has neither the kinds of the operations nor
// their attributes, so the form is told from how many operations and scalars
// there are.
#include "space/Error.h"
#include "space/Family.h"
#include "space/Text.h"
#include "tuner/models/OneDnn.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace xetune {
namespace {

struct LogicalTensor {
  std::string type;
  Shape shape;
  /// Empty if the layout is left to oneDNN.
  Shape strides;
};

} // namespace

/// As in "in0_f16:1:strided:undef:1x16x384x64:393216s24576s64s1". A scalar on
/// the host has no meaningful shape.
static LogicalTensor readTensor(StringRef item) {
  llvm::SmallVector<StringRef> parts = fieldsOf(item, ':', 6);
  LogicalTensor tensor{.type = parts[0].split('_').second.str()};
  if (parts[3] == "host_scalar" || !parts[4].contains('x'))
    return tensor;
  tensor.shape = parseSizes(parts[4]);
  if (std::ranges::count(tensor.shape, 0))
    throw InputError("its tensors are empty");
  checkSize({"of it", ElementType::I8, tensor.shape});
  if (parts[2] == "strided")
    for (StringRef stride : llvm::split(parts[5], 's'))
      if (!llvm::to_integer(stride, tensor.strides.emplace_back(), 10) ||
          uint64_t(tensor.strides.back()) > kMaxTensorBytes)
        throw InputError("its strides are not known");
  tensor.strides.resize(tensor.strides.empty() ? 0 : tensor.shape.size());
  return tensor;
}

/// Grouped-query attention has two axes of heads, which this makes one.
static void mergeHeads(LogicalTensor &tensor) {
  auto &[type, shape, strides] = tensor;
  if (shape.size() == 5 && !strides.empty()) {
    if (shape[1] > 1 && shape[2] > 1 &&
        double(strides[1]) != double(shape[2]) * double(strides[2]))
      throw InputError("its heads are not evenly spaced");
    strides.erase(strides.begin() + (shape[2] > 1 ? 1 : 2));
  }
  if (shape.size() == 5) {
    shape[1] *= shape[2];
    shape.erase(shape.begin() + 2);
  }
  if (shape.size() != 4)
    throw InputError("its tensors are of an unusual rank");
}

/// The value of "msk", for a mask that is added to the scores.
static std::string formOf(const Shape &mask, int64_t keys) {
  if (mask.back() != keys)
    throw InputError("its mask is the same for all keys");
  if (product({mask.begin(), mask.end() - 2}) > 1)
    return "each";
  return mask.end()[-2] == 1 ? "shared_1d" : "shared";
}

Primitive sdpaOfPartition(StringRef operations, StringRef tensors) {
  std::vector<LogicalTensor> inputs;
  std::vector<LogicalTensor> outputs;
  int64_t reals = 0;
  int64_t lengths = 0;
  llvm::SmallVector<StringRef> items;
  llvm::SplitString(tensors, items);
  for (StringRef item : items)
    if (LogicalTensor tensor = readTensor(item); product(tensor.shape) > 1)
      (item.starts_with("out") ? outputs : inputs).push_back(tensor);
    else
      ++(tensor.type == "s32" ? lengths : reals);

  // Two products and a softmax; one operation for a scale, and one to add a
  // mask. A causal mask takes four and a scalar of minus infinity, and at the
  // bottom right two more, with the two lengths.
  bool hasMask = inputs.size() == 4;
  int64_t others = int64_t(operations.count(';')) + 1 - 3 - hasMask - lengths;
  bool isCausal = others >= 4;
  int64_t scales = isCausal ? others - 4 : others;
  if (outputs.size() != 1 || (inputs.size() != 3 && !hasMask) ||
      (scales != 0 && scales != 1) || reals != scales + isCausal ||
      (lengths != 0 && (lengths != 2 || !isCausal)) || (isCausal && hasMask))
    throw InputError("its partition has other operations than a scale and a "
                     "mask, or other outputs");

  Primitive primitive{.kind = "sdpa", .options = {{"alg", "softmax"}}};
  LogicalTensor &key = inputs[1];
  LogicalTensor &value = inputs.back();
  if (value.shape.size() == 5 && value.shape[2] > 1 &&
      value.shape[1] != inputs[0].shape[1])
    throw InputError("its heads share their keys in an unusual order");
  for (LogicalTensor *tensor : {&inputs[0], &key, &value, &outputs[0]})
    mergeHeads(*tensor);
  if (outputs[0].shape != inputs[0].shape)
    throw InputError("its output is not shaped like its queries");
  // The first product may take K as it is, or already transposed.
  if (key.shape == value.shape &&
      (key.shape[2] != key.shape[3] || key.strides.empty() ||
       key.strides[3] == 1)) {
    std::swap(key.shape[2], key.shape[3]);
    if (!key.strides.empty())
      std::swap(key.strides[2], key.strides[3]);
  }
  primitive.shape = cat(join(inputs[0].shape, "x"), ":", join(key.shape, "x"),
                        ":", join(value.shape, "x"));
  auto memoryOf = [](const LogicalTensor &tensor) {
    return Memory{.type = tensor.type, .strides = join(tensor.strides, "x")};
  };
  primitive.tensors = {{"query", memoryOf(inputs[0])},
                       {"key", memoryOf(key)},
                       {"val", memoryOf(value)},
                       {"dst", memoryOf(outputs[0])}};
  if (scales > 0)
    primitive.options["scl"] = "unknown";
  if (isCausal)
    primitive.options["msk"] =
        lengths > 0 ? "causal_bottom_right" : "causal_top_left";
  if (hasMask) {
    primitive.tensors["msk"] = memoryOf(inputs[2]);
    primitive.options["msk"] = formOf(inputs[2].shape, value.shape[2]);
  }
  return primitive;
}

} // namespace xetune
