// YAML values that know where they came from, for error messages.
#pragma once

#include "space/Error.h"
#include "space/Problem.h"

#include <yaml-cpp/yaml.h>

#include <memory>
#include <optional>
#include <set>

namespace xetune {

/// A file's bytes. It reads no further than the limit on their number.
std::string readInputFile(const std::string &path);

/// Every accessor throws an `InputError` that names the file and the line.
class Yaml {
public:
  static Yaml loadFile(const std::string &path);
  /// `origin` stands for the file's name, as in "--config".
  static Yaml loadText(const std::string &text, const std::string &origin);

  // These build values out of another format. `line` counts from 1.
  static Yaml scalar(const std::string &key, const std::string &text,
                     const std::string &origin, size_t line);
  /// A list with this value's key and location.
  Yaml listOf(std::vector<Yaml> items) const;
  /// A map with this value's key and location.
  Yaml mapOf(std::vector<Yaml> entries) const;

  bool isList() const { return node.IsSequence(); }
  bool isMap() const { return node.IsMap(); }
  /// The key that this is the value of.
  const std::string &key() const { return name; }

  /// For a whole document, whether an alias points into the value of `key`.
  bool isAliased(const std::string &key) const {
    return aliasedKeys.contains(key);
  }

  /// A map's values, with merge keys resolved. A repeated key is an error.
  std::vector<Yaml> entries() const;
  /// A list's items; any other value is a list of one.
  std::vector<Yaml> items() const;

  std::string text() const;
  int64_t integer(int64_t min = INT64_MIN, int64_t max = INT64_MAX) const;
  double positiveNumber() const;
  bool flag() const;

  /// "file:line", or the flag's name.
  std::string location() const;
  [[noreturn]] void fail(const std::string &message) const;

  /// Runs `work`, and gives its `InputError` the line of the key that it
  /// blames.
  template <typename Work>
  auto blaming(const Work &work) const {
    try {
      return work();
    } catch (const InputError &error) {
      entryOrSelf(error.key).fail(error.what());
    }
  }

private:
  Yaml(const YAML::Node &node, std::string origin, std::string name, int line)
      : node(node), origin(std::move(origin)), name(std::move(name)),
        line(line) {}
  Yaml holding(YAML::NodeType::value type, std::vector<Yaml> values) const;
  Yaml entryOrSelf(const std::string &key) const;
  void collect(std::vector<Yaml> &into, int &mergesLeft) const;
  [[noreturn]] void expected(const std::string &what) const;

  /// Constant, since assigning to a node would change the document.
  const YAML::Node node;
  std::string origin, name;
  int line;
  std::set<std::string> aliasedKeys;
  /// What a built list or map holds. Its own node is empty.
  std::shared_ptr<const std::vector<Yaml>> parts;
};

} // namespace xetune
