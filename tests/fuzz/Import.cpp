// Every format of `db import`. What it accepts, each format must be able to
// write.
#include "tests/fuzz/Fuzz.h"
#include "tuner/formats/Format.h"

static void parse(const std::string &input) {
  using namespace xetune;
  auto ignore = [](std::string_view) {};
  std::vector<Record> records;
  InputFile file("input", input);
  readRecords(file, nullptr,
              {.add = [&](const Record &record) { records.push_back(record); },
               .warn = ignore});
  TextSink nowhere{.write = ignore, .warn = ignore};
  for (const char *format : {"jsonl", "csv", "t4", "lighthouse"})
    findFormat(format).write(
        [&](const RecordVisitor &visit) {
          std::ranges::for_each(records, visit);
        },
        nowhere);
}
