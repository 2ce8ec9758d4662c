// Every record in its JSON form, one on each line. The reader also takes them
// indented, as jq prints them, or in an array.
#include "tuner/formats/Format.h"
#include "tuner/formats/JsonReader.h"
#include "tuner/formats/RecordJson.h"

namespace xetune {

static void writeJsonLines(const RecordSource &records, const TextSink &out) {
  records(
      [&](const Record &record) { out.write(dump(toJson(record)) + "\n"); });
}

static void readJsonLines(InputFile &file, const RecordSink &sink) {
  JsonReader json(file);
  RecordParser parser(sink.defaults);
  auto readRecord = [&] {
    json.take([&](Json value) { sink.add(parser.parse(std::move(value))); });
  };
  while (json.peek() != EOF) {
    if (json.peek() == '[')
      json.forEachItem(readRecord);
    else
      readRecord();
  }
}

Format jsonLinesFormat() {
  return {.name = "jsonl", .write = writeJsonLines, .read = readJsonLines};
}

} // namespace xetune
