// Collects the problems of one forward pass. The config says what each layer
// should be, and the checkpoint, where there is one, whether it exists and how
// it is stored.
#pragma once

#include "tuner/models/Checkpoint.h"

namespace xetune {

/// A size in the whole model, and one GPU's part of it.
struct Split {
  Split(int64_t size) : whole(size), own(size) {}
  Split(int64_t whole, int64_t own) : whole(whole), own(own) {}
  int64_t whole, own;
};
Split operator*(Split a, int64_t factor);
inline Split operator+(Split a, Split b) {
  return {a.whole + b.whole, a.own + b.own};
}

/// A path names a module from the current layer, or outside the layers from the
/// model's body. With a leading "/" it does so from the top, and a "#" stands
/// for each expert's number.
struct LinearLayer {
  /// The problem's name.
  std::string name;
  /// Each spelling that checkpoints use, the likeliest first.
  Strings paths;
  Split inputs, outputs;
  bool hasBias = false;
  Strings epilogue;
  ModelLayer::Role role = ModelLayer::Inner;
  /// The tokens that it sees. The pooler of an encoder sees the first, and a
  /// model that generates needs the logits of each sequence's last.
  enum Tokens : uint8_t { All, First, Last } tokens = All;
  /// Whether it is the embeddings, in a model that ties them.
  bool mayBeTied = false;
  /// How dense weights lie, unless the checkpoint shows otherwise.
  bool isTransposed = true;
};

/// Whether a view may start so many elements into a buffer.
bool isAligned(int64_t elements, const std::string &dtype);
/// With no strides, the tensor stays dense.
Problem::Keys withView(Problem::Keys keys, const char *tensor,
                       const Shape &strides);

class ForwardPass {
public:
  ForwardPass(const ModelConfig &config, std::string_view text,
              const ModelFolder &folder, const ExtractOptions &options,
              Extraction &all);

  /// The tokens, each counted so many times.
  std::string tokens(int64_t copies = 1) const;
  /// The sequences of a server's pass, and the keys that a sequence may have.
  std::string sequences() const;
  std::string keys() const;
  int64_t mostTokens() const { return tokenRange.second; }
  int64_t mostKeys() const { return keyRange.second; }
  /// Whether a pass may have one token of each sequence.
  bool mayDecode() const;
  /// A size that the GPUs divide evenly.
  Split shared(const std::string &key, int64_t size) const;
  Split shared(const std::string &key) const;
  Split vocabulary(int64_t size) const;
  int64_t labels() const;
  /// The step of an epilogue, or none if no kernel has the activation.
  Strings activation();
  /// What follows "For" in the name of the model's class, or "Model" for one
  /// with no head. Empty if the config names no class.
  std::string headOfClass();
  void passOverHead();

  /// Calls `list` inside each of the layers under `path` that exists.
  void forEachLayer(const std::string &path,
                    const std::function<void(int64_t)> &list);
  bool hasCheckpoint() const { return checkpoint.isWhole(); }
  bool isQuantized() const { return bool(quantization.ofLayers); }
  bool isStored(const std::string &path) const;
  /// Accounts for a tensor that is listed in another way.
  void claim(const std::string &path);

  /// `usualSize` is that of `Extraction::Found`.
  void add(const std::string &name, const char *kernel, Problem::Keys keys,
           std::optional<int64_t> usualSize = {});
  void embedding(const std::string &name, const std::string &path, Split rows,
                 int64_t columns);
  void linear(const LinearLayer &layer) { linears({layer}); }
  /// Layers that have one input. A server makes one layer of them, without
  /// their epilogues, if it has a name for that. This says whether it could.
  bool linears(const std::vector<LinearLayer> &parts,
               const std::string &joinedName = "");
  /// Whether the slices of a fused layer that start at these columns are read
  /// in place, as a server's are if they can be.
  bool readsInPlace(const std::string &name, const Shape &starts);
  /// With no paths, it has no weights. `keys` override the architecture's.
  void norm(const std::string &name, const Strings &paths, const Shape &row,
            Problem::Keys keys = {});
  /// Hands the problems to `all`.
  void finish();

  const ModelConfig &config;
  const ExtractOptions &options;
  Extraction &all;
  const int64_t layers, hidden;
  /// The element types of the activations, and of the cached keys and values.
  std::string dtype, cacheType;
  /// Whether the model predicts the next token.
  bool generates = false;
  /// The kinds of attention whose angles of RoPE are listed. The layers of one
  /// kind share them.
  std::set<std::string> kindsWithAngles;

private:
  /// How many copies of a layer have each format, with a bias or without.
  using Forms = std::map<std::pair<WeightFormat, bool>, int64_t>;

  void chooseSizes();
  void findBody();
  void chooseType();
  Strings namesOf(const Strings &paths) const;
  /// Nothing if the checkpoint is known not to have it.
  std::optional<StoredLayer> find(const Strings &names);
  WeightFormat formatOf(ModelLayer layer, const StoredLayer &stored,
                        int64_t experts, bool isTransposed);
  Forms formsOf(const LinearLayer &layer);
  bool canJoin(const std::vector<LinearLayer> &parts,
               const std::vector<Forms> &forms);
  /// Adds a `quantize` before it if it needs one, unless `isInputQuantized`.
  void addLinear(const LinearLayer &layer, WeightFormat format, bool hasBias,
                 int64_t experts, bool &isInputQuantized);

  struct Call {
    std::string name;
    Problem problem;
    std::optional<int64_t> usualSize;
    int64_t count = 0;
    std::set<int64_t> layers;
  };
  std::vector<Call> calls;
  std::map<std::pair<std::string, Problem>, size_t> positions;

  Checkpoint checkpoint;
  ModelQuantization quantization;
  /// What may stand before the path of a module in the body, and at the top.
  Strings bodies, tops;
  std::string scope;
  std::optional<int64_t> current;
  std::set<std::string> missing;
  std::pair<int64_t, int64_t> tokenRange, keyRange, sequenceRange;
};

void listDecoder(ForwardPass &pass);
void listEncoder(ForwardPass &pass);
/// One layer's attention of any kind, with its projections.
void listAttention(ForwardPass &pass, int64_t layer);
/// The attention over prompts and that of a decoding step. `keys` lack the
/// sizes and the cache, and `queries` are the strides of tokens x heads x
/// head_dim.
void listPhases(ForwardPass &pass, const std::string &name, Problem::Keys keys,
                const Shape &queries = {});
/// Puts the new keys or values, which have these strides, into the cache.
void listCacheWrite(ForwardPass &pass, const std::string &name, int64_t heads,
                    int64_t size, const Shape &strides);

} // namespace xetune
