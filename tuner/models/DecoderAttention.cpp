// The attention of one layer of a decoder.
#include "space/Text.h"
#include "tuner/models/ForwardPass.h"

namespace xetune {
namespace {

struct Heads {
  Split queries, keys;
  int64_t size;
};

/// The strides of each as tokens x heads x head_dim, or none if it is dense.
struct Projections {
  Shape queries, keys, values;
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

static LinearLayer projection(const std::string &name, Split inputs,
                              Split outputs, bool hasBias = false) {
  return {name, {"self_attn." + name}, inputs, outputs, hasBias};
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
                       const std::string &kind, const Shape &queries) {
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
                        {"sinks", config.flag("sinks")},
                        {"softcap", config.real("attn_logit_softcapping", 0)}};
  if (config.has("query_pre_attn_scalar"))
    keys["scale"] = 1 / std::sqrt(config.real("query_pre_attn_scalar", 1));
  if (config.has("attention_multiplier"))
    keys["scale"] = config.real("attention_multiplier", 1);
  listPhases(pass, window ? "sliding_attention" : "attention", keys, queries);
}

static int64_t rotaryDimOf(const ModelConfig &config, int64_t headSize) {
  double part = std::clamp(config.real("partial_rotary_factor", 1), 0.0, 1.0);
  return int64_t(double(headSize) * part);
}

/// Each token's position times each frequency. A server has tables instead.
static void listAngles(ForwardPass &pass, const std::string &kind,
                       int64_t headSize) {
  int64_t frequencies = rotaryDimOf(pass.config, headSize) / 2;
  if (frequencies > 0 && !pass.options.isForServer() &&
      pass.kindsWithAngles.insert(kind).second)
    pass.add("rope_angles", "elementwise",
             {{"op", "mul"},
              {"shape", Strings{pass.tokens(), cat(frequencies)}},
              {"dtype", "f32"}});
}

/// The norm and the rotation of the queries' or the keys' heads. The first step
/// reads them through `strides`, and leaves them dense.
static void listHeadSteps(ForwardPass &pass, const std::string &name,
                          int64_t count, int64_t size, Shape &strides) {
  const ModelConfig &config = pass.config;
  // Llama 4, which has layers without RoPE, has no weights in these norms.
  Strings paths = {cat("self_attn.", name, "_norm"),
                   cat("self_attn.", name, "_layernorm")};
  if (config.flag("head_norms"))
    pass.norm(name + "_norm",
              config.has("no_rope_layer_interval") ? Strings() : paths,
              {count, size}, withView({}, "X", std::exchange(strides, {})));
  if (int64_t rotary = rotaryDimOf(config, size))
    pass.add(name + "_rope", "rope",
             withView({{"tokens", pass.tokens()},
                       {"positions",
                        pass.options.isForServer() ? pass.mostKeys() : 0},
                       {"heads", count},
                       {"head_dim", size},
                       {"rotary_dim", rotary},
                       {"interleaved", config.flag("rope_interleaved")}},
                      "X", std::exchange(strides, {})));
}

static Projections listProjections(ForwardPass &pass, const Heads &heads,
                                   bool hasKeys, bool hasValues) {
  const ModelConfig &config = pass.config;
  bool hasBias = config.flag("qkv_bias"), isFused = config.flag("fused_qkv");
  // A head's gate follows its queries.
  int64_t parts = config.flag("gated_attention") ? 2 : 1;
  Split queries = heads.queries * heads.size * parts,
        keys = heads.keys * heads.size;
  Split all = queries + keys * 2;
  if (isFused) {
    pass.linear(projection("qkv_proj", pass.hidden, all, hasBias));
    isFused = pass.readsInPlace("qkv_proj", {queries.own, keys.own});
  } else {
    std::vector layers = {projection("q_proj", pass.hidden, queries, hasBias)};
    if (hasKeys)
      layers.push_back(projection("k_proj", pass.hidden, keys, hasBias));
    if (hasValues)
      layers.push_back(projection("v_proj", pass.hidden, keys, hasBias));
    isFused = pass.linears(layers, hasValues ? "qkv_proj" : "");
  }
  if (!pass.options.isForServer())
    return {};
  Shape ofKeys = {isFused ? all.own : keys.own, heads.size, 1};
  return {
      {isFused ? all.own : queries.own, heads.size * parts, 1}, ofKeys, ofKeys};
}

static void listSoftmaxAttention(ForwardPass &pass, int64_t layer,
                                 const std::string &kind) {
  const ModelConfig &config = pass.config;
  bool isFull = kind == "full_attention";
  Heads heads = headsOf(pass, layer, isFull);
  // The last layers may use the keys and values of earlier ones.
  bool hasKeys = layer < pass.layers - config.size("num_kv_shared_layers", 0);
  Projections strides =
      listProjections(pass, heads, hasKeys,
                      hasKeys && !(isFull && config.flag("attention_k_eq_v")));
  if (hasRope(config, layer)) {
    listAngles(pass, kind, heads.size);
    listHeadSteps(pass, "q", heads.queries.own, heads.size, strides.queries);
    if (hasKeys)
      listHeadSteps(pass, "k", heads.keys.own, heads.size, strides.keys);
  }
  if (hasKeys && config.flag("value_norm"))
    pass.norm("v_norm", {}, {heads.keys.own, heads.size},
              withView({}, "X", std::exchange(strides.values, {})));
  if (hasKeys) {
    listCacheWrite(pass, "k_cache", heads.keys.own, heads.size, strides.keys);
    listCacheWrite(pass, "v_cache", heads.keys.own, heads.size, strides.values);
  }
  listScores(pass, heads, kind, strides.queries);
  if (config.flag("gated_attention"))
    pass.all.passOver("the sigmoid gate on attention's result", 1);
  projectBack(pass, heads.queries * heads.size);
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
  int64_t low = config.size("q_lora_rank", 0);
  Split queries = heads * (plain + rotated);
  pass.linears(
      {low ? projection("q_a_proj", pass.hidden, low, hasBias)
           : projection("q_proj", pass.hidden, queries),
       projection("kv_a_proj_with_mqa", pass.hidden, rank + rotated, hasBias)});
  if (low) {
    pass.norm("q_a_norm", {"self_attn.q_a_layernorm"}, {low}, epsilon);
    pass.linear(projection("q_b_proj", low, queries));
  }
  pass.norm("kv_a_norm", {"self_attn.kv_a_layernorm"}, {rank}, epsilon);
  pass.linear(projection("kv_b_proj", rank, heads * (plain + value)));
  pass.all.passOver("latent attention and its RoPE, which have no kernel", 1);
  projectBack(pass, heads * value);
}

static void listLinearAttention(ForwardPass &pass) {
  const ModelConfig &config = pass.config;
  Split heads = pass.shared("linear_num_value_heads");
  Split keys =
      pass.shared("linear_num_key_heads") * config.size("linear_key_head_dim");
  Split values = heads * config.size("linear_value_head_dim");
  auto layer = [&](const std::string &name, Split inputs, Split outputs) {
    return LinearLayer{name, {"linear_attn." + name}, inputs, outputs};
  };
  if (config.flag("fused_linear_attention"))
    pass.linears({layer("in_proj_qkvz", pass.hidden, (keys + values) * 2),
                  layer("in_proj_ba", pass.hidden, heads * 2)});
  else
    pass.linears({layer("in_proj_qkv", pass.hidden, keys * 2 + values),
                  layer("in_proj_z", pass.hidden, values),
                  layer("in_proj_b", pass.hidden, heads),
                  layer("in_proj_a", pass.hidden, heads)});
  pass.all.passOver("linear attention with its convolution and its gated norm, "
                    "which have no kernel",
                    1);
  pass.linear(layer("out_proj", values, pass.hidden));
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
