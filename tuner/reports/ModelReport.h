// The text of `xetune report`.
#pragma once

#include "db/encoding/Json.h"
#include "tuner/reports/Document.h"
#include "tuner/reports/ModelTimes.h"
#include "tuner/reports/PassSizes.h"

namespace xetune {

struct ModelLine {
  const Job &job;
  /// The job's, at the size that it has in this pass.
  Problem problem;
  Answer answer;
  ProblemTimes times;
  /// Whether it serves the last tokens alone; see `PassSizes::isForLastTokens`.
  bool isForLastTokens;
};

/// One forward pass.
struct ModelPass {
  std::string target;
  /// Without them, as for a target whose figures are guessed, it has no
  /// roofline.
  bool hasPeaks;
  PassSize size;
  std::vector<ModelLine> lines;
};

/// There is at least one pass.
Document modelReport(const std::vector<ModelPass> &passes,
                     const Notation &notation);

Json toJson(const ModelPass &pass, const ModelLine &line);

} // namespace xetune
