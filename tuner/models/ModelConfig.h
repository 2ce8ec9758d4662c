// A Hugging Face config.json, laid over its row of architectures.jsonc.
#pragma once

#include "tuner/models/Extraction.h"
#include "tuner/models/ModelFiles.h"

namespace xetune {

class ModelConfig {
public:
  /// Tells `all` of the keys that it does not know, and of what the row passes
  /// over. Throws `InputError`, also for an architecture that is not known.
  ModelConfig(const Json &file, Extraction &all);

  /// Its `model_type`, or that of the language model inside it.
  std::string type;
  /// The `model_type` of the model around it, if there is one.
  std::string wrapper;

  // These take the name of a key or of a trait. One that is null counts as
  // absent. Without `absent`, a size is required.
  int64_t size(const std::string &name,
               std::optional<int64_t> absent = {}) const;
  double real(const std::string &name, double absent) const;
  bool flag(const std::string &name, bool absent = false) const;
  std::string word(const std::string &name,
                   const std::string &absent = "") const;
  Strings words(const std::string &name) const;
  /// Whether a list of layers has this one.
  bool lists(const std::string &name, int64_t layer) const;
  const Json &operator[](const std::string &name) const;
  bool has(const std::string &name) const { return !(*this)[name].is_null(); }
  /// The key that a trait stands for, or else the name itself.
  std::string keyOf(const std::string &name) const;

private:
  /// The file's values for the keys that the row declares, and the traits.
  Json values;
  std::map<std::string, std::string> standsFor;
};

} // namespace xetune
