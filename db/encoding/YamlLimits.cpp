#include "db/encoding/YamlLimits.h"

#include "space/Problem.h"
#include "space/Text.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <sstream>
#include <utility>

namespace xetune {

constexpr int kMaxDepth = 32;
/// With every alias written out. A long text counts as several.
constexpr size_t kMaxValues = 5'000'000;

namespace {

/// Adds up what aliases stand for without expanding them.
class Limits : public YAML::EventHandler {
public:
  YamlFailure fail;
  std::set<std::string> aliasedKeys;

  void OnDocumentStart(const YAML::Mark &mark) override {
    // yaml-cpp reads a comma here as an endless run of empty documents.
    if (std::exchange(documentAt, mark.pos) == mark.pos)
      fail(mark.line, "not valid YAML (a stray comma); name a CSV file "
                      "under 'problems_csv' in a run file");
  }
  void OnDocumentEnd() override {
    anchored.clear();
    outerValues = 0;
  }

  void OnNull(const YAML::Mark &mark, YAML::anchor_t anchor) override {
    add(mark, anchor, {1, 0});
  }
  void OnScalar(const YAML::Mark &mark, const std::string &,
                YAML::anchor_t anchor, const std::string &text) override {
    if (open.size() == 1 && outerValues % 2 == 0)
      outerKeys.push_back(text);
    add(mark, anchor, {1 + text.size() / 64, 0});
  }
  void OnAlias(const YAML::Mark &mark, YAML::anchor_t anchor) override {
    if (!anchored.contains(anchor))
      fail(mark.line, "an alias stands inside the value that it names");
    aliasedKeys.insert(outerKeys[anchored[anchor].outerKey]);
    add(mark, YAML::NullAnchor, anchored[anchor].size);
  }

  void OnSequenceStart(const YAML::Mark &mark, const std::string &,
                       YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    add(mark, YAML::NullAnchor, {1, 1});
    open.push_back({anchor, total - 1});
  }
  void OnSequenceEnd() override {
    Open closed = open.back();
    open.pop_back();
    remember(closed.anchor, {total - closed.before, closed.depth + 1});
  }
  void OnMapStart(const YAML::Mark &mark, const std::string &tag,
                  YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    OnSequenceStart(mark, tag, anchor, style);
  }
  void OnMapEnd() override { OnSequenceEnd(); }

private:
  struct Size {
    size_t values;
    int depth;
  };
  struct Anchored {
    Size size;
    size_t outerKey;
  };
  struct Open {
    YAML::anchor_t anchor;
    size_t before;
    int depth = 0;
  };

  void add(const YAML::Mark &mark, YAML::anchor_t anchor, Size size) {
    if (std::ssize(open) + size.depth > kMaxDepth)
      fail(mark.line, cat("lists and maps are nested too deeply; the limit is ",
                          kMaxDepth, " levels"));
    total += size.values;
    outerValues += open.size() == 1;
    if (total > kMaxValues)
      fail(mark.line, cat("with its aliases written out, this has more than ",
                          kMaxValues, " values; split the run"));
    remember(anchor, size);
  }

  void remember(YAML::anchor_t anchor, Size size) {
    if (anchor != YAML::NullAnchor)
      anchored[anchor] = {size, outerKeys.size() - 1};
    if (!open.empty())
      open.back().depth = std::max(open.back().depth, size.depth);
  }

  std::vector<Open> open;
  std::map<YAML::anchor_t, Anchored> anchored;
  /// Of the outermost map, whose keys and values take turns.
  Strings outerKeys = {""};
  size_t outerValues = 0;
  size_t total = 0;
  int documentAt = -1;
};

} // namespace

std::set<std::string> checkYamlLimits(const std::string &text,
                                      const YamlFailure &fail) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  Limits limits;
  limits.fail = fail;
  while (parser.HandleNextDocument(limits)) {
  }
  return limits.aliasedKeys;
}

} // namespace xetune
