#include "codegen/intel/Assembly.h"
#include "tests/fuzz/Fuzz.h"

static void parse(const std::string &input) { xetune::mainLoopMix(input); }
