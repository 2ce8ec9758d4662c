// Walks the outer levels of a JSON file, so that the library has to hold only
// one record at a time. A whole file would take gigabytes as a tree.
#pragma once

#include "db/encoding/Json.h"
#include "tuner/formats/InputFile.h"

namespace xetune {

/// Whether a file is meant to be JSON, valid or not.
bool startsLikeJson(InputFile &file);

/// Throws `InputError`, with the file and the line.
class JsonReader {
public:
  /// Starts at the start of the file.
  explicit JsonReader(InputFile &file);

  /// The first character of the next value, or `EOF`.
  int peek();
  Json take();
  /// Takes a value, and gives its line to what `visit` throws.
  void take(const std::function<void(Json)> &visit);
  /// Much faster than `take`, and checks only that the brackets close.
  void skip();

  // `visit` must take or skip one value each time.
  void forEachItem(const std::function<void()> &visit);
  /// With `mayBeOpen`, the file may end before the object does.
  void forEachMember(const std::function<void(const std::string &key)> &visit,
                     bool mayBeOpen = false);
  void expectEnd();

private:
  void scanValue(std::string *text);
  void forEachBetween(char open, char close, bool mayBeOpen,
                      const std::function<void()> &visit);
  void expect(char wanted, const std::string &what);

  InputFile &file;
};

} // namespace xetune
