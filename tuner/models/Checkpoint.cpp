#include "tuner/models/Checkpoint.h"

#include "space/Text.h"

#include "llvm/Support/Endian.h"

#include <bit>
#include <ranges>

namespace xetune {

/// These limit the index, and all headers together. The largest mixtures have
/// some 300,000 tensors.
constexpr JsonLimits kIndexLimits = {size_t{64} << 20, 2'000'000};
constexpr size_t kMostTensors = 1'000'000, kLongestName = 512;

static StoredTensor &entry(std::map<std::string, StoredTensor> &tensors,
                           const std::string &name) {
  if (tensors.size() >= kMostTensors || name.size() > kLongestName)
    throw InputError(cat("it is past the limit of ", kMostTensors,
                         " tensors, with names of ", kLongestName, " bytes"));
  return tensors[name];
}

void Checkpoint::readIndex(std::string_view text) {
  std::string storage;
  Json index = parseObject(asUtf8(text, storage), kIndexLimits);
  const Json &map = valueIn(index, "weight_map");
  if (!map.is_object())
    throw InputError("it has no 'weight_map'");
  for (const auto &each : map.items()) {
    entry(tensors, each.key());
    shards.insert(wordIn(map, each.key()));
  }
  hasAllNames = true;
}

/// A safetensors file begins with the length of its header in 8 bytes.
bool Checkpoint::readHeader(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs"))
    return false;
  uint64_t length =
      bytes.size() < 8 ? 0 : llvm::support::endian::read64le(bytes.data());
  if (length == 0 || length > bytes.size() - 8)
    throw InputError(
        "it is no safetensors file, or is cut short in its header");
  headerBytes += length;
  if (headerBytes > kIndexLimits.bytes)
    throw InputError(cat("the headers are larger than the limit of ",
                         kIndexLimits.bytes >> 20, " MiB"));
  Json header = parseObject(bytes.substr(8, length), kIndexLimits);
  header.erase("__metadata__");
  for (const auto &each : header.items()) {
    StoredTensor tensor{.type = wordIn(each.value(), "dtype")};
    const Json &shape = valueIn(each.value(), "shape");
    if (tensor.type.empty() || !shape.is_array() ||
        !std::ranges::all_of(shape, &Json::is_number_unsigned))
      throw InputError(cat(quotedList({each.key()}), " has no type or shape"));
    for (const Json &size : shape)
      tensor.shape.push_back(
          int64_t(std::min(size.get<uint64_t>(), uint64_t{1} << 40)));
    entry(tensors, each.key()) = tensor;
  }
  return true;
}

Checkpoint::Checkpoint(const ModelFolder &folder, Extraction &all) {
  auto index = [&](std::string_view text) { readIndex(text); };
  // Transformers looks for the files in this order.
  if (folder.has("model.safetensors"))
    shards = {"model.safetensors"};
  else if (folder.has("model.safetensors.index.json"))
    folder.read("model.safetensors.index.json", index);
  else if (folder.has("pytorch_model.bin.index.json"))
    folder.read("pytorch_model.bin.index.json", index);
  else
    for (const std::string &name : folder.names())
      if (name.ends_with(".safetensors") && !name.starts_with("adapter") &&
          !name.starts_with("consolidated"))
        shards.insert(name);
  size_t read = 0;
  for (const std::string &name : shards)
    if (name.ends_with(".safetensors") && folder.has(name))
      folder.read(name,
                  [&](std::string_view bytes) { read += readHeader(bytes); });
  if (hasAllNames || shards.empty())
    return;
  // With no index, the shards' own names say how many there are.
  const std::string &first = *shards.begin();
  size_t of = first.rfind("-of-");
  hasAllNames =
      read == (of == first.npos ? shards.size()
                                : std::strtoull(&first[of + 4], nullptr, 10));
  if (!hasAllNames)
    all.remark("the folder has only a part of the checkpoint, so the config "
               "alone describes the rest");
}

bool Checkpoint::hasPrefix(const std::string &prefix) const {
  auto next = tensors.lower_bound(prefix);
  return next != tensors.end() && next->first.starts_with(prefix);
}

std::optional<std::string>
Checkpoint::prefixBefore(const std::string &part) const {
  std::optional<std::string> shortest;
  for (const auto &[name, tensor] : tensors)
    if (size_t at = name.find(part); at != name.npos &&
                                     (at == 0 || name[at - 1] == '.') &&
                                     (!shortest || at < shortest->size()))
      shortest = name.substr(0, at);
  return shortest;
}

StoredLayer Checkpoint::claim(const std::string &module) {
  static const std::set<std::string, std::less<>> known = {
      "SCB",
      "activation_scale",
      "beta",
      "bias",
      "blocks",
      "g_idx",
      "gamma",
      "input_global_scale",
      "input_scale",
      "input_zero_point",
      "qweight",
      "qzeros",
      "scale",
      "scale_inv",
      "scales",
      "weight",
      "weight.absmax",
      "weight_format",
      "weight_g_idx",
      "weight_global_scale",
      "weight_packed",
      "weight_scale",
      "weight_scale_2",
      "weight_scale_inv",
      "weight_shape",
      "weight_zero_point"};
  StoredLayer layer;
  for (auto each = tensors.lower_bound(module);
       each != tensors.end() && each->first.starts_with(module); ++each) {
    // Experts that are stored together are a bare tensor, and their other parts
    // follow an underscore. PEFT moves a layer into `base_layer`.
    std::string_view part = std::string_view(each->first).substr(module.size());
    if (part.starts_with(".base_layer."))
      part.remove_prefix(std::size(".base_layer") - 1);
    if (part.empty())
      part = ".weight";
    if ((part[0] == '.' || part[0] == '_') && known.contains(part.substr(1))) {
      each->second.isClaimed = true;
      layer.parts.emplace(part.substr(1), each->second);
    }
  }
  return layer;
}

Strings Checkpoint::unclaimed(const std::string &body) const {
  std::set<std::string> modules;
  for (const auto &[name, tensor] : tensors) {
    // Old checkpoints store these tables, which hold no parameters.
    if (tensor.isClaimed || name.ends_with("position_ids") ||
        name.ends_with("inv_freq"))
      continue;
    Strings parts;
    for (auto part : std::views::split(name, '.'))
      parts.push_back(
          std::ranges::all_of(part, [](char c) { return c >= '0' && c <= '9'; })
              ? "*"
              : std::string(part.begin(), part.end()));
    if (parts.size() > 1 &&
        (parts.back() == "weight" || parts.back() == "bias"))
      parts.pop_back();
    if (!name.starts_with(body))
      parts.resize(std::min<size_t>(parts.size(), 2));
    modules.insert(join(parts, "."));
  }
  return {modules.begin(), modules.end()};
}

static const StoredTensor *firstOf(const StoredLayer &layer,
                                   std::initializer_list<const char *> names) {
  for (const char *name : names)
    if (layer.has(name))
      return &layer.parts.at(name);
  return nullptr;
}

static const StoredTensor *scalesOf(const StoredLayer &layer) {
  return firstOf(layer, {"scales", "weight_scale", "weight_scale_inv", "scale",
                         "scale_inv", "SCB", "weight.absmax"});
}

const StoredTensor *StoredLayer::weights() const {
  return firstOf(*this,
                 {"qweight", "weight_packed", "blocks", "weight", "gamma"});
}

bool StoredLayer::isQuantized() const {
  static const std::set<std::string> dense = {"", "BF16", "F16", "F32", "F64"};
  if (has("qweight") || has("weight_packed") || has("blocks"))
    return true;
  // Scales beside dense weights are left from a calibration.
  const std::string &type = weights()->type;
  return type.empty() ? scalesOf(*this) != nullptr : !dense.contains(type);
}

/// The size of which `inputs` make so many groups, the last perhaps short.
static int64_t groupSizeFor(int64_t groups, int64_t inputs,
                            int64_t configured) {
  if (groups == ceilDiv(inputs, configured > 0 ? configured : inputs))
    return configured;
  if (groups <= 1)
    return 0;
  return inputs % groups == 0
             ? inputs / groups
             : int64_t(std::bit_ceil(uint64_t(ceilDiv(inputs, groups))));
}

WeightFormat StoredLayer::format(WeightFormat configured, int64_t inputs,
                                 int64_t outputs, int64_t experts) const {
  const StoredTensor &codes = *weights();
  const StoredTensor *scales = scalesOf(*this);
  if (has("weight_scale_2") || has("weight_global_scale"))
    throw noKernelTakes("NVFP4");
  if (has("weight.absmax"))
    throw noKernelTakes("4-bit 'bitsandbytes', which are NF4 or FP4");
  if (codes.type.empty()) {
    if (isQuantized() && configured.weights.empty())
      throw InputError("the index shows it quantized, but neither the config "
                       "nor a safetensors header says how");
    return configured;
  }
  auto is = [&](Shape shape) {
    if (experts)
      shape.insert(shape.begin(), experts);
    return codes.shape == shape;
  };
  // One scale, or one for each output, makes one group.
  auto grouped = [&](std::string weights, bool isTransposed, bool hasZeros) {
    WeightFormat format{std::move(weights), configured.groupSize, hasZeros,
                        isTransposed, configured.isReordered};
    format.hasI8Inputs =
        configured.hasI8Inputs && format.weights.starts_with("int");
    if (scales && !scales->type.empty()) {
      const Shape &shape = scales->shape;
      int64_t groups = shape.size() < (experts ? 3 : 2)
                           ? 1
                           : shape[shape.size() - (isTransposed ? 1 : 2)];
      format.groupSize = groupSizeFor(groups, inputs, configured.groupSize);
    }
    return format;
  };
  bool isNFirst = is({outputs, inputs}),
       isKFirst = experts && is({inputs, outputs});
  bool isTransposed = isNFirst && (!isKFirst || configured.isTransposed);
  if (!isQuantized() && (isNFirst || isKFirst))
    return {.isTransposed = isTransposed};
  if (isQuantized() && !scales && configured.weights.empty())
    throw noKernelTakes(cat(quotedList({codes.type}), " with no scales"));
  bool hasMxScales =
      scales && (scales->type == "U8" || scales->type == "F8_E8M0");
  if (isNFirst || isKFirst) {
    if (hasMxScales)
      throw noKernelTakes("MXFP8");
    // Unless it packs them, compressed-tensors gives 4-bit codes a byte each.
    if (codes.type == "I8")
      return grouped(
          configured.weights == "int4" && has("weight_scale") ? "int4" : "int8",
          isTransposed, configured.hasZeros);
    if (codes.type == "F8_E4M3" || codes.type == "F8_E5M2")
      return grouped("f8" + lowercase(codes.type.substr(3)), isTransposed,
                     false);
  }
  if (codes.type == "U8" &&
      (is({outputs, inputs / 2}) || is({outputs, inputs / 32, 16}))) {
    if (scales && scales->type == "F8_E4M3")
      throw noKernelTakes("NVFP4");
    if (hasMxScales)
      return {"mxfp4"};
    if (configured.weights == "mxfp4")
      return configured;
  }
  bool isConfigured = configured.weights.starts_with("int");
  for (int64_t bits : codes.type == "I32" ? Shape{4, 8} : Shape()) {
    int64_t words = ceilDiv(inputs * bits, 32);
    // GPTQ packs along K and AWQ along N, and both always store zeros.
    if (has("qweight") &&
        (is({words, outputs}) || is({inputs, ceilDiv(outputs * bits, 32)})))
      return grouped(cat("int", bits), false,
                     !isConfigured || configured.hasZeros);
    if (is({outputs, words})) {
      // AWQ's layout for vectors pads its scales.
      if (has("qweight") && isConfigured)
        return configured;
      return grouped(cat("int", bits), true,
                     isConfigured ? configured.hasZeros
                                  : has("weight_zero_point"));
    }
  }
  throw InputError(cat("the checkpoint stores it as ", quotedList({codes.type}),
                       " of ", join(codes.shape, " x ").substr(0, 80),
                       ", which is no known form of the config's ", inputs,
                       " inputs and ", outputs, " outputs"));
}

} // namespace xetune
