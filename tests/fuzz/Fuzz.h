// libFuzzer's entry point, for a file that defines `parse`.
#pragma once

#include "space/Error.h"

#include <cstdint>

/// Any failure but an `InputError` is a finding.
static void parse(const std::string &input);

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try {
    parse({data, data + size});
  } catch (const xetune::InputError &) {
    return 0;
  }
  return 0;
}
