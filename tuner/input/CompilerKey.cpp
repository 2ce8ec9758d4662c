#include "tuner/input/CompilerKey.h"

#include "codegen/compiler/Compiler.h"
#include "codegen/system/Files.h"
#include "space/Problem.h"
#include "space/Text.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

#include <random>

namespace fs = std::filesystem;
using llvm::StringRef;

namespace xetune {

/// A word without a slash is a program in `folder`, or else on PATH.
static std::string findProgram(const std::string &word,
                               const fs::path &folder) {
  std::string path = pathFrom(folder, word);
  if (!StringRef(word).contains('/') && !llvm::sys::fs::can_execute(path))
    if (auto found = llvm::sys::findProgramByName(word))
      path = *found;
  return fs::absolute(path).lexically_normal().string();
}

static CompilerSpec external(const CompilerKind &kind, Strings command,
                             const fs::path &folder) {
  command.front() = findProgram(command.front(), folder);
  std::random_device random;
  fs::path own = fs::absolute(folder / ".").lexically_normal();
  return {.kind = kind.key,
          .name = kind.name,
          .can = kind.can,
          .command = std::move(command),
          .folder = kind.runsBesideRunFile ? own.string() : "",
          .runId = cat(random(), "-", random())};
}

/// A bare word is a name, unless it is plainly a program. So a compiler may be
/// called "main" or "test", whatever is on PATH.
static CompilerSpec fromWord(const std::string &word, const fs::path &folder) {
  if (word.empty())
    throw InputError("the compiler is empty; give a path, or 'builtin'");
  bool isProgram =
      StringRef(word).contains('/') ||
      llvm::sys::fs::can_execute(pathFrom(folder, word)) ||
      (StringRef(word).contains("-opt") && llvm::sys::findProgramByName(word));
  return isProgram && word != kBuiltInCompiler
             ? external(compilerKinds().front(), {word}, folder)
             : compilerNamed(word);
}

/// One pass may be written as its flag, as in `--name='a=1 b=2'`.
static std::string pipelineOf(const Yaml &value) {
  std::string written = value.text();
  StringRef text = StringRef(written).trim();
  text = text.ltrim('-');
  if (text.consume_front("pass-pipeline="))
    return text.trim("'\"").str();
  if (text.contains(" --"))
    value.fail("write 'pipeline' as for --pass-pipeline, as in "
               "'cse,gpu-lower-to-xevm-pipeline{opt-level=3}'");
  auto [name, options] = text.split('=');
  if (options.empty() || name.find_first_of("{(,") != name.npos)
    return text.str();
  return cat(name, "{", options.trim("'\""), "}");
}

CompilerSpec readCompiler(const Yaml &value, const fs::path &folder) {
  if (!value.isMap())
    return value.blaming([&] { return fromWord(value.text(), folder); });

  std::vector<CompilerKind> kinds = compilerKinds();
  Strings programKeys;
  for (const CompilerKind &kind : kinds)
    programKeys.push_back(kind.key);
  Strings keys = programKeys;
  keys.insert(keys.end(), {"pipeline", "name", "version"});
  std::map<std::string, Yaml> given;
  for (const Yaml &entry : value.entries()) {
    if (!std::ranges::count(keys, entry.key()))
      entry.fail(unknownName("compiler key", entry.key(), keys));
    given.emplace(entry.key(), entry);
  }
  if (given.size() == 1 && given.contains("name"))
    return compilerNamed(given.at("name").text());
  std::erase_if(kinds,
                [&](const auto &kind) { return !given.contains(kind.key); });
  if (kinds.size() != 1)
    value.fail(
        cat("a compiler needs either '", join(programKeys, "' or '"), "'"));
  const CompilerKind &kind = kinds.front();
  const Yaml &program = given.at(kind.key);
  Strings command;
  for (const Yaml &word : program.items())
    command.push_back(word.text());
  if (command.empty() || command.front().empty())
    program.fail(cat("'", program.key(), "' needs a program"));

  CompilerSpec spec = external(kind, command, folder);
  if (auto pipeline = given.find("pipeline"); pipeline != given.end()) {
    if (!kind.takesPipeline)
      pipeline->second.fail(
          cat("'pipeline' does not go with '", kind.key, "'"));
    spec.pipeline = pipelineOf(pipeline->second);
  }
  if (auto version = given.find("version"); version != given.end())
    spec.version = version->second.text();
  if (auto name = given.find("name"); name != given.end()) {
    spec.name = name->second.text();
    if (spec.name.empty() || spec.name == kBuiltInCompiler ||
        StringRef(spec.name).contains('/'))
      name->second.fail(cat("a compiler cannot be called '", spec.name,
                            "'; a name has no slash, and 'builtin' is taken"));
  }
  return spec;
}

CompilerSpec parseCompiler(const std::string &text) {
  if (StringRef(text).ltrim().starts_with('{'))
    return readCompiler(Yaml::loadText(text, "--compiler"), "");
  return fromWord(text, "");
}

} // namespace xetune
