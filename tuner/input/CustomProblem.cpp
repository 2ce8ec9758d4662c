#include "tuner/input/CustomProblem.h"

#include "codegen/custom/Schedule.h"
#include "codegen/custom/SourceHash.h"
#include "codegen/system/Files.h"
#include "space/Text.h"
#include "space/custom/Custom.h"
#include "tuner/input/Problems.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"

#include <filesystem>

namespace xetune {

namespace fs = std::filesystem;

/// The deepest part of `spec` on the way to a nested key.
static Yaml find(const Yaml &spec, llvm::StringRef key) {
  auto [head, rest] = key.split('.');
  if (spec.isMap())
    for (const Yaml &entry : spec.entries())
      if (entry.key() == head)
        return find(entry, rest);
  if (size_t index = 0; spec.isList() && !head.getAsInteger(10, index) &&
                        index < spec.items().size())
    return spec.items()[index];
  return spec;
}

void readCustomKey(const Yaml &entry, const std::string &key,
                   Problem &problem) {
  Field field = entry.blaming([&] { return customField(key); });
  if (key == "schedule" && !entry.isMap()) {
    problem.keys["schedule.file"] = entry.text();
  } else if (field == Field::TextOrTexts && !entry.isList()) {
    // A shape may also be written as in a memref's type.
    std::string text = entry.text();
    llvm::SmallVector<llvm::StringRef> parts(llvm::split(text, 'x'));
    if (llvm::Regex("^[1-9][0-9]*(x[0-9]+)+$").match(text))
      problem.keys[key] = Strings(parts.begin(), parts.end());
    else
      problem.keys[key] = text;
  } else if (key == "signature" && entry.isList()) {
    for (size_t position = 0; const Yaml &item : entry.items())
      readCustomKey(item, cat(key, ".", position++), problem);
  } else if (field == Field::Map) {
    for (const Yaml &inner : entry.entries())
      readCustomKey(inner, cat(key, ".", inner.key()), problem);
    // An empty map would add no key, and so be lost. It gets one knob.
    if (key == "reference.config" && entry.entries().empty())
      problem.keys[key + ".grf"] =
          int64_t{findTarget(kDefaultTarget).architecture.mostRegisters()};
  } else if (field == Field::Text) {
    problem.keys[key] = entry.text();
  } else if (field == Field::Number) {
    problem.keys[key] = entry.integer();
  } else if (field == Field::Numbers) {
    problem.keys[key] = readNumbers(entry);
  } else {
    problem.keys[key] = readStrings(entry);
  }
}

void readCustomFiles(const Yaml &spec, Problem &problem) {
  // A path counts from the run file's folder. For a flag, this is empty.
  fs::path folder = fs::path(spec.location()).parent_path();
  if (!problem.keys.contains("file"))
    spec.fail("a custom kernel needs 'file', the path of its source");

  for (std::string prefix : {"", "reference.", "schedule."}) {
    std::string fileKey = prefix + "file";
    std::string textKey = prefix + "text";
    if (!problem.keys.contains(fileKey))
      continue;
    Yaml naming = find(spec, fileKey);
    fs::path path = pathFrom(folder, problem.get<std::string>(fileKey));
    if (!problem.keys.contains(textKey))
      problem.keys[textKey] =
          naming.blaming([&] { return readUserFile(path, kMaxSourceBytes); });
    auto text = problem.get<std::string>(textKey);
    if (text.empty() || text.find('\0') != text.npos ||
        !llvm::json::isUTF8(text))
      naming.fail(cat(path.string(), " is not text in UTF-8"));
    // The file's folder is left out, so a moved file is the same problem.
    problem.keys[fileKey] = path.filename().string();
  }
  for (const auto &[name, options] :
       knobsOfSchedule(problem.get<std::string>("schedule.text")))
    if (problem.keys.try_emplace("knobs." + name, options).second &&
        options.empty())
      find(spec, "schedule")
          .fail(cat("the options of the knob '", name,
                    "' are not a list of whole numbers; list its values under "
                    "'knobs'"));
  for (auto &[key, value] : problem.keys)
    if (isTensorFile(key))
      value = fs::absolute(pathFrom(folder, std::get<std::string>(value)))
                  .lexically_normal()
                  .string();

  problem.kernel = "custom";
  std::string hash;
  try {
    hash = sourceHash(problem);
  } catch (const InputError &error) {
    find(spec, error.key).fail(error.what());
  }
  if (auto given = problem.get("hash", hash); given != hash)
    find(spec, "hash")
        .fail(cat("the source or its reference has changed: the hash is ", hash,
                  ", not ", given,
                  "; leave 'hash' out to take them as they are"));
  problem.keys["hash"] = hash;
}

Problem checkedCustom(const Yaml &spec, const Problem &problem,
                      Sources sources) {
  try {
    Problem result = canonical(problem);
    if (sources == Sources::Checked)
      bindKernel(result, builtInTargets().front());
    return result;
  } catch (const InputError &error) {
    // Such a message starts with a line of the kernel's own.
    if (error.key == "file")
      throw;
    find(spec, error.key).fail(error.what());
  }
}

} // namespace xetune
