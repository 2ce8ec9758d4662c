#include "tuner/models/ModelConfig.h"

#include "space/Error.h"
#include "space/Family.h"
#include "space/Text.h"

namespace xetune {

/// The known architectures, each with what its files may leave out.
static const Json &architectures() {
  static const Json all = Json::parse(R"({
    "bert": {"hidden_act": "gelu"},
    "gemma": {"head_dim": 256},
    "gemma2": {"head_dim": 256, "query_pre_attn_scalar": 256, "sliding_window": 4096,
               "sliding_window_pattern": 2, "attn_logit_softcapping": 50},
    "gemma3_text": {"head_dim": 256, "query_pre_attn_scalar": 256, "sliding_window": 4096,
                    "sliding_window_pattern": 6, "vocab_size": 262208,
                    "num_attention_heads": 8, "num_key_value_heads": 4},
    "llama": {},
    "mistral": {},
    "mixtral": {"num_experts_per_tok": 2},
    "phi": {"hidden_act": "gelu_new", "partial_rotary_factor": 0.5},
    "phi3": {},
    "qwen2": {},
    "qwen2_moe": {},
    "qwen3": {"head_dim": 128},
    "qwen3_moe": {},
    "roberta": {"hidden_act": "gelu"},
    "xlm-roberta": {"hidden_act": "gelu"}})");
  return all;
}

static Json parse(std::string_view text) try {
  constexpr int kDeepest = 32;
  return Json::parse(
      text,
      [](int depth, Json::parse_event_t, Json &) {
        return depth < kDeepest
                   ? true
                   : throw InputError(
                         "it is nested too deeply for a model's config");
      },
      true, /*ignore_comments=*/true);
} catch (const Json::exception &error) {
  throw InputError(cat("it is not JSON: ", error.what()));
}

ModelConfig::ModelConfig(std::string_view text) : keys(parse(text)) {
  if (Json inner = (*this)["text_config"]; inner.is_object()) {
    hasOtherParts = true;
    keys.update(inner);
  }
  // Transformers 5 has moved this key.
  if (Json rope = (*this)["rope_parameters"];
      rope.contains("partial_rotary_factor"))
    keys["partial_rotary_factor"] = rope["partial_rotary_factor"];
  type = word("model_type");
  if (type.empty())
    throw InputError("it has no 'model_type', so it is no model's config.json");
  if (!architectures().contains(type)) {
    Strings known;
    for (const auto &each : architectures().items())
      known.push_back(each.key());
    const Json &classes = (*this)["architectures"];
    throw InputError(cat(
        "the architecture '", type, "'",
        classes.empty() ? "" : cat(" (", dump(classes.front()), ")"),
        " is not known; the known ones are ", join(known),
        ". For another, use a oneDNN log, or xetune.torch_problems in Python"));
  }
  for (const auto &each : architectures()[type].items())
    keys.emplace(each.key(), each.value());
}

const Json &ModelConfig::operator[](const std::string &key) const {
  static const Json absent;
  return keys.contains(key) ? keys[key] : absent;
}

int64_t ModelConfig::size(const std::string &key,
                          std::optional<int64_t> absent) const {
  if ((*this)[key].is_null() && !absent)
    throw InputError(cat("a ", type, " needs '", key, "'"));
  double value = real(key, double(absent.value_or(0)));
  if (value < (absent == 0 ? 0 : 1) || value > kMaxSize ||
      value != std::floor(value))
    throw InputError(cat("'", key, "' must be a whole number from 1 to ",
                         kMaxSize, ", not ", shortest(value)));
  return int64_t(value);
}

template <typename T>
static T valueOf(const Json &value, const std::string &key, const T &absent,
                 const char *what) try {
  return value.is_null() ? absent : value.get<T>();
} catch (const Json::type_error &) {
  throw InputError(
      cat("'", key, "' must be ", what, ", not ", dump(value).substr(0, 40)));
}

double ModelConfig::real(const std::string &key, double absent) const {
  return valueOf((*this)[key], key, absent, "a number");
}

bool ModelConfig::flag(const std::string &key, bool absent) const {
  return valueOf((*this)[key], key, absent, "true or false");
}

std::string ModelConfig::word(const std::string &key,
                              const std::string &absent) const {
  return valueOf((*this)[key], key, absent, "a name");
}

/// Whether a list of modules names a layer in every block, and not just in one.
static bool namesEverywhere(const Json &modules, const std::string &layer) {
  return std::ranges::any_of(modules, [&](const Json &module) {
    auto name = module.get<std::string>();
    return (name.ends_with(layer) || name.ends_with(layer + "$")) &&
           name.find_first_of("0123456789") == name.npos;
  });
}

Problem::Keys ModelConfig::quantizationOf(const std::string &layer) const try {
  Json own = (*this)["quantization_config"];
  if (own.is_null() || namesEverywhere(own["modules_to_not_convert"], layer) ||
      namesEverywhere(own["ignore"], layer) ||
      (layer == "lm_head" && own["lm_head"] != true))
    return {};
  std::string method = lowercase(own.value("quant_method", "gptq"));
  auto integers = [&](int64_t bits, const Json &group, bool hasZeros,
                      bool isTransposed) -> Problem::Keys {
    if (bits != 4 && bits != 8)
      throw InputError(cat("its ", method, " weights have ", bits,
                           " bits, and a kernel takes 4 or 8"));
    return {{"weights", cat("int", bits)},
            {"group_size",
             group.is_null() ? 0 : std::max<int64_t>(group.get<int64_t>(), 0)},
            {"zero_points", hasZeros},
            {"transpose_b", isTransposed}};
  };
  auto floats = [](const Json &block) -> Problem::Keys {
    return {{"weights", "f8e4m3"},
            {"group_size", block.empty() ? 0 : block.back().get<int64_t>()}};
  };
  if (method == "gptq" || method.starts_with("auto-round") ||
      method.starts_with("intel/auto-round"))
    return integers(own.at("bits"), own["group_size"], own["sym"] == false,
                    false);
  if (method == "awq")
    return integers(own.value("bits", 4), own["group_size"],
                    own["zero_point"] != false, false);
  if (method == "bitsandbytes" && own["load_in_8bit"] == true)
    return integers(8, {}, false, true);
  if (method == "fp8" || method == "fbgemm_fp8")
    return floats(own["weight_block_size"]);
  if (method == "mxfp4")
    return {{"weights", "mxfp4"}};
  if (method == "compressed-tensors" && !own["config_groups"].empty()) {
    Json weights = own["config_groups"].front()["weights"];
    if (weights["type"] != "float")
      return integers(weights.at("num_bits"), weights["group_size"],
                      weights["symmetric"] == false, true);
    if (weights["num_bits"] == 8)
      return floats(weights["block_structure"]);
    if (weights["group_size"] == 32)
      return {{"weights", "mxfp4"}};
  }
  throw InputError(cat("no kernel takes the weights of this '", method,
                       "' quantization; remove 'quantization_config' to tune "
                       "the model without it"));
} catch (const Json::exception &error) {
  throw InputError(cat("'quantization_config' cannot be read: ", error.what()));
}

} // namespace xetune
