// benchdnn's files, with the problems of their shapes.
#include "codegen/system/Files.h"
#include "tests/fuzz/Fuzz.h"
#include "tuner/models/OneDnn.h"

static void parse(const std::string &input) {
  using namespace xetune;
  // The only file that `--batch` can reach is this one.
  static const TemporaryFolder folder;
  static const std::string shapes = [] {
    writeFile(folder / "shapes", "--dt=bf16 8x64:64x32_n\"up*2\"\n");
    return folder / "shapes";
  }();
  if (input.find_first_of("/~") != std::string::npos || !isBenchdnn(input))
    return;
  Extraction all;
  readBenchdnn(folder / "input", input, {}, all);
  all.notes();
}
