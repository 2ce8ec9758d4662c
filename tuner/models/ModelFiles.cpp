#include "tuner/models/ModelFiles.h"

#include "space/Error.h"
#include "space/Family.h"
#include "space/Text.h"

#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace xetune {
namespace {

/// Counts a text's values and keeps some of its keys, with no tree in memory.
struct Survey : Json::json_sax_t {
  static constexpr size_t kDeepest = 32;
  size_t mostValues = SIZE_MAX, values = 0;
  std::string wanted, lastKey;
  Strings keys;
  /// For each open list or object, whether it is the wanted one.
  std::vector<bool> open;

  void run(std::string_view text) {
    Json::sax_parse(text, this, Json::input_format_t::json, /*strict=*/true,
                    /*ignore_comments=*/true);
  }
  bool count() {
    if (++values > mostValues)
      throw InputError(
          cat("it has more values than the limit of ", mostValues));
    return true;
  }
  bool enter() {
    if (open.size() == kDeepest)
      throw InputError("it is nested too deeply for a model's file");
    open.push_back(!wanted.empty() && lastKey == wanted);
    return count();
  }
  bool null() override { return count(); }
  bool boolean(bool) override { return count(); }
  bool number_integer(number_integer_t) override { return count(); }
  bool number_unsigned(number_unsigned_t) override { return count(); }
  bool number_float(number_float_t, const string_t &) override {
    return count();
  }
  bool string(string_t &) override { return count(); }
  bool binary(binary_t &) override { return count(); }
  bool start_object(size_t) override { return enter(); }
  bool start_array(size_t) override { return enter(); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open.pop_back();
    return true;
  }
  bool key(string_t &name) override {
    if (open.back())
      keys.push_back(name);
    lastKey = name;
    return true;
  }
  bool parse_error(size_t, const std::string &,
                   const Json::exception &error) override {
    throw InputError(
        cat("it is not JSON: ", std::string_view(error.what()).substr(0, 240)));
  }
};

} // namespace

Json parseObject(std::string_view text, JsonLimits limits) {
  if (text.size() > limits.bytes)
    throw InputError(
        cat("it is larger than the limit of ", limits.bytes >> 20, " MiB"));
  Survey survey;
  survey.mostValues = limits.values;
  survey.run(text);
  Json all = Json::parse(text, nullptr, true, /*ignore_comments=*/true);
  if (!all.is_object())
    throw InputError("it is no JSON object");
  return all;
}

Strings keysInOrder(std::string_view text, const std::string &object) {
  Survey survey;
  survey.wanted = object;
  survey.run(text);
  return survey.keys;
}

ModelFolder::ModelFolder(llvm::vfs::FileSystem &files, std::string folder)
    : files(&files), path(std::move(folder)) {
  std::error_code error;
  for (llvm::vfs::directory_iterator each = files.dir_begin(path, error), end;
       !error && each != end; each.increment(error))
    // Hugging Face's cache is made of links, which `status` follows.
    if (auto status = files.status(each->path());
        status && status->isRegularFile())
      all.push_back(llvm::sys::path::filename(each->path()).str());
  if (error)
    throw InputError(cat("its folder cannot be listed: ", error.message()));
  std::ranges::sort(all);
}

bool ModelFolder::has(const std::string &name) const {
  return std::ranges::binary_search(all, name);
}

void ModelFolder::read(const std::string &name,
                       const std::function<void(std::string_view)> &use) const
    try {
  auto file = files->getBufferForFile(cat(path, "/", name), -1,
                                      /*RequiresNullTerminator=*/false);
  if (!file)
    throw InputError(file.getError().message());
  use((*file)->getBuffer());
} catch (const InputError &error) {
  throw InputError(cat(name, ": ", error.what()));
}

std::string_view asUtf8(std::string_view text, std::string &storage) {
  if (llvm::ArrayRef<char> bytes(text.data(), text.size());
      llvm::hasUTF16ByteOrderMark(bytes) &&
      llvm::convertUTF16ToUTF8String(bytes, storage))
    text = storage;
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

const Json &valueIn(const Json &object, const std::string &key) {
  static const Json absent;
  auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

static InputError mustBe(const std::string &key, std::string_view what,
                         const Json &value) {
  return InputError(
      cat("'", key, "' must be ", what, ", not ", dump(value).substr(0, 40)));
}

template <typename T>
static T typedIn(const Json &object, const std::string &key, const T &absent,
                 bool (Json::*isRight)() const, const char *what) {
  const Json &value = valueIn(object, key);
  if (!value.is_null() && !(value.*isRight)())
    throw mustBe(key, what, value);
  return value.is_null() ? absent : value.get<T>();
}

double realIn(const Json &object, const std::string &key, double absent) {
  return typedIn(object, key, absent, &Json::is_number, "a number");
}

int64_t integerIn(const Json &object, const std::string &key, int64_t absent) {
  double value = realIn(object, key, double(absent));
  if (std::abs(value) > kMaxSize || value != std::floor(value))
    throw mustBe(key, cat("a whole number up to ", kMaxSize), value);
  return int64_t(value);
}

bool flagIn(const Json &object, const std::string &key, bool absent) {
  return typedIn(object, key, absent, &Json::is_boolean, "true or false");
}

std::string wordIn(const Json &object, const std::string &key,
                   const std::string &absent) {
  return typedIn(object, key, absent, &Json::is_string, "a name");
}

static void flatten(const Json &value, const std::string &key, Strings &words) {
  if (value.is_string())
    words.push_back(value);
  else if (value.is_array())
    for (const Json &each : value)
      flatten(each, key, words);
  else if (!value.is_null())
    throw mustBe(key, "a list of names", value);
}

Strings wordsIn(const Json &object, const std::string &key) {
  Strings words;
  flatten(valueIn(object, key), key, words);
  return words;
}

std::string quotedList(const Strings &names) {
  constexpr size_t kMostNames = 64, kLongest = 120;
  Strings shown;
  for (size_t i = 0; i < std::min(names.size(), kMostNames); ++i)
    shown.push_back(cat("'", names[i].substr(0, kLongest), "'"));
  return cat(join(shown), names.size() > kMostNames
                              ? cat(" and ", names.size() - kMostNames, " more")
                              : "");
}

} // namespace xetune
