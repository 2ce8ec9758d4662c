// Which of a model's layers its quantization method takes, and to what format.
#pragma once

#include "space/Error.h"
#include "tuner/models/ModelConfig.h"

namespace xetune {

struct WeightFormat {
  /// As `scaled_matmul` names it. Empty for dense weights.
  std::string weights;
  int64_t groupSize = 0;
  bool hasZeros = false;
  /// Whether N comes first.
  bool isTransposed = true;
  /// Whether the members of a group lie scattered along K.
  bool isReordered = false;
  /// Whether the activations are i8 too, with a scale for each row.
  bool hasI8Inputs = false;

  auto operator<=>(const WeightFormat &) const = default;
};

/// The error for weights of a format that no kernel takes.
InputError noKernelTakes(const std::string &format);

struct ModelLayer {
  /// `Inner` is a linear layer in one of the repeated blocks, and `Outer` is
  /// one after them. `Head` is the last.
  enum Role { Inner, Expert, Router, Outer, Head, Embedding };
  Role role;
  /// Its full name, in each spelling that a config may use.
  Strings names;
  int64_t inputs, outputs;
  /// Whether the checkpoint has shown that it is quantized, whatever the
  /// config's lists leave out.
  bool isKnownQuantized = false;
};

/// Throws `InputError` for a layer whose format no kernel takes.
using Quantization = std::function<WeightFormat(const ModelLayer &)>;

struct ModelQuantization {
  /// Empty if the model has no method.
  Quantization ofLayers;
  /// The `kv_dtype` of its cache. Empty if that has the model's type.
  std::string cacheType;
};

/// From the config, whose `text` is needed for the order of its keys, or else
/// from a file beside it. It keeps references to `config` and `all`.
ModelQuantization readQuantization(const ModelConfig &config,
                                   std::string_view text,
                                   const ModelFolder &folder, Extraction &all);

} // namespace xetune
