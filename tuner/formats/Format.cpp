#include "tuner/formats/Format.h"

#include "space/Text.h"
#include "tuner/formats/JsonReader.h"

namespace xetune {

const Format &findFormat(const std::string &name) {
  static const std::vector<Format> formats = {jsonLinesFormat(), csvFormat(),
                                              t4Format(), lighthouseFormat()};
  Strings names;
  for (const Format &format : formats) {
    if (format.name == lowercase(name))
      return format;
    names.push_back(format.name);
  }
  throw InputError(unknownName("format", name, names));
}

std::string supportedFormats() {
  return "the formats that are read are records as JSON Lines or a JSON array "
         "(jsonl), CSV (csv), T4 results (t4) and Lighthouse parameters "
         "(lighthouse)";
}

static bool isRecordKey(const std::string &key) {
  return key == "record" || key == "problem" || key == "config" ||
         key == "entrants";
}

/// Goes by the keys of the first object, so that a file that is damaged further
/// on gets the error of the format that it was meant to have.
static const Format &detectFormat(InputFile &file) {
  if (!startsLikeJson(file))
    return findFormat("csv");
  JsonReader json(file);
  bool isList = json.peek() == '[';
  if (isList)
    file.sbumpc();
  if (json.peek() != '{')
    return findFormat(isList ? "lighthouse" : "jsonl");

  size_t line = file.line();
  const Format *found = nullptr;
  bool hasCache = false;
  try {
    json.forEachMember(
        [&](const std::string &key) {
          if (!found && isRecordKey(key))
            found = &findFormat("jsonl");
          if (!isList && key == "results")
            found = &findFormat("t4");
          hasCache |= key == "cache" && json.peek() == '{';
          json.skip();
        },
        /*mayBeOpen=*/true);
  } catch (const InputError &) {
    if (!found)
      throw;
  }
  if (found || isList)
    return found ? *found : findFormat("lighthouse");
  throw file.error(line, cat(hasCache ? "this is a Kernel Tuner cache, which "
                                        "only `xetune replay` reads"
                                      : "this JSON has no 'config', 'problem' "
                                        "or 'results'",
                             "; ", supportedFormats()));
}

void readRecords(InputFile &file, const Format *format,
                 const RecordSink &sink) {
  if (JsonReader(file).peek() == EOF)
    throw InputError(cat(file.path, " is empty; check the command or the "
                                    "download that wrote it"));
  (format ? *format : detectFormat(file)).read(file, sink);
}

} // namespace xetune
