// What `explain` prints of a legal config's time: alone, or beside another's.
#pragma once

#include "db/encoding/Json.h"
#include "space/Kernel.h"

#include <memory>

namespace xetune {

/// A legal config, and all that is known of it.
struct Specimen {
  std::unique_ptr<Kernel> kernel;
  Point point;
  /// Its stored trial at the nearest size, or the one that failed.
  std::optional<Trial> trial;
  /// See `Answer::stale`.
  bool isStale = false;
  /// From today's compile if there was one, and else from the trial.
  std::optional<BinaryInfo> binary;
  std::string binaryHash;
  /// Why today's compile failed.
  std::string compileError;
  /// See `BinaryInfo::isRewritten`.
  bool isRewritten = false;
};

/// The keys of `explain --json` that are about time and machine code.
Json timeToJson(const Specimen &specimen);
void printTime(const Specimen &specimen);

/// What changes in the machine code from `a` to `b`, in words.
Strings codeChanges(const Specimen &a, const Specimen &b);
void printSideBySide(const Specimen &a, const Specimen &b);

} // namespace xetune
