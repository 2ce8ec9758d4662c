// Puts a bundle together. docs/bundles.md describes the file.
#pragma once

#include "db/encoding/Json.h"
#include "runtime/bundle/Archive.h"
#include "space/Kernel.h"

namespace xetune {

class BundleWriter {
public:
  /// Throws `InputError` if one of the names is another problem's.
  void addProblem(const Problem &problem, const Strings &names,
                  const Json &tensors);

  struct Binary {
    Config config;
    Code code;
  };
  /// Adds the binaries of a problem for a target. `origin` says where the
  /// configs came from.
  void addBinaries(const Problem &problem, const Target &target,
                   const DispatchTable &table,
                   const std::vector<Binary> &binaries, Json origin);

  /// The file is replaced only once it is whole.
  void write(const std::string &path) const;

private:
  std::string addCode(const std::string &code, const char *extension);

  std::map<Problem, size_t> positions;
  std::map<std::string, size_t> named;
  Json targets = Json::array(), problems = Json::array(),
       origins = Json::array();
  /// Each code's name in the archive. Equal code is stored once.
  std::map<std::string, std::string> names;
  runtime::Members members;
};

} // namespace xetune
