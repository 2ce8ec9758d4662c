// The keys of a Hugging Face config.json. Their names and defaults are those of
// the configuration classes in the transformers library.
#pragma once

#include "db/encoding/Json.h"

namespace xetune {

class ModelConfig {
public:
  /// Throws `InputError`, also for an architecture that is not known.
  explicit ModelConfig(std::string_view text);

  /// Its `model_type`, or that of the language model inside it.
  std::string type;
  bool hasOtherParts = false;

  // A key that is null counts as absent. Without `absent`, a size is required.
  int64_t size(const std::string &key,
               std::optional<int64_t> absent = {}) const;
  double real(const std::string &key, double absent) const;
  bool flag(const std::string &key, bool absent = false) const;
  std::string word(const std::string &key,
                   const std::string &absent = "") const;
  /// Null if it is absent.
  const Json &operator[](const std::string &key) const;

  /// The keys that make a matmul of a layer a scaled one. Empty if its weights
  /// are not quantized.
  Problem::Keys quantizationOf(const std::string &layer) const;

private:
  Json keys;
};

} // namespace xetune
