// The words of a benchdnn file, with those of the files that it includes.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <map>
#include <string>
#include <vector>

namespace xetune {

class BatchFile {
public:
  struct Word {
    std::string text;
    /// The file that it is in, and its line there.
    llvm::StringRef path;
    size_t line;

    /// Throws an `InputError` that names the file and the line.
    [[noreturn]] void fail(const std::string &message) const;
  };

  /// Throws `InputError` for a `--batch` that cannot be read, or past a limit.
  BatchFile(const std::string &path, llvm::StringRef text);
  BatchFile(const BatchFile &) = delete;
  BatchFile &operator=(const BatchFile &) = delete;

  /// In order, with each `--batch` replaced by its file's.
  llvm::ArrayRef<const Word *> words() const { return all; }

private:
  const std::vector<Word> &add(const std::string &path, llvm::StringRef text);
  const std::vector<Word> &includedBy(const Word &batch);
  void expand(const std::vector<Word> &words, int depth);

  std::map<std::string, std::vector<Word>> files;
  std::vector<const Word *> all;
  size_t inclusions = 0;
};

} // namespace xetune
