#include "tuner/models/QuantizationMethods.h"

#include "space/Text.h"
#include "tuner/models/LayerLists.h"
#include "tuner/models/NamePatterns.h"

namespace xetune {

using enum ModelLayer::Role;

static WeightFormat integers(int64_t bits, int64_t group, bool hasZeros,
                             bool isTransposed, bool isReordered = false) {
  if (bits != 4 && bits != 8)
    throw noKernelTakes(cat(bits, "-bit integers, since one takes 4 or 8"));
  return {cat("int", bits), std::max<int64_t>(group, 0), hasZeros, isTransposed,
          isReordered && group > 0};
}

static WeightFormat floats(int64_t group, const std::string &type = "e4m3") {
  if (type != "e4m3" && type != "e5m2")
    throw noKernelTakes(cat("the FP8 type ", quotedList({type})));
  return {"f8" + type, std::max<int64_t>(group, 0)};
}

/// A group's size, which for a block of N x K is its last.
static int64_t groupIn(const Json &object, const std::string &key,
                       int64_t absent = 0) {
  const Json &value = valueIn(object, key);
  return value.is_array() && !value.empty()
             ? integerIn({{key, value.back()}}, key, absent)
             : integerIn(object, key, absent);
}

static void remarkOnActivations(Extraction &all) {
  all.remark("the model quantizes its activations too, and the problems keep "
             "them in 16 bits");
}

/// The kernels take activations of symmetric 8-bit integers with one scale in
/// each row, and then only weights of integers.
static WeightFormat withActivations(WeightFormat format, bool areSuchIntegers,
                                    bool areDynamic, Extraction &all) {
  format.hasI8Inputs = areSuchIntegers && format.weights.starts_with("int");
  if (!format.hasI8Inputs)
    remarkOnActivations(all);
  else if (!areDynamic)
    all.remark("the model does not find a scale for each token's activations, "
               "and `quantize` does");
  return format;
}

/// Loaders differ on a head that a list does not name. Checkpoints seldom
/// quantize it.
static WeightFormat unlistedHead(Extraction &all) {
  all.remark("the head is taken to be dense, although the quantization's list "
             "does not leave it out; the checkpoint's index would settle it");
  return {};
}

static Quantization readFp8(const MethodInput &input) {
  const Json &own = input.settings;
  Strings skipped =
      wordsIn(own, own.contains("ignored_layers") &&
                           valueIn(own, "modules_to_not_convert").is_null()
                       ? "ignored_layers"
                       : "modules_to_not_convert");
  WeightFormat format =
      floats(groupIn(own, "weight_block_size"), wordIn(own, "fmt", "e4m3"));
  if (format.groupSize == 32 && wordIn(own, "scale_fmt") == "ue8m0")
    throw noKernelTakes("MXFP8");
  if (input.method == "fp8" && !own.contains("weight_block_size"))
    input.all.remark(
        "without 'weight_block_size', the scales are taken to have "
        "no blocks, as in vLLM; Transformers takes 128 x 128");
  remarkOnActivations(input.all);
  return
      [=, isSkipped = skipList(skipped, input.all), hasList = !skipped.empty(),
       &all = input.all](const ModelLayer &layer) -> WeightFormat {
        if (layer.isKnownQuantized)
          return format;
        if (layer.role == Router || layer.role == Embedding || isSkipped(layer))
          return {};
        if (layer.role == Head)
          return hasList ? unlistedHead(all) : WeightFormat();
        return format;
      };
}

/// Of a mixture, this method takes only the experts.
static Quantization readMxfp4(const MethodInput &input) {
  auto taken = input.config.size("experts", 0) ? Expert : Inner;
  return [taken, isSkipped =
                     skipList(wordsIn(input.settings, "modules_to_not_convert"),
                              input.all)](const ModelLayer &layer) {
    return layer.isKnownQuantized || (layer.role == taken && !isSkipped(layer))
               ? WeightFormat{"mxfp4"}
               : WeightFormat();
  };
}

static Quantization readBitsAndBytes(const MethodInput &input) {
  const Json &own = input.settings;
  if (!flagIn(own, "load_in_8bit", flagIn(own, "_load_in_8bit")))
    throw noKernelTakes("4-bit 'bitsandbytes', which are NF4 or FP4");
  remarkOnActivations(input.all);
  // A list replaces the default one, which holds the head.
  bool keepsHead = valueIn(own, "llm_int8_skip_modules").is_null() ||
                   input.config.flag("tie_word_embeddings");
  return [keepsHead, isSkipped = skipList(wordsIn(own, "llm_int8_skip_modules"),
                                          input.all)](const ModelLayer &layer) {
    bool isDense = layer.role == Router || layer.role == Embedding ||
                   (layer.role == Head && keepsHead) || isSkipped(layer);
    return isDense && !layer.isKnownQuantized ? WeightFormat()
                                              : WeightFormat{"int8"};
  };
}

/// AutoAWQ leaves a layer out if an entry is any part of its name.
static Quantization readAwq(const MethodInput &input) {
  const Json &own = input.settings;
  NameList list(wordsIn(own, "modules_to_not_convert"));
  WeightFormat format = integers(
      integerIn(own, "bits", integerIn(own, "w_bit", 4)),
      integerIn(own, "group_size", integerIn(own, "q_group_size", 128)),
      flagIn(own, "zero_point", true),
      lowercase(wordIn(own, "version")).starts_with("gemv"));
  return [=, isSkipped =
                 skipList(list.patterns, input.all)](const ModelLayer &layer) {
    auto isListed = [&](const std::string &name) {
      return list.longestIn(name) != nullptr;
    };
    return layer.isKnownQuantized || (isPackable(layer) && !isSkipped(layer) &&
                                      !anyName(layer, isListed))
               ? format
               : WeightFormat();
  };
}

/// In GPTQModel's `dynamic`, the first pattern that matches decides. One that
/// begins with "-:" leaves the layer out, and any other overrides settings.
static Quantization readGptq(const MethodInput &input) {
  const Json &own = input.settings;
  Json base = {{"bits", integerIn(own, "bits", 0)},
               {"group_size", integerIn(own, "group_size", 128)},
               {"sym", flagIn(own, "sym", true)},
               {"desc_act", flagIn(own, "desc_act")}};
  if (base["bits"] == 0)
    throw InputError("a gptq quantization needs 'bits'");
  return
      [base, rules = valueIn(own, "dynamic"),
       order = keysInOrder(input.text, "dynamic"),
       hasHead = flagIn(own, "lm_head"), isChosen = chosenInBlocks(own),
       isSkipped = skipList(wordsIn(own, "modules_to_not_convert"), input.all),
       patterns = NamePatterns()](const ModelLayer &layer) mutable {
        bool isTaken = (layer.role == Head ? hasHead : isChosen(layer)) &&
                       !isSkipped(layer);
        Json settings = base;
        for (const std::string &key : order) {
          bool leavesOut = key.starts_with("-:");
          std::string pattern =
              key.substr(leavesOut || key.starts_with("+:") ? 2 : 0);
          if (!anyName(layer, [&](const std::string &name) {
                return patterns.matchesStart(pattern, name);
              }))
            continue;
          isTaken &= !leavesOut;
          for (const auto &each : base.items())
            if (const Json &value = valueIn(valueIn(rules, key), each.key());
                !value.is_null())
              settings[each.key()] = value;
          break;
        }
        int64_t bits = integerIn(settings, "bits", 0);
        if (!layer.isKnownQuantized && (!isTaken || bits >= 16))
          return WeightFormat();
        return integers(bits, integerIn(settings, "group_size", 0),
                        !flagIn(settings, "sym"), false,
                        flagIn(settings, "desc_act"));
      };
}

static WeightFormat autoRoundFormat(const Json &base, const Json &own,
                                    Extraction &all) {
  auto holder = [&](const char *key) -> const Json & {
    return valueIn(own, key).is_null() ? base : own;
  };
  int64_t bits = integerIn(holder("bits"), "bits", 4);
  if (bits >= 16)
    return {};
  int64_t group = groupIn(holder("group_size"), "group_size", 128);
  std::string type = wordIn(holder("data_type"), "data_type", "int");
  int64_t inputBits = integerIn(holder("act_bits"), "act_bits", 16);
  if (type == "int" || type == "int_sym" || type == "int_asym") {
    bool isSymmetric = flagIn(holder("sym"), "sym", true);
    WeightFormat format =
        integers(bits, group, !isSymmetric,
                 wordIn(base, "packing_format").ends_with("llm_compressor"));
    if (inputBits >= 16)
      return format;
    // A group of -1 is a token, and one of 0 the whole tensor.
    int64_t inputGroup =
        groupIn(holder("act_group_size"), "act_group_size", group);
    return withActivations(
        format,
        inputBits == 8 && inputGroup <= 0 &&
            wordIn(holder("act_data_type"), "act_data_type", type)
                .starts_with("int") &&
            flagIn(holder("act_sym"), "act_sym", isSymmetric),
        inputGroup < 0 && flagIn(holder("act_dynamic"), "act_dynamic", true),
        all);
  }
  if (inputBits < 16)
    remarkOnActivations(all);
  if (type.starts_with("mx_fp") && bits == 4 && group == 32)
    return {"mxfp4"};
  if ((type == "fp" || type.starts_with("fp8")) && bits == 8)
    return floats(group, type.ends_with("e5m2") ? "e5m2" : "e4m3");
  throw noKernelTakes(type.starts_with("mx_fp")
                          ? cat("MXFP", bits, " ('mx_fp') in groups of ", group)
                      : type.starts_with("nv_fp")
                          ? "NVFP4 ('nv_fp')"
                          : cat(quotedList({type}), " with ", bits, " bits"));
}

/// A key of AutoRound's `extra_config` is a layer's name, or else a regular
/// expression that is searched for in it.
static Quantization readAutoRound(const MethodInput &input) {
  return [own = input.settings,
          keys = NameList(keysInOrder(input.text, "extra_config")),
          isChosen = chosenInBlocks(input.settings),
          isSkipped = skipList(
              wordsIn(input.settings, "modules_to_not_convert"), input.all),
          patterns = NamePatterns(),
          &all = input.all](const ModelLayer &layer) mutable -> WeightFormat {
    auto formatBy = [&](const std::string &key) {
      return autoRoundFormat(own, valueIn(valueIn(own, "extra_config"), key),
                             all);
    };
    if (!layer.isKnownQuantized && isSkipped(layer))
      return {};
    // A key that matches a layer in the blocks reaches no layer outside them.
    auto reaches = [&](const std::string &key, const std::string &name) {
      return layer.role == Inner || layer.role == Expert ||
             layer.role == Router ||
             key.find(name.substr(name.rfind('.') + 1)) != key.npos;
    };
    for (const std::string &name : layer.names)
      if (const std::string *key = keys.longestIn(name);
          key && reaches(*key, name))
        return formatBy(*key);
    for (const std::string &key : keys.patterns)
      if (anyName(layer, [&](const std::string &name) {
            return reaches(key, name) && patterns.matchesPart(key, name);
          }))
        return formatBy(key);
    return layer.isKnownQuantized || isChosen(layer)
               ? autoRoundFormat(own, {}, all)
               : WeightFormat();
  };
}

static WeightFormat compressedWeights(const Json &weights) {
  if (weights.is_null())
    return {};
  int64_t bits = integerIn(weights, "num_bits", 8);
  int64_t size =
      groupIn(weights, "block_structure", groupIn(weights, "group_size"));
  const Json &order = valueIn(weights, "actorder");
  if (lowercase(wordIn(weights, "type", "int")) != "float")
    return integers(bits, size, !flagIn(weights, "symmetric", true), true,
                    order == true || order == "group" || order == "dynamic");
  if (bits == 4 && size == 32)
    return {"mxfp4"};
  if (bits != 8)
    throw noKernelTakes(bits == 4 ? "NVFP4" : cat(bits, "-bit floats"));
  if (size == 32 && valueIn(weights, "block_structure").is_null())
    throw noKernelTakes("MXFP8");
  return floats(size);
}

static WeightFormat compressedFormat(const Json &group, Extraction &all) {
  if (!group.is_object())
    throw InputError("each of 'config_groups' must spell out its 'weights'");
  if (!valueIn(group, "output_activations").empty())
    remarkOnActivations(all);
  WeightFormat format = compressedWeights(valueIn(group, "weights"));
  const Json &inputs = valueIn(group, "input_activations");
  if (inputs.empty())
    return format;
  std::string strategy =
      wordIn(inputs, "strategy",
             integerIn(inputs, "group_size", 0) > 0 ? "group" : "tensor");
  return withActivations(
      format,
      lowercase(wordIn(inputs, "type", "int")) == "int" &&
          integerIn(inputs, "num_bits", 8) == 8 &&
          flagIn(inputs, "symmetric", true) &&
          (strategy == "token" || strategy == "tensor"),
      strategy == "token" && valueIn(inputs, "dynamic") == true, all);
}

/// A target or an entry of `ignore` is a layer's whole name, a regular
/// expression after "re:", or a class. Of several targets, they win in that
/// order, and patterns in the order of their text.
static Quantization readCompressedTensors(const MethodInput &input) {
  const Json &groups = valueIn(input.settings, "config_groups");
  if (!groups.empty() && wordIn(input.settings, "format") == "dense")
    input.all.remark("the 'format' is dense, so the weights have yet to be "
                     "quantized as the problems have them");
  std::map<std::string, std::string> targets, ignored;
  for (const std::string &name : keysInOrder(input.text, "config_groups"))
    for (const Json &group = valueIn(groups, name);
         const std::string &target :
         wordsIn(group.is_array() ? groups : group,
                 group.is_array() ? name : "targets"))
      targets[target] = name;
  for (const std::string &entry : wordsIn(input.settings, "ignore"))
    ignored[entry] = entry;
  return [groups, targets, ignored, patterns = NamePatterns(),
          &all = input.all](const ModelLayer &layer) mutable -> WeightFormat {
    auto find = [&](const auto &map) -> const std::string * {
      for (const std::string &name : layer.names)
        if (map.contains(name))
          return &map.at(name);
      for (auto each = map.lower_bound("re:");
           each != map.end() && each->first.starts_with("re:"); ++each)
        if (anyName(layer, [&](const std::string &name) {
              return patterns.matchesStart(each->first.substr(3), name);
            }))
          return &each->second;
      auto byClass = map.find(layer.role == Embedding ? "Embedding" : "Linear");
      return byClass == map.end() ? nullptr : &byClass->second;
    };
    const std::string *group = find(targets);
    if (!group || (!layer.isKnownQuantized && find(ignored)))
      return {};
    if (layer.role == Router && !layer.isKnownQuantized) {
      all.remark("the routers are taken to be dense, as in Transformers, "
                 "although 'ignore' does not name them; the checkpoint's index "
                 "would settle it");
      return {};
    }
    return compressedFormat(groups.at(*group), all);
  };
}

static WeightFormat modelOptFormat(const Json &own, Extraction &all) {
  std::string algorithm = wordIn(own, "quant_algo"),
              name = lowercase(algorithm);
  if (name.empty())
    return {};
  if (name == "fp8_pb_wo")
    return floats(128);
  if (name != "fp8" && name != "fp8_per_channel_per_token")
    throw noKernelTakes(cat("ModelOpt's ", quotedList({algorithm})));
  remarkOnActivations(all);
  return floats(0);
}

/// ModelOpt's lists hold wildcards. With mixed precision, it names each layer.
static Quantization readModelOpt(const MethodInput &input) {
  const Json &settings = input.settings;
  NameList list(wordsIn(
      settings, settings.contains("ignore") ? "ignore" : "exclude_modules"));
  return [own = settings, list, patterns = NamePatterns(),
          &all = input.all](const ModelLayer &layer) mutable -> WeightFormat {
    if (lowercase(wordIn(own, "quant_algo")) == "mixed_precision") {
      const Json &each = valueIn(own, "quantized_layers");
      // A module's entry holds for the layers inside it, as for all experts.
      for (const std::string &name : layer.names)
        for (size_t end = name.size(); end > 0 && end != name.npos;
             end = name.rfind('.', end - 1))
          if (std::string module = name.substr(0, end); each.contains(module))
            return modelOptFormat(each[module], all);
      return {};
    }
    auto isListed = [&](const std::string &name) {
      return list.hasModuleOf(name) ||
             std::ranges::any_of(list.patterns, [&](const std::string &each) {
               return patterns.matchesWildcard(each, name);
             });
    };
    if (layer.isKnownQuantized)
      return modelOptFormat(own, all);
    if (layer.role == Router || layer.role == Embedding ||
        anyName(layer, isListed))
      return {};
    return layer.role == Head ? unlistedHead(all) : modelOptFormat(own, all);
  };
}

const std::vector<QuantizationMethod> &quantizationMethods() {
  static const std::vector<QuantizationMethod> methods = {
      {{"awq"},
       readAwq,
       "backend bits do_fuse exllama_config fuse_max_seq_len group_size "
       "modules_to_fuse modules_to_not_convert q_group_size w_bit zero_point"},
      {{"auto-round", "auto_round", "intel/auto-round"},
       readAutoRound,
       "act_bits act_data_type act_dynamic act_group_size act_sym amp "
       "autoround_version backend batch_size bits block_name_to_quantize "
       "data_type dataset enable_minmax_tuning enable_norm_bias_tuning "
       "enable_quanted_input extra_config gradient_accumulate_steps group_size "
       "iters low_gpu_mem_usage lr minmax_lr modules_in_block_to_quantize "
       "modules_to_not_convert nsamples packing_format quant_block_list "
       "scale_dtype seqlen sym to_quant_block_names"},
      {{"bitsandbytes"},
       readBitsAndBytes,
       "_load_in_4bit _load_in_8bit bnb_4bit_compute_dtype "
       "bnb_4bit_quant_storage bnb_4bit_quant_type bnb_4bit_use_double_quant "
       "llm_int8_enable_fp32_cpu_offload llm_int8_has_fp16_weight "
       "llm_int8_skip_modules llm_int8_threshold load_in_4bit load_in_8bit"},
      {{"compressed-tensors", "compressed_tensors"},
       readCompressedTensors,
       "config_groups format global_compression_ratio ignore "
       "quantization_status"},
      {{"fp8", "fbgemm_fp8"},
       readFp8,
       "activation_scale_ub activation_scheme dequantize fmt ignored_layers "
       "modules_to_not_convert scale_fmt weight_block_size"},
      {{"gptq"},
       readGptq,
       "backend batch_size bits block_name_to_quantize cache_block_outputs "
       "checkpoint_format damp_percent dataset desc_act disable_exllama "
       "dynamic exllama_config format group_size lm_head max_input_length "
       "model_file_base_name model_name_or_path model_seqlen "
       "module_name_preceding_first_block modules_in_block_to_quantize "
       "modules_to_not_convert pack_dtype pad_token_id static_groups sym "
       "tokenizer true_sequential use_cuda_fp16 use_exllama"},
      {{"modelopt"},
       readModelOpt,
       "config_groups exclude_modules group_size ignore quant_algo "
       "quantized_layers"},
      {{"mxfp4"}, readMxfp4, "dequantize modules_to_not_convert"}};
  return methods;
}

} // namespace xetune
