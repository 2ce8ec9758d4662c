// The tensors of a checkpoint, from its index and its safetensors headers.
#pragma once

#include "tuner/models/Quantization.h"

#include <set>

namespace xetune {

struct StoredTensor {
  /// As safetensors names it. Empty, with no shape, if only the index is there.
  std::string type;
  Shape shape;
  bool isClaimed = false;
};

/// One layer's tensors, by the last part of their names.
struct StoredLayer {
  std::map<std::string, StoredTensor> parts;

  bool has(const char *part) const { return parts.contains(part); }
  /// The weights or their codes. Null if it has neither.
  const StoredTensor *weights() const;
  bool isQuantized() const;
  /// Corrects what the config says by what the headers show. `experts` is the
  /// size of a leading axis, or 0. Throws `InputError` if the tensors are of
  /// other sizes, or of a format that no kernel takes.
  WeightFormat format(WeightFormat configured, int64_t inputs, int64_t outputs,
                      int64_t experts) const;
};

class Checkpoint {
public:
  Checkpoint() = default;
  Checkpoint(const ModelFolder &folder, Extraction &all);

  bool empty() const { return tensors.empty(); }
  /// Whether a tensor that is not listed is known not to exist.
  bool isWhole() const { return !empty() && hasAllNames; }
  bool hasPrefix(const std::string &prefix) const;
  /// What stands before `part` in the shortest name that has it.
  std::optional<std::string> prefixBefore(const std::string &part) const;

  /// Marks the tensors as accounted for.
  StoredLayer claim(const std::string &module);
  /// The modules that nothing has claimed, with a star for each number. Those
  /// outside `body` are cut short.
  Strings unclaimed(const std::string &body) const;

private:
  void readIndex(std::string_view text);
  /// False for the pointer that Git LFS leaves in a file's place.
  bool readHeader(std::string_view bytes);

  std::map<std::string, StoredTensor> tensors;
  std::set<std::string> shards;
  bool hasAllNames = false;
  size_t headerBytes = 0;
};

} // namespace xetune
