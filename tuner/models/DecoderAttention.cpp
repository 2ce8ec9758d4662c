// The attention of one layer of a decoder.
#include "space/Text.h"
#include "tuner/models/ForwardPass.h"

namespace xetune {
namespace {

struct Heads {
  Split queries, keys;
  int64_t size;
};

} // namespace

static int64_t windowOf(const ModelConfig &config) {
  return config.flag("use_sliding_window", true)
             ? config.size("sliding_window", 0)
             : 0;
}

static bool hasRope(const ModelConfig &config, int64_t layer) {
  if (config.flag("optional_rope"))
    return config.word("position_embedding_type") == "rope";
  // Despite its name, the list has a 1 for each layer that has RoPE.
  const Json &flags = config["no_rope_layers"];
  if (flags.empty())
    return !config.has("no_rope_layer_interval") ||
           (layer + 1) % config.size("no_rope_layer_interval") != 0;
  if (!flags.is_array() || flags.size() <= size_t(layer))
    throw InputError("'no_rope_layers' must have an entry for each layer");
  return flags[layer] != 0 && flags[layer] != false;
}

/// As `layer_types` names it.
static std::string kindOf(const ForwardPass &pass, int64_t layer) {
  const ModelConfig &config = pass.config;
  if (config.flag("ends_with_full") && layer + 1 == pass.layers)
    return "full_attention";
  if (const Json &kinds = config["layer_types"]; !kinds.is_null()) {
    if (!kinds.is_array() || kinds.size() != size_t(pass.layers) ||
        !kinds[layer].is_string())
      throw InputError(cat("'layer_types' must have a name for each of the ",
                           pass.layers, " layers"));
    // Older files have other names for two of them.
    return kinds[layer] == "attention" ? "full_attention"
           : kinds[layer] == "mamba"   ? "linear_attention"
                                       : kinds[layer].get<std::string>();
  }
  if (config.has("no_rope_layer_interval"))
    return hasRope(config, layer) ? "chunked_attention" : "full_attention";
  if (config.has("full_every") && (layer + 1) % config.size("full_every") == 0)
    return "full_attention";
  if (config.has("linear_key_head_dim") || config.has("mamba_n_heads"))
    return "linear_attention";
  bool slides =
      windowOf(config) > 0 && layer >= config.size("windows_from", 0) &&
      (!config.has("windows_until") || layer < config.size("windows_until", 0));
  return slides ? "sliding_attention" : "full_attention";
}

static Heads headsOf(ForwardPass &pass, int64_t layer, bool isFull) {
  const ModelConfig &config = pass.config;
  Split queries = pass.shared("num_attention_heads");
  int64_t keys = config.size("num_key_value_heads", queries.whole);
  int64_t size = config.has("head_dim") ? config.size("head_dim")
                                        : pass.hidden / queries.whole;
  if (config.has("per_layer_config")) {
    for (const auto &each : config["per_layer_config"].items()) {
      if (std::strtoll(each.key().c_str(), nullptr, 10) != layer)
        continue;
      size = integerIn(each.value(), "head_dim", size);
      keys = integerIn(each.value(), "num_key_value_heads", keys);
      for (const auto &key : each.value().items())
        if (key.key() != "head_dim" && key.key() != "num_key_value_heads")
          throw InputError(
              cat("'per_layer_config' cannot set ", quotedList({key.key()})));
    }
  } else if (isFull && config.has("global_head_dim")) {
    size = config.size("global_head_dim");
    if (config.flag("attention_k_eq_v"))
      keys = config.size("num_global_key_value_heads", keys);
  }
  if (size < 1 || keys < 1)
    throw InputError("a layer's heads are empty");
  // With more GPUs than key heads, each has a copy of one.
  return {queries,
          pass.options.tensorParallel % keys == 0
              ? Split(keys, 1)
              : pass.shared("num_key_value_heads", keys),
          size};
}

static void project(ForwardPass &pass, const std::string &name, Split inputs,
                    Split outputs, bool hasBias = false) {
  pass.linear({name, {"self_attn." + name}, inputs, outputs, hasBias});
}

static void projectBack(ForwardPass &pass, Split inputs) {
  const ModelConfig &config = pass.config;
  std::string name = config.word("o_proj", "o_proj");
  // Only an rmsnorm takes a residual, so before a layernorm it is added here.
  pass.linear(
      {name,
       {"self_attn." + name},
       inputs,
       pass.hidden,
       config.flag("o_bias"),
       config.word("norm") == "layernorm" ? Strings{"add"} : Strings()});
}

static void listScores(ForwardPass &pass, const Heads &heads,
                       const std::string &kind) {
  const ModelConfig &config = pass.config;
  const Json &both = config["use_bidirectional_attention"];
  bool isBidirectional = both == true || both == "all";
  bool isCausal = !isBidirectional && config.flag("is_causal", true);
  int64_t window = 0;
  if (kind == "sliding_attention") {
    window = windowOf(config);
    if (window == 0)
      throw InputError(
          "'layer_types' has a sliding layer, but no window is set");
    // Gemma divides its window between the two sides. Transformers' mask for a
    // model that is not causal includes the window's far ends.
    if (isBidirectional && config.flag("halves_window"))
      window = window / 2 + 1;
    if (!config.flag("is_causal", true) || both == "all")
      ++window;
  }
  if (isBidirectional && !config.flag("halves_window"))
    pass.all.remark("attention is taken to see both ways, as "
                    "'use_bidirectional_attention' asks, although Transformers "
                    "keeps this architecture causal wherever it builds a mask");
  if (config.flag("sinks"))
    return pass.all.passOver("attention with sinks, which has no kernel", 1);
  if (kind == "chunked_attention" && config.has("attention_chunk_size") &&
      config.size("attention_chunk_size") < pass.mostKeys())
    return pass.all.passOver("attention over more than one chunk of "
                             "'attention_chunk_size' keys, which has no kernel",
                             1);
  if (window >= pass.mostKeys())
    window = 0;
  Problem::Keys keys = {{"heads", heads.queries.own},
                        {"kv_heads", heads.keys.own},
                        {"head_dim", heads.size},
                        {"causal", isCausal},
                        {"window", window},
                        {"softcap", config.real("attn_logit_softcapping", 0)}};
  if (config.has("query_pre_attn_scalar"))
    keys["scale"] = 1 / std::sqrt(config.real("query_pre_attn_scalar", 1));
  if (config.has("attention_multiplier"))
    keys["scale"] = config.real("attention_multiplier", 1);
  pass.attention(window ? "sliding_attention" : "attention", keys);
}

/// The norm and the rotation of the queries' or the keys' heads.
static void listHeadSteps(ForwardPass &pass, const std::string &name,
                          int64_t count, int64_t size) {
  const ModelConfig &config = pass.config;
  // Llama 4, which has layers without RoPE, has no weights in these norms.
  Strings paths = {cat("self_attn.", name, "_norm"),
                   cat("self_attn.", name, "_layernorm")};
  if (config.flag("head_norms"))
    pass.norm(name + "_norm",
              config.has("no_rope_layer_interval") ? Strings() : paths,
              {count, size});
  double part = std::clamp(config.real("partial_rotary_factor", 1), 0.0, 1.0);
  if (auto rotary = int64_t(double(size) * part))
    pass.add(name + "_rope", "rope",
             {{"tokens", pass.tokens()},
              {"heads", count},
              {"head_dim", size},
              {"rotary_dim", rotary},
              {"interleaved", config.flag("rope_interleaved")}});
}

static void listSoftmaxAttention(ForwardPass &pass, int64_t layer,
                                 const std::string &kind) {
  const ModelConfig &config = pass.config;
  bool isFull = kind == "full_attention", hasBias = config.flag("qkv_bias");
  Heads heads = headsOf(pass, layer, isFull);
  Split queries = heads.queries * heads.size, keys = heads.keys * heads.size;
  // The last layers may use the keys and values of earlier ones.
  bool hasKeys = layer < pass.layers - config.size("num_kv_shared_layers", 0);
  bool isGated = config.flag("gated_attention");
  if (config.flag("fused_qkv")) {
    project(pass, "qkv_proj", pass.hidden, queries + keys * 2, hasBias);
  } else {
    project(pass, "q_proj", pass.hidden, queries * (isGated ? 2 : 1), hasBias);
    if (hasKeys)
      project(pass, "k_proj", pass.hidden, keys, hasBias);
    if (hasKeys && !(isFull && config.flag("attention_k_eq_v")))
      project(pass, "v_proj", pass.hidden, keys, hasBias);
  }
  if (hasRope(config, layer)) {
    listHeadSteps(pass, "q", heads.queries.own, heads.size);
    if (hasKeys)
      listHeadSteps(pass, "k", heads.keys.own, heads.size);
  }
  if (hasKeys && config.flag("value_norm"))
    pass.norm("v_norm", {}, {heads.keys.own, heads.size});
  listScores(pass, heads, kind);
  if (isGated)
    pass.all.passOver("the sigmoid gate on attention's result", 1);
  projectBack(pass, queries);
}

static void listLatentAttention(ForwardPass &pass) {
  const ModelConfig &config = pass.config;
  Split heads = pass.shared("num_attention_heads");
  int64_t plain = config.size("qk_nope_head_dim"),
          rotated = config.size("qk_rope_head_dim"),
          value = config.size("v_head_dim"), rank = config.size("kv_lora_rank");
  bool hasBias = config.flag("qkv_bias");
  // These norms do not take the config's epsilon.
  const Problem::Keys epsilon = {{"epsilon", 1e-6}};
  if (int64_t low = config.size("q_lora_rank", 0)) {
    project(pass, "q_a_proj", pass.hidden, low, hasBias);
    pass.norm("q_a_norm", {"self_attn.q_a_layernorm"}, {low}, epsilon);
    project(pass, "q_b_proj", low, heads * (plain + rotated));
  } else {
    project(pass, "q_proj", pass.hidden, heads * (plain + rotated));
  }
  project(pass, "kv_a_proj_with_mqa", pass.hidden, rank + rotated, hasBias);
  pass.norm("kv_a_norm", {"self_attn.kv_a_layernorm"}, {rank}, epsilon);
  project(pass, "kv_b_proj", rank, heads * (plain + value));
  pass.all.passOver("latent attention and its RoPE, which have no kernel", 1);
  projectBack(pass, heads * value);
}

static void listLinearAttention(ForwardPass &pass) {
  const ModelConfig &config = pass.config;
  Split heads = pass.shared("linear_num_value_heads");
  Split keys =
      pass.shared("linear_num_key_heads") * config.size("linear_key_head_dim");
  Split values = heads * config.size("linear_value_head_dim");
  auto linear = [&](const std::string &name, Split inputs, Split outputs) {
    pass.linear({name, {"linear_attn." + name}, inputs, outputs});
  };
  if (config.flag("fused_linear_attention")) {
    linear("in_proj_qkvz", pass.hidden, (keys + values) * 2);
    linear("in_proj_ba", pass.hidden, heads * 2);
  } else {
    linear("in_proj_qkv", pass.hidden, keys * 2 + values);
    linear("in_proj_z", pass.hidden, values);
    linear("in_proj_b", pass.hidden, heads);
    linear("in_proj_a", pass.hidden, heads);
  }
  pass.all.passOver("linear attention with its convolution and its gated norm, "
                    "which have no kernel",
                    1);
  linear("out_proj", values, pass.hidden);
}

static void listMamba(ForwardPass &pass) {
  const ModelConfig &config = pass.config;
  Split width = pass.shared("hidden_size") * config.size("mamba_expand");
  int64_t groups = config.size("mamba_n_groups");
  // With more GPUs than groups, each has a copy of one.
  Split states = Split(groups, ceilDiv(groups, pass.options.tensorParallel)) *
                 config.size("mamba_d_state");
  bool hasBias = config.flag("mamba_proj_bias");
  pass.linear({"in_proj",
               {"mamba.in_proj"},
               pass.hidden,
               (width + states) * 2 + pass.shared("mamba_n_heads"),
               hasBias});
  pass.all.passOver(
      "Mamba's convolution, scan and gated norm, which have no kernel", 1);
  pass.linear({"out_proj", {"mamba.out_proj"}, width, pass.hidden, hasBias});
}

void listAttention(ForwardPass &pass, int64_t layer) {
  const ModelConfig &config = pass.config;
  if (config.has("kv_lora_rank"))
    return listLatentAttention(pass);
  std::string kind = kindOf(pass, layer);
  if (kind == "linear_attention" && config.has("linear_key_head_dim"))
    return listLinearAttention(pass);
  if (kind == "linear_attention" && config.has("mamba_n_heads"))
    return listMamba(pass);
  if (kind != "full_attention" && kind != "sliding_attention" &&
      !(kind == "chunked_attention" && config.has("no_rope_layer_interval")))
    throw InputError(cat("a ", config.type, " has no layers of the type ",
                         quotedList({kind})));
  listSoftmaxAttention(pass, layer, kind);
}

} // namespace xetune
