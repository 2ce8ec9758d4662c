// The ways to name layers that several quantization methods share.
#pragma once

#include "tuner/models/Quantization.h"

#include <bitset>
#include <set>

namespace xetune {

/// A config's list of layers. It may name each of a mixture's many experts, so
/// the plain names are looked up, and only the patterns are tried in turn.
class NameList {
public:
  explicit NameList(const Strings &entries);

  using Accepts = bool (*)(std::string_view before, std::string_view after);
  /// The longest plain entry that is a part of `name`, or null. `accepts` may
  /// refuse a part for the text around it.
  const std::string *longestIn(std::string_view name,
                               Accepts accepts = nullptr) const;
  /// Whether a plain entry is the layer, or a module around it.
  bool hasModuleOf(std::string_view name) const;

  std::set<std::string, std::less<>> plain;
  Strings patterns;

private:
  std::set<size_t, std::greater<>> lengths;
  std::bitset<256> firstLetters;
};

template <typename Test>
bool anyName(const ModelLayer &layer, const Test &test) {
  return std::ranges::any_of(layer.names, test);
}

using LayerTest = std::function<bool(const ModelLayer &)>;

/// Transformers leaves a layer out if an entry matches the start of its name as
/// a regular expression, or is the end of it. The loaders that wrote older
/// checkpoints also took the name of any module around it.
LayerTest skipList(const Strings &entries, Extraction &all);
/// GPTQ and its kin work block by block, and pack several outputs in a word.
bool isPackable(const ModelLayer &layer);
/// The blocks, and the layers in each, that GPTQ and AutoRound are to take.
LayerTest chosenInBlocks(const Json &own);

} // namespace xetune
