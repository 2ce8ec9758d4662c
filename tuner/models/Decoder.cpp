// The layers of a decoder. Each linear layer of the checkpoint is one problem.
// Gates and residuals are fused where a kernel can do that.
#include "space/Text.h"
#include "tuner/models/ForwardPass.h"

namespace xetune {

using enum ModelLayer::Role;

/// The gate that follows a projection to both its halves.
static void listFusedGate(ForwardPass &pass, const std::string &name,
                          Split width, int64_t copies) {
  Strings activation = pass.activation();
  if (activation != Strings{"silu"}) {
    if (!activation.empty())
      pass.all.passOver(cat("the activation '", activation.front(),
                            "' after a gate_up_proj, which has no kernel"));
    return;
  }
  Problem::Keys keys = {
      {"op", "silu_mul"},
      {"shape", Strings{pass.tokens(copies), cat(width.own)}}};
  if (pass.readsInPlace("gate_up_proj", {width.own}))
    for (const char *half : {"X", "Z"})
      keys = withView(keys, half, {2 * width.own, 1});
  pass.add(name, "elementwise", keys);
}

/// `prefix` begins the problems' names, and each of `modules` may hold them.
static void listGatedMlp(ForwardPass &pass, const std::string &prefix,
                         const Strings &modules, Split width,
                         ModelLayer::Role role = Inner) {
  auto layer = [&](const char *name, const char *mixtralName, Split inputs,
                   Split outputs, const Strings &epilogue) {
    Strings paths;
    for (const std::string &module : modules) {
      if (module.starts_with("block_sparse_moe"))
        paths.push_back(cat(module, ".", mixtralName));
      paths.push_back(cat(module, ".", name));
    }
    bool hasBias =
        pass.config.flag(role == Expert ? "expert_bias" : "mlp_bias");
    return LinearLayer{prefix + name, paths,    inputs, outputs,
                       hasBias,       epilogue, role};
  };
  if (pass.config.flag("fused_gate")) {
    pass.linear(layer("gate_up_proj", "", pass.hidden, width * 2, {}));
    listFusedGate(pass, "gate", width, 1);
  } else {
    // Any other activation is only to be had as an epilogue.
    Strings activation = pass.activation();
    if (pass.linears({layer("gate_proj", "w1", pass.hidden, width, activation),
                      layer("up_proj", "w3", pass.hidden, width, {"mul"})},
                     activation == Strings{"silu"} ? prefix + "gate_up_proj"
                                                   : ""))
      listFusedGate(pass, prefix + "gate", width,
                    role == Expert ? pass.config.size("top_experts") : 1);
  }
  pass.linear(layer("down_proj", "w2", width, pass.hidden, {}));
}

/// Whether all experts of a layer are two tensors, rather than three each.
static bool areExpertsFused(ForwardPass &pass, const Strings &modules) {
  for (const std::string &module : modules) {
    if (pass.isStored(module + "experts.0."))
      return false;
    if (pass.isStored(module + "experts.gate_up_proj") ||
        pass.isStored(module + "input_linear"))
      return true;
  }
  const ModelConfig &config = pass.config;
  if (!config.has("fused_experts"))
    return false;
  if (!pass.isQuantized() ||
      valueIn(config["quantization_config"], "quant_method") == "mxfp4")
    return true;
  pass.all.remark("the quantized experts are taken to be stored one by one, as "
                  "most tools do; the checkpoint's index would settle it");
  return false;
}

static void listExperts(ForwardPass &pass) {
  const ModelConfig &config = pass.config;
  Strings modules = {config.word("mlp", "mlp") + "."};
  // Transformers 5 has renamed this module, but still saves it as before.
  if (config.has("moe")) {
    std::string lists = dump(config["quantization_config"]);
    bool isRenamed = lists.find("mlp") != lists.npos &&
                     lists.find(config.word("moe")) == lists.npos;
    modules.insert(isRenamed ? modules.end() : modules.begin(),
                   config.word("moe") + ".");
  }
  if (config.flag("experts_beside_mlp"))
    modules = {""};
  auto inModules = [&](const Strings &names) {
    Strings paths;
    for (const std::string &module : modules)
      for (const std::string &name : names)
        paths.push_back(module + name);
    return paths;
  };
  int64_t experts = config.size("experts"), top = config.size("top_experts");
  if (top > experts)
    throw InputError(cat("'", config.keyOf("top_experts"),
                         "' is more than the ", experts, " experts"));
  bool hasBias = config.flag("expert_bias");
  pass.linear({"router",
               inModules({"gate", "router.layer", "router.proj", "router"}),
               pass.hidden,
               experts,
               hasBias,
               {},
               Router});
  pass.all.passOver("choosing each token's experts, sorting the tokens by "
                    "expert, and adding up the experts' results");
  Split width = pass.shared("expert_width");
  if (areExpertsFused(pass, modules)) {
    auto linear = [&](const char *name, const char *graniteName, Split inputs,
                      Split outputs) {
      std::string path = cat("experts.", name);
      pass.linear(
          {.name = path,
           .paths = inModules({path, graniteName}),
           .inputs = inputs,
           .outputs = outputs,
           .hasBias = hasBias,
           .role = Expert,
           .isTransposed = config.word("fused_experts") != "inputs_first"});
    };
    linear("gate_up_proj", "input_linear", pass.hidden, width * 2);
    listFusedGate(pass, "experts.gate", width, top);
    linear("down_proj", "output_linear", width, pass.hidden);
  } else {
    listGatedMlp(pass, "experts.", inModules({"experts.#"}), width, Expert);
  }
  int64_t copies =
      config.has("n_shared_experts") ? config.size("n_shared_experts", 0) : 1;
  if (copies == 0 || config.size("shared_width", 0) == 0)
    return;
  listGatedMlp(pass, "shared_expert.",
               inModules({config.word("shared", "shared_expert")}),
               pass.shared("shared_width") * copies);
  if (config.flag("shared_gate"))
    pass.linear({"shared_expert_gate", inModules({"shared_expert_gate"}),
                 pass.hidden, 1});
}

static bool hasExperts(const ModelConfig &config, int64_t layer) {
  if (config.size("experts", 0) == 0 || !config.flag("enable_moe_block", true))
    return false;
  if (config.has("moe_layers"))
    return config.lists("moe_layers", layer);
  return layer >= config.size("first_k_dense_replace", 0) &&
         (layer + 1) % config.size("decoder_sparse_step", 1) == 0 &&
         !config.lists("mlp_only_layers", layer);
}

static void listFeedForward(ForwardPass &pass, int64_t layer) {
  const ModelConfig &config = pass.config;
  bool isSparse = hasExperts(config, layer);
  if (isSparse && !config.flag("experts_beside_mlp") &&
      !config.flag("shared_mlp"))
    return listExperts(pass);
  Split width = pass.shared(config.has("dense_width") ? "dense_width"
                                                      : "intermediate_size");
  if (config.flag("parallel")) {
    pass.linear(
        {"fc1", {"mlp.fc1"}, pass.hidden, width, true, pass.activation()});
    pass.linear({"fc2", {"mlp.fc2"}, width, pass.hidden, true, {"add"}});
    return;
  }
  if (config.flag("shared_mlp")) {
    pass.linear(
        {"input_linear", {"shared_mlp.input_linear"}, pass.hidden, width * 2});
    listFusedGate(pass, "gate", width, 1);
    pass.linear(
        {"output_linear", {"shared_mlp.output_linear"}, width, pass.hidden});
    if (isSparse)
      listExperts(pass);
    return;
  }
  int64_t unshared = pass.layers - config.size("num_kv_shared_layers", 0);
  if (config.flag("use_double_wide_mlp") && layer >= unshared && unshared > 0)
    width = width * 2;
  listGatedMlp(pass, "", {config.word("mlp", "mlp")}, width);
  if (!isSparse)
    return;
  pass.norm("input_norm", {}, {pass.hidden});
  pass.norm("input_norm", {"pre_feedforward_layernorm_2"}, {pass.hidden});
  listExperts(pass);
  for (const char *path :
       {"post_feedforward_layernorm_1", "post_feedforward_layernorm_2"})
    pass.norm("output_norm", {path}, {pass.hidden});
}

/// Gemma 4 gives each layer an embedding of its own, of this width.
static void listLayerEmbeddings(ForwardPass &pass, int64_t width) {
  int64_t all = (Split(width) * pass.layers).whole;
  pass.embedding(
      "per_layer_embeddings", "embed_tokens_per_layer",
      pass.vocabulary(pass.config.size("vocab_size_per_layer_input")), all);
  pass.linear({"per_layer_model_projection",
               {"per_layer_model_projection"},
               pass.hidden,
               all,
               false,
               {},
               Outer});
  pass.norm("per_layer_norm", {"per_layer_projection_norm"},
            {pass.layers, width});
  pass.all.passOver("scaling and adding up each layer's own embeddings");
}

static void listLayerInput(ForwardPass &pass, int64_t width) {
  Strings gate = pass.activation();
  gate.emplace_back("mul");
  pass.linear({"per_layer_input_gate",
               {"per_layer_input_gate"},
               pass.hidden,
               width,
               false,
               gate});
  pass.linear(
      {"per_layer_projection", {"per_layer_projection"}, width, pass.hidden});
  pass.norm("output_norm", {"post_per_layer_input_norm"}, {pass.hidden});
}

/// The head of the model's class, or else the one that its checkpoint suggests.
static std::string headOf(ForwardPass &pass) {
  const ModelConfig &config = pass.config;
  std::string head = pass.headOfClass();
  if (head.empty()) {
    bool hasNone = pass.hasCheckpoint() && !pass.isStored("/lm_head.") &&
                   !config.flag("tie_word_embeddings");
    head = pass.isStored("/score.") ? "SequenceClassification"
           : hasNone                ? "Model"
                                    : "CausalLM";
    if (!pass.hasCheckpoint())
      pass.all.remark("it has no 'architectures', so it is taken to have an "
                      "lm_head");
  }
  return head;
}

static void listHead(ForwardPass &pass, const std::string &head) {
  const ModelConfig &config = pass.config;
  auto linear = [&](const std::string &name, Split outputs, bool hasBias) {
    pass.linear(
        {.name = name,
         .paths = {"/" + name},
         .inputs = pass.hidden,
         .outputs = outputs,
         .hasBias = hasBias,
         .role = Head,
         .tokens = pass.generates ? LinearLayer::Last : LinearLayer::All,
         .mayBeTied = name == "lm_head"});
  };
  if (pass.generates) {
    if (pass.options.isForServer())
      pass.add("lm_head_input", "gather",
               {{"rows", pass.mostTokens()},
                {"cols", pass.hidden},
                {"count", pass.sequences()}});
    linear("lm_head", pass.vocabulary(config.size("vocab_size")),
           config.flag("lm_head_bias"));
    if (config.has("final_logit_softcapping"))
      pass.all.passOver(
          "the soft cap of the logits, 'final_logit_softcapping'");
  } else if (head == "SequenceClassification") {
    linear("score", pass.labels(), false);
  } else if (head == "TokenClassification") {
    linear("score", pass.labels(), config.flag("token_classification_bias"));
  } else if (head == "QuestionAnswering") {
    linear("qa_outputs", 2, true);
  } else if (head != "Model") {
    pass.passOverHead();
  }
}

void listDecoder(ForwardPass &pass) {
  const ModelConfig &config = pass.config;
  std::string head = headOf(pass);
  pass.generates = head == "CausalLM" || head == "ConditionalGeneration";
  pass.embedding("embeddings", "embed_tokens",
                 pass.vocabulary(config.size("vocab_size") +
                                 config.size("extra_embeddings", 0)),
                 pass.hidden);
  int64_t ownInput = config.size("hidden_size_per_layer_input", 0);
  if (ownInput)
    listLayerEmbeddings(pass, ownInput);
  // An rmsnorm adds the branch before it to the residual.
  bool canAdd = config.word("norm") != "layernorm", followsBranch = false;
  auto norm = [&](const std::string &path, bool adds) {
    if (canAdd && adds)
      pass.norm("residual_norm", {path}, {pass.hidden}, {{"residual", true}});
    else
      pass.norm("input_norm", {path}, {pass.hidden});
  };
  pass.forEachLayer("layers", [&](int64_t layer) {
    if (config.lists("cross_attention_layers", layer))
      return pass.all.passOver(
          "the layers with cross-attention, which run only with an image", 1);
    norm("input_layernorm", followsBranch);
    if (!config.flag("parallel"))
      norm(config.word("mlp_norm", "post_attention_layernorm"), true);
    for (const std::string &path : config.words("output_norms"))
      pass.norm("output_norm", {path}, {pass.hidden});
    listAttention(pass, layer);
    listFeedForward(pass, layer);
    if (ownInput)
      listLayerInput(pass, ownInput);
    followsBranch = !config.flag("layer_scalar");
  });
  norm(config.word("final_norm", "norm"), followsBranch);
  listHead(pass, head);
}

} // namespace xetune
