// The layers of a pass that have a matrix of weights: how that is stored, and
// which of them a server joins.
#include "tuner/models/ForwardPass.h"

#include "space/Text.h"

namespace xetune {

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

} // namespace xetune
