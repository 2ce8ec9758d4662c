// The layers of BERT and RoBERTa, which differ only in their heads.
#include "space/Text.h"
#include "tuner/models/ForwardPass.h"

namespace xetune {

using enum ModelLayer::Role;

static void listLayer(ForwardPass &pass) {
  const ModelConfig &config = pass.config;
  Split heads = pass.shared("num_attention_heads");
  Split width = pass.shared("intermediate_size");
  if (pass.hidden % heads.whole != 0)
    throw InputError("'num_attention_heads' must divide 'hidden_size'");
  int64_t size = pass.hidden / heads.whole;
  auto projection = [&](const std::string &name) {
    return LinearLayer{
        name, {"attention.self." + name}, pass.hidden, heads * size, true};
  };
  pass.linears({projection("query"), projection("key"), projection("value")});
  listPhases(pass, "attention",
             {{"heads", heads.own},
              {"head_dim", size},
              {"causal", config.flag("is_decoder")}});
  auto dense = [&](const std::string &name, Split inputs, Split outputs,
                   const Strings &epilogue) {
    pass.linear({name, {name + ".dense"}, inputs, outputs, true, epilogue});
  };
  dense("attention.output", heads * size, pass.hidden, {"add"});
  pass.norm("layer_norm", {"attention.output.LayerNorm"}, {pass.hidden});
  dense("intermediate", pass.hidden, width, pass.activation());
  dense("output", width, pass.hidden, {"add"});
  pass.norm("layer_norm", {"output.LayerNorm"}, {pass.hidden});
}

static void listTokenPrediction(ForwardPass &pass, bool isRoberta) {
  std::string top = isRoberta ? "/lm_head." : "/cls.predictions.";
  // RoBERTa's head has this activation, whatever its layers have.
  pass.linear({"transform",
               {top + (isRoberta ? "dense" : "transform.dense")},
               pass.hidden,
               pass.hidden,
               true,
               isRoberta ? Strings{"gelu"} : pass.activation(),
               Outer});
  pass.norm("layer_norm",
            {top + (isRoberta ? "layer_norm" : "transform.LayerNorm")},
            {pass.hidden});
  pass.claim(top + "bias");
  pass.linear({.name = "lm_head",
               .paths = {top + "decoder"},
               .inputs = pass.hidden,
               .outputs = pass.vocabulary(pass.config.size("vocab_size")),
               .hasBias = true,
               .role = Head,
               .mayBeTied = true});
}

static void listHead(ForwardPass &pass) {
  bool isRoberta = pass.config.word("body") == "roberta";
  auto linear = [&](const std::string &name, const std::string &path,
                    int64_t outputs, bool isPooled,
                    ModelLayer::Role role = Head) {
    pass.linear({name,
                 {path},
                 pass.hidden,
                 outputs,
                 true,
                 {},
                 role,
                 isPooled ? LinearLayer::First : LinearLayer::All});
  };
  auto pool = [&](const std::string &name = "pooler",
                  const std::string &path = "pooler.dense") {
    linear(name, path, pass.hidden, true, Outer);
    pass.all.passOver(cat("the tanh after '", name, "'"));
  };
  std::string head = pass.headOfClass();
  if (head.empty() || head == "Model") {
    if (head.empty())
      pass.all.remark("it has no 'architectures', so it is taken to have a "
                      "pooler and no head");
    pool();
  } else if (head == "MaskedLM" || head == "CausalLM") {
    listTokenPrediction(pass, isRoberta);
  } else if (head == "PreTraining" || head == "NextSentencePrediction") {
    if (head == "PreTraining")
      listTokenPrediction(pass, isRoberta);
    pool();
    linear("seq_relationship", "/cls.seq_relationship", 2, true);
  } else if (head == "SequenceClassification" && isRoberta) {
    pool("classifier.dense", "/classifier.dense");
    linear("classifier", "/classifier.out_proj", pass.labels(), true);
  } else if (head == "SequenceClassification" || head == "MultipleChoice") {
    pool();
    linear("classifier", "/classifier",
           head == "MultipleChoice" ? 1 : pass.labels(), true);
  } else if (head == "TokenClassification") {
    linear("classifier", "/classifier", pass.labels(), false);
  } else if (head == "QuestionAnswering") {
    linear("qa_outputs", "/qa_outputs", pass.labels(), false);
  } else {
    pass.passOverHead();
  }
}

void listEncoder(ForwardPass &pass) {
  const ModelConfig &config = pass.config;
  pass.embedding("embeddings", "embeddings.word_embeddings",
                 pass.vocabulary(config.size("vocab_size")), pass.hidden);
  pass.embedding("position_embeddings", "embeddings.position_embeddings",
                 config.size("max_position_embeddings"), pass.hidden);
  if (int64_t types = config.size("type_vocab_size", 0))
    pass.embedding("token_type_embeddings", "embeddings.token_type_embeddings",
                   types, pass.hidden);
  pass.norm("layer_norm", {"embeddings.LayerNorm"}, {pass.hidden});
  pass.forEachLayer("encoder.layer", [&](int64_t) { listLayer(pass); });
  listHead(pass);
}

} // namespace xetune
