// The sizes of one forward pass, which a run file holds only in its problems.
#pragma once

#include "tuner/input/RunFile.h"

namespace xetune {

/// Each is absent where the problems do not show it.
struct PassSize {
  std::optional<int64_t> tokens, keys;
  /// Among how many the tokens of a ragged batch are divided.
  std::optional<int64_t> sequences;
  /// Whether each sequence has one new token, in a run that has attention both
  /// for that and for prompts.
  std::optional<bool> isDecode;

  bool operator==(const PassSize &) const = default;
};

/// As in ", with 1 token and 8192 keys". Empty if nothing is known.
std::string describe(const PassSize &size);

class PassSizes {
public:
  explicit PassSizes(const std::vector<Job> &jobs);

  /// Each pair of the given sizes. An empty list stands for the largest, and
  /// for tokens, also for the largest decoding step.
  std::vector<PassSize> choose(Shape tokens, Shape keys) const;
  /// Whether the job is the head of a model that generates, which needs the
  /// logits of each sequence's last token alone.
  bool isForLastTokens(const Job &job) const;
  /// A range pinned at `size`, and any other problem as it is. Nothing if such
  /// a pass does not call it.
  std::optional<Problem> at(const Job &job, const PassSize &size) const;

private:
  bool countsSequences(const Job &job, const std::string &range) const;
  PassSize complete(PassSize size, bool mayDecode) const;
  int64_t mostDecoded() const { return batch ? batch->high : 1; }

  std::optional<Range> tokenRange, keyRange;
  /// The sequences of the ragged attention, if there is any.
  std::optional<Range> batch;
  PassSize largest;
  /// The batch of the causal attention, or 0 if there is none.
  int64_t sequences = 0;
  bool hasBothPhases = false;
  /// Whether a prompt may see other keys than its own.
  bool hasLongerPrefill = false;
};

} // namespace xetune
