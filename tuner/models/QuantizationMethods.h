// The quantization methods. Each reads its settings as its own loader does.
#pragma once

#include "tuner/models/Quantization.h"

namespace xetune {

struct MethodInput {
  std::string method;
  const Json &settings;
  /// Of the file that the settings are in.
  std::string_view text;
  const ModelConfig &config;
  Extraction &all;
};

struct QuantizationMethod {
  /// Its names in `quant_method`.
  Strings names;
  Quantization (*read)(const MethodInput &);
  /// Its keys that are read, or that change no problem.
  std::string_view keys;
};

const std::vector<QuantizationMethod> &quantizationMethods();

} // namespace xetune
