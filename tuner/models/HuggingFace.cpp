// Each linear layer of a checkpoint is one problem, under the checkpoint's name
// for it. Gates and residuals are fused where a kernel can do that.
#include "tuner/models/HuggingFace.h"

#include "space/Error.h"
#include "space/Family.h"
#include "space/Ranges.h"
#include "space/Text.h"
#include "tuner/models/ModelConfig.h"

namespace xetune {
namespace {

class ForwardPass {
public:
  ForwardPass(const ModelConfig &config, const ExtractOptions &options,
              Extraction &all);
  void list();

private:
  bool is(std::string_view prefix) const {
    return config.type.starts_with(prefix);
  }
  bool isEncoder() const {
    return config.type.find("bert") != std::string::npos;
  }
  /// The tokens, each counted so many times.
  std::string tokens(int64_t copies = 1) const {
    return cat(range.first * copies, "..", range.second * copies);
  }
  /// One GPU's share of a size.
  int64_t share(const char *key, int64_t size) const;
  std::string activation() const;

  void add(const std::string &name, int64_t calls, const char *kernel,
           Problem::Keys keys);
  struct Linear {
    std::string name;
    int64_t calls, inputs, outputs;
    bool hasBias = false;
    Strings epilogue;
    int64_t experts = 0;
  };
  void linear(Linear layer);
  void norm(const std::string &name, int64_t calls, const Shape &row,
            bool hasResidual = false);
  void attention(bool isCausal);
  void gatedMlp(const std::string &prefix, int64_t calls, int64_t width,
                int64_t experts = 0);
  void feedForward();
  void decoder();
  void encoder();

  const ModelConfig &config;
  const ExtractOptions &options;
  Extraction &all;
  std::pair<int64_t, int64_t> range;
  std::string dtype;
  int64_t layers, hidden, heads, keyHeads, headDim;
};

} // namespace

ForwardPass::ForwardPass(const ModelConfig &config,
                         const ExtractOptions &options, Extraction &all)
    : config(config), options(options), all(all),
      layers(config.size("num_hidden_layers")),
      hidden(config.size("hidden_size")),
      heads(config.size("num_attention_heads")),
      keyHeads(config.size("num_key_value_heads", heads)),
      headDim(config.size("head_dim", hidden / heads)) {
  constexpr int64_t kUsualTokens = 8192;
  range = {1, std::min(kUsualTokens,
                       config.size("max_position_embeddings", kUsualTokens))};
  if (!options.tokens.empty())
    range = parseSizeOrRange(options.tokens, "--tokens");
  std::string own = config.word("dtype", config.word("torch_dtype"));
  dtype = !options.dtype.empty() ? options.dtype
          : own == "bfloat16"    ? "bf16"
                                 : "f16";
  if (options.dtype.empty() && own != "bfloat16" && own != "float16")
    all.remark("the model has no 16-bit type, which the matrix engines need, "
               "so it is taken to run in f16; see --dtype");
  heads = share("num_attention_heads", heads);
  // With more GPUs than key heads, each has a copy of one.
  keyHeads = options.tensorParallel % keyHeads == 0
                 ? 1
                 : share("num_key_value_heads", keyHeads);
}

int64_t ForwardPass::share(const char *key, int64_t size) const {
  if (size % options.tensorParallel != 0)
    throw InputError(cat("--tensor-parallel ", options.tensorParallel,
                         " does not divide '", key, "', which is ", size));
  return size / options.tensorParallel;
}

std::string ForwardPass::activation() const {
  static const std::map<std::string, std::string> names = {
      {"silu", "silu"},
      {"swish", "silu"},
      {"relu", "relu"},
      {"gelu", "gelu"},
      {"gelu_new", "gelu_tanh"},
      {"gelu_fast", "gelu_tanh"},
      {"gelu_pytorch_tanh", "gelu_tanh"}};
  // The first Gemma files say "gelu", and mean this.
  std::string name = is("gemma")
                         ? config.word("hidden_activation", "gelu_pytorch_tanh")
                         : config.word("hidden_act", "silu");
  if (!names.contains(name))
    throw InputError(cat("no kernel has the activation '", name, "'"));
  return names.at(name);
}

void ForwardPass::add(const std::string &name, int64_t calls,
                      const char *kernel, Problem::Keys keys) try {
  keys["dtype"] = dtype;
  if (calls > 0)
    all.add({.problem = canonical({kernel, keys}),
             .weight = double(calls),
             .names = {name}});
} catch (const InputError &error) {
  throw InputError(cat(name, ": ", error.what()));
}

void ForwardPass::linear(Linear layer) {
  bool isRouter = layer.name.ends_with("gate") || layer.name == "router";
  Problem::Keys keys = isRouter || layer.calls == 0
                           ? Problem::Keys()
                           : config.quantizationOf(layer.name);
  const char *kernel = layer.experts  ? "grouped_matmul"
                       : keys.empty() ? "matmul"
                                      : "scaled_matmul";
  if (layer.hasBias)
    layer.epilogue.insert(layer.epilogue.begin(), "bias");
  keys.insert(
      {{"m", tokens(layer.experts ? config.size("num_experts_per_tok") : 1)},
       {"n", layer.outputs},
       {"k", layer.inputs},
       {"out", dtype},
       {"transpose_b", true},
       {"epilogue", layer.epilogue}});
  if (layer.experts)
    keys["groups"] = layer.experts;
  add(layer.name, layer.calls, kernel, keys);
}

void ForwardPass::norm(const std::string &name, int64_t calls, const Shape &row,
                       bool hasResidual) {
  Strings shape = {tokens()};
  for (int64_t size : row)
    shape.push_back(cat(size));
  if (config.type == "phi" || isEncoder())
    add(name, calls, "layernorm", {{"shape", shape}});
  else
    add(name, calls, "rmsnorm",
        {{"shape", shape},
         {"epsilon", config.real("rms_norm_eps", 1e-6)},
         {"residual", hasResidual}});
}

void ForwardPass::attention(bool isCausal) {
  Problem::Keys keys = {{"heads", heads},
                        {"kv_heads", keyHeads},
                        {"seq", tokens()},
                        {"head_dim", headDim},
                        {"causal", isCausal},
                        {"layout", "bshd"},
                        {"softcap", config.real("attn_logit_softcapping", 0)}};
  int64_t mostKeys = range.second;
  if (!options.context.empty()) {
    auto [least, most] = parseSizeOrRange(options.context, "--context");
    keys["kv_seq"] = cat(least, "..", mostKeys = most);
  }
  if (int64_t divisor = config.size("query_pre_attn_scalar", 0))
    keys["scale"] = 1 / std::sqrt(double(divisor));
  int64_t window = config.flag("use_sliding_window", !is("qwen"))
                       ? config.size("sliding_window", 0)
                       : 0;
  int64_t sliding = layers;
  if (const Json &types = config["layer_types"]; types.is_array())
    sliding = std::ranges::count(types, Json("sliding_attention"));
  else if (int64_t pattern = config.size("sliding_window_pattern", 0))
    sliding -= layers / pattern;
  else if (is("qwen"))
    sliding -= std::min(layers, config.size("max_window_layers", 0));
  if (window == 0 || window >= mostKeys)
    sliding = 0;
  add("attention", layers - sliding, "attention", keys);
  keys["window"] = window;
  add("sliding_attention", sliding, "attention", keys);
}

void ForwardPass::gatedMlp(const std::string &prefix, int64_t calls,
                           int64_t width, int64_t experts) {
  bool hasBias = config.flag("mlp_bias");
  width = share("intermediate_size", width);
  linear({.name = prefix + "gate_proj",
          .calls = calls,
          .inputs = hidden,
          .outputs = width,
          .hasBias = hasBias,
          .epilogue = {activation()},
          .experts = experts});
  linear({.name = prefix + "up_proj",
          .calls = calls,
          .inputs = hidden,
          .outputs = width,
          .hasBias = hasBias,
          .epilogue = {"mul"},
          .experts = experts});
  linear({.name = prefix + "down_proj",
          .calls = calls,
          .inputs = width,
          .outputs = hidden,
          .hasBias = hasBias,
          .experts = experts});
}

void ForwardPass::feedForward() {
  int64_t width = config.size("intermediate_size");
  if (is("phi")) {
    bool isGated = config.type == "phi3";
    width = share("intermediate_size", width);
    linear({.name = isGated ? "gate_up_proj" : "fc1",
            .calls = layers,
            .inputs = hidden,
            .outputs = (isGated ? 2 : 1) * width,
            .hasBias = !isGated,
            .epilogue = isGated ? Strings() : Strings{activation()}});
    add("gate", isGated ? layers : 0, "elementwise",
        {{"op", "silu_mul"}, {"shape", Strings{tokens(), cat(width)}}});
    linear({.name = isGated ? "down_proj" : "fc2",
            .calls = layers,
            .inputs = width,
            .outputs = hidden,
            .hasBias = !isGated,
            .epilogue = isGated ? Strings() : Strings{"add"}});
    return;
  }
  int64_t experts = config.size("num_local_experts", 0)
                        ? config.size("num_local_experts")
                        : config.size("num_experts", 0);
  int64_t step = config.size("decoder_sparse_step", 1);
  int64_t sparse = experts ? layers / step : 0;
  for (const Json &dense : config["mlp_only_layers"])
    sparse -= experts && dense.is_number_unsigned() &&
              (dense.get<int64_t>() + 1) % step == 0;
  gatedMlp("", layers - sparse, width);
  if (!experts)
    return;
  linear({.name = "router",
          .calls = sparse,
          .inputs = hidden,
          .outputs = experts});
  gatedMlp("experts.", sparse, config.size("moe_intermediate_size", width),
           experts);
  all.passOver("choosing each token's experts, sorting the tokens by expert, "
               "and adding up the experts' results");
  if (int64_t shared = config.size("shared_expert_intermediate_size", 0)) {
    gatedMlp("shared_expert.", sparse, shared);
    linear({.name = "shared_expert_gate",
            .calls = sparse,
            .inputs = hidden,
            .outputs = 1});
  }
}

void ForwardPass::decoder() {
  bool isPhi2 = config.type == "phi";
  bool hasBias = isPhi2 || config.flag("attention_bias");
  norm("input_norm", isPhi2 ? layers + 1 : 1, {hidden});
  norm("residual_norm", isPhi2 ? 0 : 2 * layers, {hidden}, true);
  norm("output_norm", is("gemma2") || is("gemma3") ? 2 * layers : 0, {hidden});
  auto project = [&](const char *name, int64_t count) {
    linear({.name = name,
            .calls = layers,
            .inputs = hidden,
            .outputs = count * headDim,
            .hasBias = hasBias || is("qwen2")});
  };
  if (is("phi3")) {
    project("qkv_proj", heads + 2 * keyHeads);
  } else {
    project("q_proj", heads);
    project("k_proj", keyHeads);
    project("v_proj", keyHeads);
  }
  auto rotary =
      int64_t(double(headDim) *
              std::clamp(config.real("partial_rotary_factor", 1), 0.0, 1.0));
  for (const auto &[name, count] :
       {std::pair("q", heads), std::pair("k", keyHeads)}) {
    norm(cat(name, "_norm"), is("qwen3") || is("gemma3") ? layers : 0,
         {count, headDim});
    add(cat(name, "_rope"), layers, "rope",
        {{"tokens", tokens()},
         {"heads", count},
         {"head_dim", headDim},
         {"rotary_dim", rotary}});
  }
  attention(true);
  linear({.name = isPhi2 ? "dense" : "o_proj",
          .calls = layers,
          .inputs = heads * headDim,
          .outputs = hidden,
          .hasBias = hasBias,
          .epilogue = isPhi2 ? Strings{"add"} : Strings()});
  feedForward();
  linear({.name = "lm_head",
          .calls = 1,
          .inputs = hidden,
          .outputs = ceilDiv(config.size("vocab_size"), options.tensorParallel),
          .hasBias = isPhi2});
}

void ForwardPass::encoder() {
  auto dense = [&](const char *name, int64_t calls, int64_t inputs,
                   int64_t outputs, const Strings &epilogue = {}) {
    linear({.name = name,
            .calls = calls,
            .inputs = inputs,
            .outputs = outputs,
            .hasBias = true,
            .epilogue = epilogue});
  };
  int64_t width = share("intermediate_size", config.size("intermediate_size"));
  bool predictsTokens =
      std::ranges::any_of(config["architectures"], [](const Json &name) {
        return dump(name).find("LM") != std::string::npos ||
               dump(name).find("PreTraining") != std::string::npos;
      });
  add("position_embeddings", 1, "gather",
      {{"rows", config.size("max_position_embeddings", 512)},
       {"cols", hidden},
       {"count", tokens()}});
  all.passOver("the token types' embeddings, and adding up the embeddings");
  norm("layer_norm", 2 * layers + 1 + int64_t{predictsTokens}, {hidden});
  for (const char *name : {"query", "key", "value"})
    dense(name, layers, hidden, heads * headDim);
  attention(false);
  dense("attention.output", layers, heads * headDim, hidden, {"add"});
  dense("intermediate", layers, hidden, width, {activation()});
  dense("output", layers, width, hidden, {"add"});
  if (predictsTokens) {
    dense("transform", 1, hidden, hidden, {activation()});
    dense("lm_head", 1, hidden,
          ceilDiv(config.size("vocab_size"), options.tensorParallel));
  } else {
    add("pooler", 1, "matmul",
        {{"m", 1},
         {"n", hidden},
         {"k", hidden},
         {"out", dtype},
         {"transpose_b", true},
         {"epilogue", Strings{"bias"}}});
  }
}

void ForwardPass::list() {
  add("embeddings", 1, "gather",
      {{"rows", ceilDiv(config.size("vocab_size"), options.tensorParallel)},
       {"cols", hidden},
       {"count", tokens()}});
  if (isEncoder())
    encoder();
  else
    decoder();
  if (config.hasOtherParts)
    all.passOver("all but the language model");
  if (options.tensorParallel > 1)
    all.passOver("the sums across GPUs; the problems are those of one GPU");
}

void readHuggingFace(const std::string &path, std::string_view text,
                     const ExtractOptions &options, Extraction &all) try {
  ModelConfig config(text);
  ForwardPass(config, options, all).list();
} catch (const InputError &error) {
  throw InputError(cat(path, ": ", error.what()));
}

} // namespace xetune
