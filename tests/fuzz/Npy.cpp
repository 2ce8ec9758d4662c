#include "measure/Npy.h"
#include "codegen/system/Files.h"
#include "tests/fuzz/Fuzz.h"

static void parse(const std::string &input) {
  using namespace xetune;
  static const TemporaryFolder folder;
  writeFile(folder / "input", input);
  for (ElementType type : {ElementType::F16, ElementType::I8}) {
    Buffer buffer({"A", type, {2, 3}});
    readNpy(folder / "input", buffer);
  }
}
