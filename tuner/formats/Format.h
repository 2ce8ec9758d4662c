// The file formats that hold a database's records. docs/exchange.md is the
// reference.
#pragma once

#include "db/encoding/Json.h"
#include "tuner/formats/InputFile.h"

namespace xetune {

using RecordVisitor = std::function<void(const Record &)>;
/// Visits the same records on each call, with those of one series together.
using RecordSource = std::function<void(const RecordVisitor &)>;
/// Tells the user what was left out.
using WarningHandler = std::function<void(const std::string &)>;

/// What a format writes to.
struct TextSink {
  std::function<void(std::string_view)> write;
  WarningHandler warn;
};

/// What a format reads into.
struct RecordSink {
  /// Keys of a record's JSON form, for records that lack them.
  Json defaults = Json::object();
  RecordVisitor add;
  WarningHandler warn;
};

/// A format that holds trials streams them, in both directions.
struct Format {
  std::string name;
  void (*write)(const RecordSource &, const TextSink &);
  /// Throws `InputError`, with the file and the line.
  void (*read)(InputFile &, const RecordSink &);
};

const Format &findFormat(const std::string &name);

/// Reads a file in `format`, or if that is null, in the one that it looks like.
void readRecords(InputFile &file, const Format *format, const RecordSink &sink);

/// For a file that is in none of the formats.
std::string supportedFormats();

Format jsonLinesFormat();
Format csvFormat();
Format t4Format();
Format lighthouseFormat();

} // namespace xetune
