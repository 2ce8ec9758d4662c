#include "tuner/models/ForwardPass.h"

#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Strides.h"
#include "space/Text.h"

namespace xetune {

Split operator*(Split a, int64_t factor) {
  if (factor > 0 && a.whole > kMaxSize / factor)
    throw InputError(cat("a layer is wider than the limit of ", kMaxSize));
  return {a.whole * factor, a.own * factor};
}

bool isAligned(int64_t elements, const std::string &dtype) {
  constexpr int64_t kTensorAlignment = 64;
  return elements * byteSize(parseElementType(dtype)) % kTensorAlignment == 0;
}

Problem::Keys withView(Problem::Keys keys, const char *tensor,
                       const Shape &strides) {
  if (!strides.empty())
    keys[stridesKey(tensor)] = strides;
  return keys;
}

ForwardPass::ForwardPass(const ModelConfig &config, std::string_view text,
                         const ModelFolder &folder,
                         const ExtractOptions &options, Extraction &all)
    : config(config), options(options), all(all),
      layers(config.size("num_hidden_layers")),
      hidden(config.size("hidden_size")), checkpoint(folder, all),
      quantization(readQuantization(config, text, folder, all)) {
  constexpr int64_t kMostLayers = 1024, kMostExperts = 1 << 16;
  if (layers > kMostLayers || layers * config.size("experts", 0) > kMostExperts)
    throw InputError(cat("it is past the limit of ", kMostLayers,
                         " layers, with ", kMostExperts, " experts in all"));
  chooseSizes();
  findBody();
  chooseType();
}

void ForwardPass::chooseSizes() {
  constexpr int64_t kUsualTokens = 8192, kUsualSequences = 32;
  int64_t longest = config.size("max_position_embeddings", kUsualTokens);
  // RoBERTa's positions start after its padding token.
  if (config.has("pad_token_id"))
    longest -= config.size("pad_token_id", 0) + 1;
  auto given = [](const std::string &text, const char *flag, int64_t most) {
    return parseSizeOrRange(text.empty() ? cat("1..", most) : text, flag);
  };
  tokenRange = given(options.tokens, "--tokens",
                     std::clamp<int64_t>(longest, 1, kUsualTokens));
  keyRange = given(options.context, "--context", mostTokens());
  if (!options.isForServer())
    return;
  sequenceRange =
      given(options.batch, "--batch", std::min(kUsualSequences, mostTokens()));
  if (sequenceRange.second > mostTokens())
    throw InputError(cat("--batch allows ", sequenceRange.second,
                         " sequences, and a pass has at most ", mostTokens(),
                         " tokens; see --tokens"));
  // A decoding step has a token for each sequence.
  tokenRange.first = std::min(tokenRange.first, sequenceRange.first);
}

static const char *embeddingsOf(const ModelConfig &config) {
  return config.flag("encoder") ? "embeddings.word_embeddings" : "embed_tokens";
}

void ForwardPass::findBody() {
  // The name of the body depends on the class that saved the model.
  bodies = {config.word("body") + ".", ""};
  tops = {""};
  if (!config.wrapper.empty()) {
    bodies = {"model.language_model.", "language_model.model.",
              "model.text_model.", "language_model.", "model."};
    tops = {"", "language_model."};
  }
  if (checkpoint.empty())
    return;
  std::optional<std::string> own =
      checkpoint.prefixBefore(cat(embeddingsOf(config), "."));
  if (!own && config.wrapper.empty())
    own = checkpoint.prefixBefore(config.flag("encoder") ? "encoder.layer."
                                                         : "layers.");
  if (own) {
    std::erase(bodies, *own);
    bodies.insert(bodies.begin(), *own);
    if (own->ends_with(".model."))
      tops.push_back(own->substr(0, own->rfind("model.")));
  } else if (checkpoint.isWhole()) {
    all.remark("the checkpoint's tensors do not have Transformers' names, so "
               "the config alone describes the model");
    checkpoint = {};
  }
}

void ForwardPass::chooseType() {
  std::string own = config.word("dtype", config.word("torch_dtype"));
  StoredLayer table = checkpoint.claim(bodies.front() + embeddingsOf(config));
  if (const StoredTensor *weights = table.weights(); own.empty() && weights)
    own = weights->type;
  bool isBrain = own == "bfloat16" || own == "BF16";
  dtype = !options.dtype.empty() ? options.dtype : isBrain ? "bf16" : "f16";
  if (options.dtype.empty() && !isBrain && own != "float16" && own != "F16")
    all.remark("the model has no 16-bit type, which the matrix engines need, "
               "so it is taken to run in f16; see --dtype");
  cacheType =
      !options.kvDtype.empty() ? options.kvDtype : quantization.cacheType;
  if (cacheType.empty())
    cacheType = dtype;
}

std::string ForwardPass::tokens(int64_t copies) const {
  return cat(tokenRange.first * copies, "..", tokenRange.second * copies);
}

std::string ForwardPass::sequences() const {
  return cat(sequenceRange.first, "..", sequenceRange.second);
}

std::string ForwardPass::keys() const {
  return cat(keyRange.first, "..", keyRange.second);
}

bool ForwardPass::mayDecode() const {
  return generates && (options.isForServer() || tokenRange.first == 1);
}

Split ForwardPass::shared(const std::string &key, int64_t size) const {
  if (size % options.tensorParallel != 0)
    throw InputError(cat("--tensor-parallel ", options.tensorParallel,
                         " does not divide '", config.keyOf(key),
                         "', which is ", size));
  return {size, size / options.tensorParallel};
}

Split ForwardPass::shared(const std::string &key) const {
  return shared(key, config.size(key));
}

Split ForwardPass::vocabulary(int64_t size) const {
  return {size, ceilDiv(size, options.tensorParallel)};
}

int64_t ForwardPass::labels() const {
  const Json &names = config["id2label"];
  return config.size("num_labels", names.empty() ? 2 : int64_t(names.size()));
}

Strings ForwardPass::activation() {
  static const std::map<std::string, std::string> steps = {
      {"silu", "silu"},
      {"swish", "silu"},
      {"relu", "relu"},
      {"gelu", "gelu"},
      {"gelu_python", "gelu"},
      {"gelu_accurate", "gelu_tanh"},
      {"gelu_new", "gelu_tanh"},
      {"gelu_fast", "gelu_tanh"},
      {"gelu_python_tanh", "gelu_tanh"},
      {"gelu_pytorch_tanh", "gelu_tanh"}};
  std::string name = config.word("activation");
  if (steps.contains(name))
    return {steps.at(name)};
  all.passOver(
      cat("the activation ", quotedList({name}), ", which has no kernel"));
  return {};
}

/// In lower case and without punctuation, a class begins as its type does.
static std::string stemOf(const std::string &name) {
  std::string stem = lowercase(name);
  std::erase_if(stem, [](unsigned char c) { return !std::isalnum(c); });
  for (std::string_view suffix : {"model", "text"})
    if (stem.ends_with(suffix))
      stem.resize(stem.size() - suffix.size());
  return stem;
}

std::string ForwardPass::headOfClass() {
  Strings classes = config.words("architectures");
  if (classes.empty())
    return "";
  const std::string &name = classes.front();
  size_t at = std::min(name.find("For"), name.find("LMHeadModel"));
  if (std::string stem = stemOf(name.substr(0, at));
      stem != stemOf(config.type) && stem != stemOf(config.wrapper))
    all.remark(cat(quotedList({name}),
                   " is none of Transformers' classes for a ", config.type,
                   ", so it may compute something else"));
  if (at == name.npos)
    return "Model";
  return name[at] == 'L' ? "CausalLM" : name.substr(at + 3);
}

void ForwardPass::passOverHead() {
  all.passOver(cat("the head of ", quotedList(config.words("architectures")),
                   ", which is not known"));
}

void ForwardPass::forEachLayer(const std::string &path,
                               const std::function<void(int64_t)> &list) {
  for (int64_t layer = 0; layer < layers; ++layer) {
    scope = cat(path, ".", layer, ".");
    current = layer;
    if (!hasCheckpoint() || isStored(""))
      list(layer);
    else
      missing.insert(cat(path, ".", layer));
  }
  scope.clear();
  current.reset();
}

Strings ForwardPass::namesOf(const Strings &paths) const {
  Strings names;
  for (const std::string &path : paths)
    for (const std::string &prefix : path.starts_with('/') ? tops : bodies)
      names.push_back(path.starts_with('/') ? prefix + path.substr(1)
                                            : cat(prefix, scope, path));
  return names;
}

bool ForwardPass::isStored(const std::string &path) const {
  return std::ranges::any_of(namesOf({path}), [&](const std::string &name) {
    return checkpoint.hasPrefix(name);
  });
}

void ForwardPass::claim(const std::string &path) { find(namesOf({path})); }

std::optional<StoredLayer> ForwardPass::find(const Strings &names) {
  for (const std::string &name : names)
    if (StoredLayer stored = checkpoint.claim(name); stored.weights())
      return stored;
  return hasCheckpoint() ? std::nullopt : std::optional(StoredLayer());
}

void ForwardPass::add(const std::string &name, const char *kernel,
                      Problem::Keys keys,
                      std::optional<int64_t> usualSize) try {
  keys.try_emplace("dtype", dtype);
  Problem problem = canonical({kernel, keys});
  auto [entry, isNew] = positions.try_emplace({name, problem}, calls.size());
  if (isNew)
    calls.push_back({name, problem, usualSize});
  Call &call = calls[entry->second];
  ++call.count;
  if (current)
    call.layers.insert(*current);
} catch (const InputError &error) {
  throw InputError(cat(name, ": ", error.what()), error.key);
}

void ForwardPass::norm(const std::string &name, const Strings &paths,
                       const Shape &row, Problem::Keys keys) {
  if (!paths.empty() && !find(namesOf(paths))) {
    missing.insert(paths.front());
    return;
  }
  Strings shape = {tokens()};
  for (int64_t size : row)
    shape.push_back(cat(size));
  if (!config.has("epsilon"))
    throw InputError(cat("'", config.keyOf("epsilon"), "' must be a number"));
  keys.insert({{"shape", shape},
               {"epsilon", config.real("epsilon", 0)},
               {"gamma_offset", config.real("gamma_offset", 0)}});
  add(name, config.word("norm", "rmsnorm").c_str(), keys);
}

/// As in "0, 2..5".
static std::string describeLayers(const std::set<int64_t> &layers) {
  Strings runs;
  for (int64_t first : layers) {
    if (layers.contains(first - 1))
      continue;
    int64_t last = first;
    while (layers.contains(last + 1))
      ++last;
    runs.push_back(first == last ? cat(first) : cat(first, "..", last));
  }
  return join(runs);
}

void ForwardPass::finish() {
  if (options.isForServer() && !generates)
    throw InputError(
        "--batch and --page-size are for a decoder with an lm_head, "
        "since no other model has a cache");
  // `all` numbers the problems that share a name, in this order.
  std::map<std::string, int> seen;
  for (const Call &call : calls) {
    all.add({.problem = call.problem,
             .weight = double(call.count),
             .names = {call.name},
             .usualSize = call.usualSize});
    if (int copy = ++seen[call.name]; copy > 1 && !call.layers.empty())
      all.remark(cat(call.name, "_", copy, " is the ", call.name,
                     call.layers.size() == 1 ? " of layer " : " of layers ",
                     describeLayers(call.layers)));
  }
  if (!missing.empty())
    all.remark(cat("the checkpoint lacks these, so they have no problem: ",
                   quotedList({missing.begin(), missing.end()})));
  if (Strings rest = checkpoint.unclaimed(
          bodies.front() + (config.flag("encoder") ? "" : "layers."));
      !rest.empty())
    all.passOver(cat("the checkpoint's ", quotedList(rest)));
  if (options.tensorParallel > 1)
    all.passOver("the sums across GPUs; the problems are those of the first "
                 "GPU, which alone adds a bias or a residual to such a sum");
}

} // namespace xetune
