// A text file that is read as a stream, in a fixed amount of memory.
#pragma once

#include "space/Error.h"

#include <functional>
#include <istream>
#include <memory>

namespace xetune {

/// Drops a byte order mark, and turns every kind of line end into '\n'. Throws
/// `InputError` for a file that is unreadable, or not UTF-8 text.
class InputFile : public std::streambuf {
public:
  /// A path of "-" is standard input. A pipe is copied to a temporary file, so
  /// that it too can be read more than once.
  explicit InputFile(std::string path);
  /// For text that is in memory. `path` is for messages.
  InputFile(std::string path, const std::string &text);

  /// Goes back to the start, and returns the first 64 KiB. They are valid until
  /// the next read.
  std::string_view rewind();
  /// The line of the next character, from 1.
  size_t line();

  InputError error(size_t line, const std::string &message) const;
  /// Runs `read`, and gives the file and the line to an `InputError` or a JSON
  /// exception that it throws.
  void atLine(size_t line, const std::function<void()> &read) const;

  const std::string path;

private:
  int_type underflow() override;
  /// False at the end.
  bool readChunk(std::istream &from);
  void copyToTemporaryFile();

  std::unique_ptr<std::istream> source;
  std::string chunk;
  /// The lines are counted up to this position in `chunk`.
  size_t counted = 0, lineAtCounted = 1;
  bool afterCarriageReturn = false;
};

} // namespace xetune
