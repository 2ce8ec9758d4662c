#include "tests/fuzz/Fuzz.h"
#include "tuner/formats/Timestamp.h"

static void parse(const std::string &input) {
  std::string time = xetune::canonicalTime(input);
  if (xetune::canonicalTime(time) != time)
    throw std::logic_error(time + " changes when it is read again");
}
