#include "runtime/bundle/Manifest.h"

#include "runtime/Loaded.h"
#include "space/Strides.h"

#include <bit>
#include <nlohmann/json.hpp>
#include <set>

namespace xetune::runtime {

using Json = nlohmann::json;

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
    values += isQuoted && letter == ' '; // Each word of a formula counts.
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

/// nlohmann's `get` would turn any number, and `true`, into an integer.
static int64_t numberOf(const Json &in, int64_t low, int64_t high,
                        const char *what) {
  if (!in.is_number_integer())
    throw std::invalid_argument(cat(what, " is no whole number"));
  return within(in, low, high, what);
}

/// nlohmann's iterators would also walk an object or a single value.
static const Json &listOf(const Json &in, const char *key, int64_t least = 1,
                          int64_t most = 1 << 16) {
  const Json &list = in.at(key);
  if (!list.is_array() || std::ssize(list) < least || std::ssize(list) > most)
    throw std::invalid_argument(
        cat("'", key, "' is no list of ", least, " to ", most, " items"));
  return list;
}

static std::string newName(const Json &in, std::set<std::string> &taken) {
  require(taken.insert(in.get<std::string>()).second, "a name is used twice");
  return in;
}

/// The `value` of each of `sizes` is the bottom of its range, so this checks
/// the formula at both ends.
static Extent formulaOf(const Json &text, const Extents &sizes, int64_t low,
                        int64_t high, const char *what) {
  Extent extent =
      Extent::fromPostfix(text.get_ref<const std::string &>(), sizes);
  within(extent.value, low, high, what);
  within(extent.most, low, high, what);
  return extent;
}

static Tensor readTensor(const Json &in, const Extents &sizes,
                         std::set<std::string> &taken) {
  constexpr size_t kLongestName = 128;
  Extents shape;
  for (const Json &extent : listOf(in, "shape", 0, 32))
    shape.push_back(formulaOf(extent, sizes, 1, kMostBytes, "an extent"));
  Tensor tensor =
      Tensor::of(newName(in.at("name"), taken),
                 parseElementType(in.at("dtype").get<std::string>()), shape,
                 in.at("role") == "output" ? Access::Write : Access::Read);
  require(tensor.name.size() <= kLongestName &&
              (tensor.isOutput() || in.at("role") == "input"),
          "a tensor has too long a name, or an unknown role");
  if (in.contains("strides"))
    for (const Json &stride :
         listOf(in, "strides", std::ssize(shape), std::ssize(shape)))
      tensor.strides.push_back(numberOf(stride, 1, kMostBytes, "a stride"));
  tensor.isPool = in.value("pool", false);
  require(!tensor.isPool || !shape.empty(), "a pool has no first size");
  Extent stated =
      formulaOf(in.at("bytes"), sizes, 1, kMostBytes, "a count of bytes");
  Extent bytes = tensor.byteCount();
  require(stated.value == bytes.value && stated.most == bytes.most,
          "a tensor's bytes do not fit its shape");
  return tensor;
}

Json tensorsToManifest(const std::vector<Tensor> &tensors) {
  Json all = Json::array();
  for (const Tensor &tensor : tensors) {
    Json shape = Json::array();
    for (const Extent &extent : tensor.stored().allExtents())
      shape.push_back(extent.postfix());
    all.push_back({{"name", tensor.name},
                   {"dtype", toString(tensor.type)},
                   {"role", tensor.isOutput() ? "output" : "input"},
                   {"shape", shape},
                   {"bytes", tensor.byteCount().postfix()}});
    if (!tensor.strides.empty())
      all.back()["strides"] = tensor.strides;
    if (tensor.isPool)
      all.back()["pool"] = true;
  }
  return all;
}

int64_t formatFor(const Json &problems) {
  for (const Json &problem : problems)
    for (const Json &tensor : problem["tensors"])
      if (tensor.contains("strides") || tensor.contains("pool"))
        return 2;
  return 1;
}

/// An argument is a tensor's position, or a list that starts with another kind.
/// This returns its name, and adds a scalar to the signature.
static std::string readArgument(const Json &in, const Extents &sizes,
                                const std::vector<Tensor> &tensors,
                                Signature &signature) {
  auto nameAt = [](const std::vector<Tensor> &all, const Json &index) {
    return all[numberOf(index, 0, std::ssize(all) - 1, "a buffer's index")]
        .name;
  };
  if (!in.is_array())
    return nameAt(tensors, in);
  if (in.at(0) == "scratch")
    return nameAt(signature.scratch, in.at(1));
  auto bytes = size_t(numberOf(in.at(1), 1, 8, "a scalar's width"));
  require(in.at(0) == "scalar" && std::has_single_bit(bytes),
          "an argument is of no known kind");
  signature.scalars.push_back(
      Scalar::of(cat("scalar ", signature.scalars.size()),
                 formulaOf(in.at(2), sizes, INT64_MIN, INT64_MAX, "a scalar"),
                 cat("i", 8 * bytes)));
  return signature.scalars.back().name;
}

static Executable readLaunches(const Json &in, const Extents &sizes,
                               const std::vector<Tensor> &tensors) {
  constexpr int64_t kMostLanes = 4096;
  Executable out{.grf = numberOf(in.at("registers"), 1, 1024, "'registers'"),
                 .buildFlags = in.at("build_flags")};
  // Other flags could make the driver's compiler read and write files.
  require(out.buildFlags == buildFlagsFor(out.grf, false) ||
              out.buildFlags == buildFlagsFor(out.grf, true),
          "a binary has build flags that xetune does not write");
  Signature &signature = out.signature;
  for (const Json &bytes : listOf(in, "scratch", 0, 64))
    signature.scratch.push_back(
        Tensor::of(cat("scratch ", signature.scratch.size()), ElementType::U8,
                   {formulaOf(bytes, sizes, 1, kMostBytes, "a count of bytes")},
                   Access::Write));
  for (const Json &each : listOf(in, "launches", 1, 64)) {
    Launch &launch = signature.launches.emplace_back(Launch{each.at("name")});
    for (size_t axis = 0; axis < launch.grid.size(); ++axis) {
      launch.grid[axis] = formulaOf(listOf(each, "grid", 3, 3)[axis], sizes, 1,
                                    UINT32_MAX, "a grid");
      launch.block[axis] =
          numberOf(listOf(each, "block", 3, 3)[axis], 1, kMostLanes, "a block");
    }
    within(launch.block[0] * launch.block[1] * launch.block[2], 1, kMostLanes,
           "a workgroup's number of lanes");
    for (const Json &argument : listOf(each, "arguments", 1, 1024))
      launch.arguments.push_back(
          readArgument(argument, sizes, tensors, signature));
  }
  return out;
}

Json launchesToManifest(const Executable &executable, bool hasRanges) {
  const Signature &signature = executable.signature;
  std::map<std::string, Json> arguments;
  for (size_t i = 0; const Tensor &tensor : signature.tensors)
    arguments[tensor.name] = i++;
  Json scratch = Json::array();
  for (const Tensor &tensor : signature.scratch) {
    arguments[tensor.name] = {"scratch", scratch.size()};
    scratch.push_back(tensor.byteCount().postfix());
  }
  for (const Scalar &scalar : signature.scalars)
    arguments[scalar.name] = {"scalar", scalar.bytes, scalar.value.postfix()};
  Json launches;
  for (const Launch &launch : signature.launches) {
    Json own = {{"name", launch.kernel}, {"block", launch.block}};
    // With fixed sizes, a user's grid may still be in terms of its scalars.
    for (const Extent &count : launch.grid)
      own["grid"].push_back(hasRanges ? count.postfix() : cat(count.value));
    for (const std::string &name : launch.arguments)
      own["arguments"].push_back(arguments.at(name));
    launches.push_back(own);
  }
  return {{"build_flags", executable.buildFlags},
          {"registers", executable.grf},
          {"scratch", scratch},
          {"launches", launches}};
}

static Manifest::Table readTable(const Json &in, const Extents &sizes,
                                 const std::vector<Tensor> &tensors) {
  Manifest::Table table;
  for (const Json &binary : listOf(in, "binaries"))
    table.binaries.push_back(
        {.executable = readLaunches(binary, sizes, tensors),
         .spirv = binary.at("spirv"),
         .native = binary.value("native", "")});
  // A problem of fixed sizes has one interval, which ends at 0.
  int64_t from = sizes.empty() ? 0 : sizes[0].value;
  int64_t last = sizes.empty() ? 0 : sizes[0].most;
  for (const Json &interval : listOf(in, "dispatch")) {
    require(from <= last, "a table goes past the end of its range");
    int64_t to = numberOf(interval.at(0), from, last, "an interval's end");
    table.intervals.emplace_back(to, numberOf(interval.at(1), 0,
                                              std::ssize(table.binaries) - 1,
                                              "an interval's binary"));
    from = to + 1;
  }
  require(from > last, "a table does not cover its range");
  return table;
}

static Manifest::Entry readEntry(const Json &in,
                                 const std::vector<Manifest::Target> &targets,
                                 std::set<std::string> &problemNames) {
  const Json &problem = in.at("problem");
  require(problem.at("kernel").is_string() && in.at("defaults").is_object(),
          "a problem is no JSON object with a \"kernel\"");
  Manifest::Entry entry{.problem = problem.dump(),
                        .defaults = in.at("defaults").dump(),
                        .poolKey = in.value("pool_key", "")};
  for (const Json &name : listOf(in, "names"))
    entry.names.push_back(newName(name, problemNames));

  Extents sizes;
  for (std::set<std::string> taken;
       const Json &size : listOf(in, "sizes", 0, 64)) {
    constexpr int64_t kLargest = 1 << 24;
    int64_t low = numberOf(size.at("from"), 1, kLargest, "'from'");
    int64_t high = numberOf(size.at("to"), low, kLargest, "'to'");
    entry.sizes.push_back(newName(size.at("name"), taken));
    entry.ranges.push_back({size.at("place"), low, high});
    sizes.emplace_back(low, high, entry.sizes.back());
    require(
        problem.at(Json::json_pointer(entry.ranges.back().place)).is_string(),
        "a size is no range of its problem");
  }
  for (std::set<std::string> taken;
       const Json &tensor : listOf(in, "tensors", 1, 1024))
    entry.tensors.push_back(readTensor(tensor, sizes, taken));
  for (const Manifest::Target &target : targets)
    entry.tables.push_back(
        readTable(in.at("targets").at(target.name), sizes, entry.tensors));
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
    throw std::invalid_argument(cat("has a damaged manifest: ", error.what()));
  }
  throw std::invalid_argument(
      cat("has format ", format, ", from a newer xetune; this one reads up to ",
          kBundleFormat, ", so upgrade it"));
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

/// Takes the strides out of a problem, and says whether they are the entry's at
/// these sizes. A problem may spell out those of a dense tensor.
static bool takeStrides(Json &problem, const Manifest::Entry &entry,
                        const Shape &sizes) {
  Json given = problem.value(kStridesKey, Json::object());
  problem.erase(kStridesKey);
  if (!given.is_object())
    return false;
  for (const Tensor &tensor : entry.tensors) {
    if (!given.contains(tensor.name) && tensor.strides.empty())
      continue;
    const Json &own = given[tensor.name];
    if (!own.is_array() ||
        !std::ranges::all_of(own, &Json::is_number_integer) ||
        !hasStrides(tensor, own.get<Shape>(),
                    {.names = entry.sizes, .values = sizes.data()}))
      return false;
    given.erase(tensor.name);
  }
  return given.empty();
}

static bool serves(const Manifest::Entry &entry, const Json &asked,
                   bool anySizes) {
  Json own = Json::parse(entry.defaults);
  Json wanted = own;
  own.update(Json::parse(entry.problem));
  wanted.update(asked);
  Shape sizes;
  for (const Manifest::Range &size : entry.ranges) {
    Json::json_pointer place(size.place);
    sizes.push_back(size.high);
    if (wanted.contains(place) && wanted[place].is_number_integer() &&
        (anySizes ||
         (size.low <= wanted[place] && wanted[place] <= size.high))) {
      sizes.back() =
          std::clamp(wanted[place].get<int64_t>(), size.low, size.high);
      wanted[place] = own[place];
    }
  }
  if (!entry.poolKey.empty())
    wanted[entry.poolKey] = own[entry.poolKey];
  own.erase(kStridesKey);
  return takeStrides(wanted, entry, sizes) && wanted == own;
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
