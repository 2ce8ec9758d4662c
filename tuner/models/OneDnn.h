// The primitives of oneDNN, as its verbose log and its benchdnn files spell
// them. The log's fields follow src/common/verbose.cpp of that project.
#pragma once

#include "tuner/models/Extraction.h"

namespace xetune {

struct Primitive {
  /// As the log has them, such as "matmul" and "64x896:896x4864".
  std::string kind, shape;
  struct Memory {
    std::string type, tag;
  };
  /// By names such as "src", "wei", "bia" and "dst".
  std::map<std::string, Memory> tensors;
  /// The attributes and the auxiliary fields, as "attr-post-ops" and "alg".
  std::map<std::string, std::string> options;
  bool isBackward = false;
};

/// Adds the primitive's problem, or else passes it over with the reason.
/// `calls.loggedUs` is the time of one of them.
void addPrimitive(const Primitive &primitive, Extraction::Found calls,
                  Extraction &all);

bool isVerboseLog(std::string_view text);
void readVerboseLog(std::string_view text, const ExtractOptions &options,
                    Extraction &all);

bool isBenchdnn(std::string_view text);
void readBenchdnn(const std::string &path, std::string_view text,
                  const ExtractOptions &options, Extraction &all);

} // namespace xetune
