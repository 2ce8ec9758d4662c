// A file that is replaced only once all of its new text has been written.
#pragma once

#include <cstdio>
#include <string>

namespace xetune {

/// The text goes to a file beside `path` until `commit`. An exception, or a
/// signal that ends the program, removes that file. One may exist at a time.
class OutputFile {
public:
  /// A path of "-" is standard output. Throws `InputError`.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  // These throw `MachineError`, with the cause.
  void write(std::string_view text);
  void commit();

private:
  std::string failure() const;

  std::string path;
  /// Empty if `path` is written in place.
  std::string partialPath, finalPath;
  std::FILE *stream = nullptr;
};

/// For any file that a user names. `writeFile` is for xetune's own.
void replaceFile(const std::string &path, std::string_view contents);

} // namespace xetune
