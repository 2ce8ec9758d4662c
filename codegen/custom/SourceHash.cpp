#include "codegen/custom/SourceHash.h"

#include "codegen/compiler/Cache.h"
#include "codegen/custom/TemplateKernel.h"
#include "space/Sources.h"

#include "llvm/Support/MemoryBuffer.h"

#include <filesystem>

namespace xetune {

bool isTensorFile(const std::string &key) {
  return key.starts_with("reference.output") ||
         key.starts_with("reference.inputs.");
}

std::string readUserFile(const std::string &path, uintmax_t mostBytes) {
  std::error_code error;
  uintmax_t size = std::filesystem::file_size(path, error);
  if (!error && size > mostBytes)
    throw InputError(
        cat(path, " is larger than the limit of ", mostBytes >> 20, " MiB"));
  if (!error) {
    auto buffer = llvm::MemoryBuffer::getFile(path);
    if (buffer)
      return (*buffer)->getBuffer().str();
    error = buffer.getError();
  }
  throw InputError(cat("cannot read ", path, ": ", error.message()));
}

std::string sourceHash(const Problem &problem) {
  constexpr size_t kDigits = 16;
  Strings contents;
  for (const SourceFile &file : sourceFilesOf(problem))
    contents.push_back(file.text);
  for (const auto &[key, path] : problem.keys)
    if (isTensorFile(key))
      contents.push_back(hashOf({blamingKey(key, [&] {
        return readUserFile(std::get<std::string>(path), kMaxTensorBytes);
      })}));
  return hashOf(contents).substr(0, kDigits);
}

} // namespace xetune
