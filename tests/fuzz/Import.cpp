// Every format of `db import`. What it accepts, each format must be able to
// write.
#include "tests/fuzz/Fuzz.h"
#include "tuner/exchange/Exchange.h"

static void parse(const std::string &input) {
  using namespace xetune;
  std::vector<Record> records =
      detectFormat(input).read({"input", input, Json::object()});
  Sink nowhere{[](std::string_view) {}, [](const std::string &) {}};
  for (const char *format : {"jsonl", "csv", "t4", "lighthouse"})
    findFormat(format).write(
        [&](const RecordVisitor &visit) {
          std::ranges::for_each(records, visit);
        },
        nowhere);
}
