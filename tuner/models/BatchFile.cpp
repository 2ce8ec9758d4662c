#include "tuner/models/BatchFile.h"

#include "codegen/system/Files.h"
#include "db/encoding/Yaml.h"
#include "space/Error.h"
#include "space/Text.h"
#include "tuner/models/ModelFiles.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace xetune {

/// Files that each include the next several times grow exponentially. All the
/// files that oneDNN comes with hold fewer than half a million words.
constexpr size_t kMaxWords = 1'000'000, kMaxInclusions = 10'000;
constexpr int kMaxDepth = 8;

void BatchFile::Word::fail(const std::string &message) const {
  throw InputError(cat(path, ":", line, ": ", message));
}

BatchFile::BatchFile(const std::string &path, StringRef text) {
  expand(add(path, text), 0);
}

/// A comment starts at a word's start. A backslash at a word's end joins it to
/// the next.
const std::vector<BatchFile::Word> &BatchFile::add(const std::string &path,
                                                   StringRef text) {
  auto &[name, words] = *files.try_emplace(path).first;
  bool continues = false;
  for (size_t number = 1;
       StringRef line : llvm::split(text, text.contains('\n') ? '\n' : '\r')) {
    StringRef word;
    while (std::tie(word, line) = llvm::getToken(line),
           !word.empty() && !word.starts_with("#") &&
               words.size() <= kMaxWords) {
      bool isContinued = word.consume_back("\\");
      if (continues)
        words.back().text += word;
      else if (!word.empty())
        words.push_back({.text = word.str(), .path = name, .line = number});
      continues = isContinued && !words.empty() &&
                  (!word.empty() || words.back().text.ends_with(','));
    }
    ++number;
  }
  return words;
}

const std::vector<BatchFile::Word> &BatchFile::includedBy(const Word &batch) {
  std::string path =
      pathFrom(std::filesystem::path(batch.path.str()).parent_path(),
               StringRef(batch.text).split('=').second.str());
  if (auto known = files.find(path); known != files.end())
    return known->second;
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
    batch.fail(cat(path, " does not exist"));
  std::string bytes = readInputFile(path);
  std::string converted;
  return add(path, asUtf8(bytes, converted));
}

void BatchFile::expand(const std::vector<Word> &words, int depth) {
  for (const Word &word : words) {
    if (all.size() == kMaxWords)
      word.fail(cat("with what they include, the files are past the limit of ",
                    kMaxWords, " words"));
    if (!word.text.starts_with("--batch="))
      all.push_back(&word);
    else if (depth == kMaxDepth)
      word.fail(cat("--batch is nested past the limit of ", kMaxDepth));
    else if (++inclusions > kMaxInclusions)
      word.fail(cat("--batch reads files past the limit of ", kMaxInclusions,
                    " times"));
    else
      expand(includedBy(word), depth + 1);
  }
}

} // namespace xetune
