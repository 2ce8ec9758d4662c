#include "runtime/bundle/Manifest.h"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>
#include <set>

namespace xetune::runtime {

using Json = nlohmann::json;
using Names = std::vector<std::string>;
using std::to_string;

static void require(bool holds, const char *otherwise) {
  if (!holds)
    throw std::invalid_argument(otherwise);
}

Json parseWithinLimits(std::string_view text) {
  constexpr int64_t kMostLevels = 32, kMostValues = 1 << 20;
  int64_t level = 0;
  int64_t values = 0;
  bool isQuoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char letter = text[i];
    if (isQuoted && letter == '\\')
      ++i;
    isQuoted ^= letter == '"';
    if (isQuoted)
      continue;
    bool opens = letter == '[' || letter == '{';
    level += int(opens) - int(letter == ']' || letter == '}');
    values += opens || letter == ',';
    require(level <= kMostLevels, "the JSON has more than 32 levels");
    require(values <= kMostValues, "the JSON has more than 2^20 values");
  }
  Json parsed = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  require(!parsed.is_discarded(), "the text is not JSON");
  return parsed;
}

static int64_t within(int64_t value, int64_t low, int64_t high,
                      const char *what) {
  if (value < low || value > high)
    throw std::range_error(what + (" is " + to_string(value)) + ", not from " +
                           to_string(low) + " to " + to_string(high));
  return value;
}

int64_t bytesAt(const Formula &bytes, const int64_t *sizes) {
  return within(bytes(sizes), 1, int64_t{1} << 48, "a count of bytes");
}

int64_t workgroupsAt(const Formula &count, const int64_t *sizes) {
  return within(count(sizes), 1, UINT32_MAX, "a grid");
}

/// The library would turn any number, and `true`, into an integer.
static int64_t numberOf(const Json &in, int64_t low, int64_t high,
                        const char *what) {
  if (!in.is_number_integer())
    throw std::invalid_argument(what + std::string(" is no whole number"));
  return within(in, low, high, what);
}

/// The library would iterate over any value.
static const Json &listOf(const Json &in, const char *key, int64_t least = 1,
                          int64_t most = 1 << 16) {
  const Json &list = in.at(key);
  if (!list.is_array() || std::ssize(list) < least || std::ssize(list) > most)
    throw std::invalid_argument("'" + std::string(key) + "' is no list of " +
                                to_string(least) + " to " + to_string(most) +
                                " items");
  return list;
}

static std::string newName(const Json &in, std::set<std::string> &taken) {
  require(taken.insert(in.get<std::string>()).second, "a name is used twice");
  return in;
}

static Formula formulaOf(const Json &text, const Names &sizes) {
  return {text.get_ref<const std::string &>(), sizes};
}

/// A tensor's position, or a list that starts with another kind.
static Manifest::Argument readArgument(const Json &in, const Names &sizes,
                                       int64_t tensors, int64_t scratch) {
  using enum Manifest::Argument::Kind;
  if (!in.is_array())
    return {Tensor, size_t(numberOf(in, 0, tensors - 1, "a tensor's index"))};
  if (in.at(0) == "scratch")
    return {Scratch,
            size_t(numberOf(in.at(1), 0, scratch - 1, "a scratch index"))};
  auto bytes = size_t(numberOf(in.at(1), 1, 8, "a scalar's width"));
  require(in.at(0) == "scalar" && std::has_single_bit(bytes),
          "an argument is of no known kind");
  return {Scalar, bytes, formulaOf(in.at(2), sizes)};
}

static Manifest::Binary readBinary(const Json &in, const Names &sizes,
                                   int64_t tensors) {
  constexpr int64_t kMostLanes = 4096;
  Manifest::Binary binary{
      .spirv = in.at("spirv"),
      .native = in.value("native", ""),
      .buildFlags = in.at("build_flags"),
      .registers = numberOf(in.at("registers"), 1, 1024, "'registers'")};
  // Other flags could make the driver's compiler read and write files.
  std::string mode =
      "-cl-intel-" + to_string(binary.registers) + "-GRF-per-thread";
  require(binary.buildFlags == mode ||
              binary.buildFlags ==
                  mode + " -cl-intel-greater-than-4GB-buffer-required",
          "a binary has build flags that xetune does not write");
  for (const Json &bytes : listOf(in, "scratch", 0, 64))
    binary.scratch.push_back(formulaOf(bytes, sizes));
  for (const Json &each : listOf(in, "launches", 1, 1024)) {
    Manifest::Launch &launch =
        binary.launches.emplace_back(Manifest::Launch{each.at("name")});
    for (size_t axis = 0; axis < launch.grid.size(); ++axis) {
      launch.grid[axis] = formulaOf(listOf(each, "grid", 3, 3)[axis], sizes);
      launch.block[axis] =
          numberOf(listOf(each, "block", 3, 3)[axis], 1, kMostLanes, "a block");
    }
    within(launch.block[0] * launch.block[1] * launch.block[2], 1, kMostLanes,
           "a workgroup's number of lanes");
    for (const Json &argument : listOf(each, "arguments"))
      launch.arguments.push_back(
          readArgument(argument, sizes, tensors, std::ssize(binary.scratch)));
  }
  return binary;
}

static void checkAt(const Manifest::Binary &binary, const int64_t *sizes) {
  for (const Formula &bytes : binary.scratch)
    bytesAt(bytes, sizes);
  for (const Manifest::Launch &launch : binary.launches) {
    for (const Formula &count : launch.grid)
      workgroupsAt(count, sizes);
    for (const Manifest::Argument &argument : launch.arguments)
      argument.value(sizes);
  }
}

static void checkAt(const Manifest::Tensor &tensor, const int64_t *sizes) {
  int64_t rest = bytesAt(tensor.bytes, sizes);
  for (const Formula &extent : tensor.shape) {
    int64_t size = within(extent(sizes), 1, rest, "a tensor's extent");
    require(rest % size == 0, "a tensor's bytes do not fit its shape");
    rest /= size;
  }
  within(rest, 1, 4, "the width of an element");
}

/// The least and the largest value of each size.
using Ends = std::array<std::vector<int64_t>, 2>;

static Manifest::Table readTable(const Json &in, const Names &sizes,
                                 int64_t tensors, const Ends &ends) {
  Manifest::Table table;
  for (const Json &binary : listOf(in, "binaries"))
    table.binaries.push_back(readBinary(binary, sizes, tensors));
  // A problem of fixed sizes has one interval, which ends at 0.
  int64_t from = sizes.empty() ? 0 : ends[0][0];
  int64_t last = sizes.empty() ? 0 : ends[1][0];
  std::map<size_t, std::array<int64_t, 2>> served;
  for (const Json &interval : listOf(in, "dispatch")) {
    require(from <= last, "a table goes past the end of its range");
    int64_t to = numberOf(interval.at(0), from, last, "an interval's end");
    size_t binary = numberOf(interval.at(1), 0, std::ssize(table.binaries) - 1,
                             "an interval's binary");
    table.intervals.emplace_back(to, binary);
    served.try_emplace(binary, std::array{from, to}).first->second[1] = to;
    from = to + 1;
  }
  require(from > last, "a table does not cover its range");
  require(served.size() == table.binaries.size(), "a binary serves no size");
  for (size_t end : {0, 1})
    for (std::vector<int64_t> at = ends[end];
         const auto &[binary, own] : served) {
      if (!at.empty())
        at[0] = own[end];
      checkAt(table.binaries[binary], at.data());
    }
  return table;
}

static Manifest::Entry readEntry(const Json &in,
                                 const std::vector<Manifest::Target> &targets,
                                 std::set<std::string> &problemNames) {
  const Json &problem = in.at("problem");
  require(problem.at("kernel").is_string() && in.at("defaults").is_object(),
          "a problem is no JSON object with a \"kernel\"");
  Manifest::Entry entry{.problem = problem.dump(),
                        .defaults = in.at("defaults").dump()};
  for (const Json &name : listOf(in, "names"))
    entry.names.push_back(newName(name, problemNames));

  Names sizes;
  Ends ends;
  std::set<std::string> taken;
  for (const Json &size : listOf(in, "sizes", 0, 64)) {
    constexpr int64_t kLargest = 1 << 24;
    ends[0].push_back(numberOf(size.at("from"), 1, kLargest, "'from'"));
    ends[1].push_back(
        numberOf(size.at("to"), ends[0].back(), kLargest, "'to'"));
    entry.sizes.push_back(
        {.name = sizes.emplace_back(newName(size.at("name"), taken)),
         .place = size.at("place"),
         .low = ends[0].back(),
         .high = ends[1].back()});
    require(
        problem.at(Json::json_pointer(entry.sizes.back().place)).is_string(),
        "a size is no range of its problem");
  }

  taken.clear();
  for (const Json &each : listOf(in, "tensors")) {
    Manifest::Tensor &tensor = entry.tensors.emplace_back(
        Manifest::Tensor{.name = newName(each.at("name"), taken),
                         .bytes = formulaOf(each.at("bytes"), sizes)});
    for (const Json &extent : listOf(each, "shape", 0, 64))
      tensor.shape.push_back(formulaOf(extent, sizes));
    require(each.at("dtype").is_string() &&
                (each.at("role") == "input" || each.at("role") == "output"),
            "a tensor lacks its type or its role");
    for (const std::vector<int64_t> &at : ends)
      checkAt(tensor, at.data());
  }
  for (const Manifest::Target &target : targets)
    entry.tables.push_back(readTable(in.at("targets").at(target.name), sizes,
                                     std::ssize(entry.tensors), ends));
  return entry;
}

static std::vector<uint32_t> pciIdsOf(const Json &in, const char *key) {
  std::vector<uint32_t> ids;
  for (const Json &id : listOf(in, key, 0))
    ids.push_back(numberOf(id, 0, UINT32_MAX, "a PCI id"));
  return ids;
}

Manifest::Manifest(std::string_view text) {
  int64_t format = 0;
  try {
    const Json in = parseWithinLimits(text);
    format = numberOf(in.at("format"), 1, INT64_MAX, "'format'");
    if (format <= kBundleFormat) {
      for (std::set<std::string> taken;
           const Json &target : listOf(in, "targets"))
        targets.push_back({.name = newName(target.at("name"), taken),
                           .pciIds = pciIdsOf(target, "pci_ids"),
                           .siblingIds = pciIdsOf(target, "sibling_pci_ids")});
      for (std::set<std::string> taken;
           const Json &entry : listOf(in, "problems"))
        entries.push_back(readEntry(entry, targets, taken));
      return;
    }
  } catch (const std::exception &error) {
    throw std::invalid_argument("has a damaged manifest: " +
                                std::string(error.what()));
  }
  throw std::invalid_argument("has format " + to_string(format) +
                              ", from a newer xetune; this one reads up to " +
                              to_string(kBundleFormat) + ", so upgrade it");
}

size_t Manifest::Table::choose(const int64_t *sizes) const {
  if (intervals.size() == 1)
    return intervals.front().second;
  return std::ranges::lower_bound(intervals, sizes[0], {},
                                  &std::pair<int64_t, size_t>::first)
      ->second;
}

std::optional<Manifest::Fit> Manifest::targetFor(uint32_t pciId) const {
  for (bool isNative : {true, false})
    for (size_t i = 0; i < targets.size(); ++i)
      if (std::ranges::count(
              isNative ? targets[i].pciIds : targets[i].siblingIds, pciId))
        return Fit{.target = i, .isNative = isNative};
  return std::nullopt;
}

static bool serves(const Manifest::Entry &entry, const Json &asked,
                   bool anySizes) {
  Json own = Json::parse(entry.defaults);
  Json wanted = own;
  own.update(Json::parse(entry.problem));
  wanted.update(asked);
  for (const Manifest::Size &size : entry.sizes) {
    Json::json_pointer place(size.place);
    if (wanted.contains(place) && wanted[place].is_number_integer() &&
        (anySizes || (size.low <= wanted[place] && wanted[place] <= size.high)))
      wanted[place] = own[place];
  }
  return wanted == own;
}

std::optional<size_t> Manifest::find(std::string_view problem,
                                     bool anySizes) const {
  Json asked = parseWithinLimits(problem);
  require(asked.contains("kernel"),
          "the problem must be a JSON object with a \"kernel\" and its keys");
  for (bool isFixed : {true, false})
    for (size_t i = 0; i < entries.size(); ++i)
      if (entries[i].sizes.empty() == isFixed &&
          serves(entries[i], asked, anySizes))
        return i;
  return std::nullopt;
}

} // namespace xetune::runtime
