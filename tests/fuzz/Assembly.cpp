// What compilers print: machine code, and the names of built-ins.
#include "codegen/compiler/intel/Assembly.h"
#include "codegen/compiler/Builtins.h"
#include "tests/fuzz/Fuzz.h"

static void parse(const std::string &input) {
  if (input.starts_with("_Z"))
    xetune::parseBuiltin(input);
  else
    xetune::mainLoopMix(input);
}
