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

WeightFormat ForwardPass::formatOf(ModelLayer layer, const StoredLayer &stored,
                                   int64_t experts, bool isTransposed) try {
  layer.isKnownQuantized = stored.weights() && stored.isQuantized();
  WeightFormat format;
  if (isQuantized() && (layer.isKnownQuantized || !stored.weights()))
    format = quantization.ofLayers(layer);
  if (format.weights.empty())
    format.isTransposed = isTransposed;
  return stored.weights()
             ? stored.format(format, layer.inputs, layer.outputs, experts)
             : format;
} catch (const InputError &error) {
  throw InputError(cat(layer.names.front(), ": ", error.what()));
}

void ForwardPass::embedding(const std::string &name, const std::string &path,
                            Split rows, int64_t columns) {
  Strings names = namesOf({path});
  std::optional<StoredLayer> stored = find(names);
  if (!stored) {
    missing.insert(path);
  } else if (!formatOf({ModelLayer::Embedding, names, columns, rows.whole},
                       *stored, 0, true)
                  .weights.empty()) {
    all.passOver(cat(name, ", since no kernel gathers quantized rows"));
  } else {
    add(name, "gather",
        {{"rows", rows.own}, {"cols", columns}, {"count", tokens()}});
  }
}

void ForwardPass::addLinear(const LinearLayer &layer, WeightFormat format,
                            bool hasBias, int64_t experts,
                            bool &isInputQuantized) {
  Strings epilogue = layer.epilogue;
  if (hasBias)
    epilogue.insert(epilogue.begin(), "bias");
  std::string rows = tokens(experts ? config.size("top_experts") : 1);
  std::optional<int64_t> usualRows;
  if (layer.tokens == LinearLayer::First) {
    rows = "1..1";
  } else if (layer.tokens == LinearLayer::Last && options.isForServer()) {
    rows = sequences();
  } else if (layer.tokens == LinearLayer::Last &&
             tokenRange.first < mostTokens()) {
    // A caller may still ask for the logits of every token.
    rows = cat("1..", mostTokens());
    usualRows = 1;
  }
  Problem::Keys keys = {{"m", rows},
                        {"n", layer.outputs.own},
                        {"k", layer.inputs.own},
                        {"out", dtype},
                        {"transpose_b", format.isTransposed},
                        {"epilogue", epilogue}};
  if (experts)
    keys["groups"] = experts;
  if (format.weights.empty())
    return add(layer.name, experts ? "grouped_matmul" : "matmul", keys,
               usualRows);

  bool isCut = layer.inputs.own < layer.inputs.whole;
  if (isCut && format.groupSize >= layer.inputs.whole)
    format.groupSize = 0;
  int64_t group = format.weights == "mxfp4" ? 32 : format.groupSize;
  if (isCut && group > 0 &&
      (layer.inputs.own % group != 0 || format.isReordered))
    throw InputError(
        cat(layer.name, ": --tensor-parallel ", options.tensorParallel,
            " gives each GPU ", layer.inputs.own, " inputs, which cuts the ",
            format.isReordered ? "reordered " : "", "groups of ", group));
  if (format.isReordered)
    all.passOver("sorting the inputs of the quantized layers by 'g_idx', as "
                 "their weights must be too");
  keys.insert({{"weights", format.weights}, {"zero_points", format.hasZeros}});
  if (format.weights != "mxfp4")
    keys["group_size"] = format.groupSize;
  constexpr int64_t kIntegerDepth = 32;
  if (format.hasI8Inputs && group < layer.inputs.own &&
      group % kIntegerDepth != 0) {
    all.remark(cat("8-bit activations need groups that are multiples of ",
                   kIntegerDepth, ", so the layers with groups of ", group,
                   " keep theirs in 16 bits"));
  } else if (format.hasI8Inputs) {
    keys["dtype"] = "i8";
    if (!std::exchange(isInputQuantized, true))
      add(layer.name + "_quantize", "quantize",
          {{"shape", Strings{rows, cat(layer.inputs.own)}}}, usualRows);
  }
  add(layer.name, experts ? "grouped_matmul" : "scaled_matmul", keys,
      usualRows);
}

ForwardPass::Forms ForwardPass::formsOf(const LinearLayer &layer) {
  int64_t experts =
      layer.role == ModelLayer::Expert ? config.size("experts") : 0;
  bool areApart = layer.paths.front().find('#') != std::string::npos;
  bool isTied = layer.mayBeTied && config.flag("tie_word_embeddings");
  Forms forms;
  Strings spellings = namesOf(layer.paths);
  for (int64_t expert = 0; expert < (areApart ? experts : 1); ++expert) {
    Strings names = spellings;
    for (std::string &name : names)
      if (size_t at = name.rfind('#'); areApart)
        name.replace(at, 1, cat(expert));
    std::optional<StoredLayer> stored = find(names);
    // A list that leaves out Mixtral's "gate" must not meet `w1` as
    // `gate_proj`.
    if (areApart)
      names.resize(names.size() / layer.paths.size());
    if (!stored) {
      if (isTied)
        ++forms[{{}, layer.hasBias}];
      else
        missing.insert(
            layer.paths.front().substr(layer.paths.front()[0] == '/'));
      continue;
    }
    bool hasBias = layer.hasBias;
    // GPTQ's writers store a bias of zeros where the model has none.
    if (hasCheckpoint() && !layer.mayBeTied && !stored->has("qweight") &&
        hasBias != stored->has("bias")) {
      hasBias = !hasBias;
      all.remark(cat(layer.name, " has ", hasBias ? "a" : "no",
                     " bias in the checkpoint, against its config"));
    }
    WeightFormat format =
        formatOf({layer.role, names, layer.inputs.whole, layer.outputs.whole},
                 *stored, areApart ? 0 : experts, layer.isTransposed);
    forms[{format, hasBias}] += areApart ? 1 : experts;
  }
  if (forms.size() > 1)
    all.remark(cat("the ", layer.name,
                   " of one layer differ in format, so "
                   "each format is a problem, with all the experts' rows"));
  return forms;
}

bool ForwardPass::canJoin(const std::vector<LinearLayer> &parts,
                          const std::vector<Forms> &forms) {
  Strings names;
  bool isEachAligned = true, areAlike = forms.front().size() == 1;
  for (size_t i = 0; i < parts.size(); ++i) {
    names.push_back(parts[i].name);
    areAlike &= forms[i] == forms.front();
    isEachAligned &= i == 0 || isAligned(parts[i - 1].outputs.own, dtype);
  }
  if (!areAlike || !isEachAligned)
    all.remark(cat(quotedList(names), " stay apart where ",
                   areAlike ? "one would not start at a multiple of 64 bytes"
                            : "they differ in format or in having a bias"));
  return areAlike && isEachAligned;
}

bool ForwardPass::linears(const std::vector<LinearLayer> &parts,
                          const std::string &joinedName) {
  std::vector<Forms> forms;
  forms.reserve(parts.size());
  for (const LinearLayer &part : parts)
    forms.push_back(formsOf(part));
  bool isInputQuantized = false;
  auto addForms = [&](const LinearLayer &layer, const Forms &own) {
    for (const auto &[form, count] : own)
      addLinear(layer, form.first, form.second,
                layer.role == ModelLayer::Expert ? count : 0, isInputQuantized);
  };
  if (joinedName.empty() || !options.isForServer() || !canJoin(parts, forms)) {
    for (size_t i = 0; i < parts.size(); ++i)
      addForms(parts[i], forms[i]);
    return false;
  }
  LinearLayer joined = {.name = joinedName,
                        .inputs = parts.front().inputs,
                        .outputs = 0,
                        .role = parts.front().role};
  for (const LinearLayer &part : parts)
    joined.outputs = joined.outputs + part.outputs;
  addForms(joined, forms.front());
  return true;
}

bool ForwardPass::readsInPlace(const std::string &name, const Shape &starts) {
  if (!options.isForServer())
    return false;
  if (std::ranges::all_of(
          starts, [&](int64_t start) { return isAligned(start, dtype); }))
    return true;
  all.passOver(cat("copying the slices of ", name,
                   ", which do not start at multiples of 64 bytes"));
  return false;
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
