#include "runtime/bundle/Bundle.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace xetune::runtime {

using Json = nlohmann::json;
using Names = std::vector<std::string>;

static void require(bool holds, const char *otherwise) {
  if (!holds)
    throw std::invalid_argument(otherwise);
}

static Formula formulaOf(const Json &text, const Names &sizes) {
  return {text.get_ref<const std::string &>(), sizes};
}

/// A tensor's position, or a list that starts with another kind.
static Bundle::Argument readArgument(const Json &in, const Names &sizes,
                                     size_t tensors, size_t scratch) {
  using enum Bundle::Argument::Kind;
  Bundle::Argument argument{.kind = Tensor,
                            .number = in.is_array() ? in.at(1) : in};
  size_t limit = tensors;
  if (in.is_array() && in.at(0) == "scratch") {
    argument.kind = Scratch;
    limit = scratch;
  } else if (in.is_array()) {
    argument.kind = Scalar;
    argument.value = formulaOf(in.at(2), sizes);
    limit = sizeof(int64_t) + 1;
  }
  require(argument.number < limit, "an argument is out of bounds");
  return argument;
}

static Bundle::Binary readBinary(const Json &in, const Names &sizes,
                                 size_t tensors) {
  Bundle::Binary binary{.spirv = in.at("spirv"),
                        .native = in.value("native", ""),
                        .buildFlags = in.at("build_flags"),
                        .registers = in.at("registers")};
  for (const Json &bytes : in.at("scratch"))
    binary.scratch.push_back(formulaOf(bytes, sizes));
  for (const Json &each : in.at("launches")) {
    Bundle::Launch &launch = binary.launches.emplace_back(
        Bundle::Launch{.kernel = each.at("name"), .block = each.at("block")});
    for (size_t axis = 0; axis < launch.grid.size(); ++axis)
      launch.grid[axis] = formulaOf(each.at("grid").at(axis), sizes);
    for (const Json &argument : each.at("arguments"))
      launch.arguments.push_back(
          readArgument(argument, sizes, tensors, binary.scratch.size()));
  }
  return binary;
}

static Bundle::Entry readEntry(const Json &in,
                               const std::vector<Bundle::Target> &targets) {
  Bundle::Entry entry{.names = in.at("names"),
                      .problem = in.at("problem").dump(),
                      .defaults = in.at("defaults").dump()};
  Names sizes;
  for (const Json &size : in.at("sizes"))
    entry.sizes.push_back({.name = sizes.emplace_back(size.at("name")),
                           .place = size.at("place"),
                           .low = size.at("from"),
                           .high = size.at("to")});
  for (const Json &tensor : in.at("tensors"))
    entry.tensors.push_back({.name = tensor.at("name"),
                             .bytes = formulaOf(tensor.at("bytes"), sizes)});
  for (const Bundle::Target &target : targets) {
    const Json &own = in.at("targets").at(target.name);
    Bundle::Table &table = entry.tables.emplace_back();
    for (const Json &binary : own.at("binaries"))
      table.binaries.push_back(readBinary(binary, sizes, entry.tensors.size()));
    own.at("dispatch").get_to(table.intervals);
    require(!table.intervals.empty() &&
                std::ranges::is_sorted(table.intervals) &&
                (sizes.empty() ||
                 table.intervals.back().first == entry.sizes[0].high),
            "a table does not cover its range");
    for (auto [to, binary] : table.intervals)
      require(binary < table.binaries.size(), "a table names no binary");
  }
  require(!entry.names.empty(), "a problem has no name");
  return entry;
}

Bundle::Bundle(const std::string &path) : archive(path) {
  std::string text = archive.read(kManifest);
  try {
    const Json manifest = Json::parse(text);
    if (int64_t format = manifest.at("format"); format > kBundleFormat)
      throw BadBundle(path + " has format " + std::to_string(format) +
                      ", from a newer xetune; this one reads up to " +
                      std::to_string(kBundleFormat) + ", so upgrade it");
    for (const Json &target : manifest.at("targets"))
      targets.push_back({.name = target.at("name"),
                         .pciIds = target.at("pci_ids"),
                         .siblingIds = target.at("sibling_pci_ids")});
    require(!targets.empty(), "it has no target");
    for (const Json &entry : manifest.at("problems"))
      entries.push_back(readEntry(entry, targets));
  } catch (const BadBundle &) {
    throw;
  } catch (const std::exception &error) {
    throw BadBundle(path + " has a damaged manifest: " + error.what());
  }
}

void Bundle::check() const {
  archive.read(kOrigins);
  for (const Entry &entry : entries)
    for (const Table &table : entry.tables)
      for (const Binary &binary : table.binaries) {
        archive.read(binary.spirv);
        if (!binary.native.empty())
          archive.read(binary.native);
      }
}

size_t Bundle::Table::choose(const int64_t *sizes) const {
  if (intervals.size() == 1)
    return intervals.front().second;
  return std::ranges::lower_bound(intervals, sizes[0], {},
                                  &std::pair<int64_t, size_t>::first)
      ->second;
}

std::optional<Bundle::Fit> Bundle::targetFor(uint32_t pciId) const {
  for (bool isNative : {true, false})
    for (size_t i = 0; i < targets.size(); ++i)
      if (std::ranges::count(
              isNative ? targets[i].pciIds : targets[i].siblingIds, pciId))
        return Fit{.target = i, .isNative = isNative};
  return std::nullopt;
}

static bool serves(const Bundle::Entry &entry, const Json &asked,
                   bool anySizes) {
  Json own = Json::parse(entry.defaults);
  Json wanted = own;
  own.update(Json::parse(entry.problem));
  wanted.update(asked);
  for (const Bundle::Size &size : entry.sizes) {
    Json::json_pointer place(size.place);
    if (wanted.contains(place) && wanted[place].is_number_integer() &&
        (anySizes || (size.low <= wanted[place] && wanted[place] <= size.high)))
      wanted[place] = own[place];
  }
  return wanted == own;
}

std::optional<size_t> Bundle::find(std::string_view problem,
                                   bool anySizes) const {
  Json asked = Json::parse(problem, nullptr, /*allow_exceptions=*/false);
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
