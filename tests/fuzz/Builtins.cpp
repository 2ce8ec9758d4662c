// The names of the built-ins that a compiler calls.
#include "codegen/compiler/Builtins.h"
#include "tests/fuzz/Fuzz.h"

static void parse(const std::string &input) { xetune::parseBuiltin(input); }
