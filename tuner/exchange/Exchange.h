// Records to and from the files of other tools. docs/exchange.md is the
// reference.
#pragma once

#include "db/Json.h"

#include <functional>

namespace xetune {

/// For configs without times that name no target. A time must name its own.
constexpr const char *kDefaultTarget = "b580";

using RecordVisitor = std::function<void(const Record &)>;
/// Visits the same records on each call, with those of one series together.
using RecordSource = std::function<void(const RecordVisitor &)>;

/// What a format writes to.
struct Sink {
  std::function<void(std::string_view)> write;
  /// Tells the user what the format cannot hold.
  std::function<void(const std::string &)> warn;
};

struct ImportFile {
  std::string path, text;
  /// Keys of a record's JSON form, for records that lack them.
  Json defaults;
};

struct Format {
  std::string name;
  void (*write)(const RecordSource &, const Sink &);
  /// Throws `InputError`, with the file and the line.
  std::vector<Record> (*read)(const ImportFile &);
};

const Format &findFormat(const std::string &name);
/// The format that a file's text is in.
const Format &detectFormat(std::string_view text);

Format jsonLinesFormat();
Format csvFormat();
Format t4Format();
Format lighthouseFormat();

/// Runs `read`, and gives what it throws a place in the file.
void atLine(const ImportFile &file, size_t line,
            const std::function<void()> &read);

/// Parses a file that is one JSON value, and visits each item of a list in it,
/// under `atLine`. The list is the value itself, or its member `key`.
void forEachItem(
    const ImportFile &file, const std::optional<std::string> &key,
    const std::function<void(const Json &item, const Json &whole)> &visit);

} // namespace xetune
