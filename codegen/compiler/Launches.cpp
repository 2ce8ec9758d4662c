#include "codegen/compiler/Launches.h"

#include "codegen/SizeExpression.h"
#include "space/Error.h"
#include "space/Family.h"
#include "space/Text.h"

#include <bit>
#include <nlohmann/json.hpp>

using Json = nlohmann::json;

namespace xetune {

Json launchesToJson(const Signature &signature, const std::string &buildFlags) {
  std::map<std::string, Json> arguments;
  auto add = [&](const Tensor &tensor, const char *role) {
    arguments[tensor.name] = {{"name", tensor.name},
                              {"dtype", toString(tensor.type)},
                              {"shape", tensor.shape},
                              {"bytes", tensor.bytes()},
                              {"role", role}};
    if (!tensor.strides.empty())
      arguments[tensor.name]["strides"] = tensor.strides;
    if (tensor.isPool)
      arguments[tensor.name]["pool"] = true;
    for (const Extent &extent : tensor.extents)
      arguments[tensor.name]["shape_expressions"].push_back(extent.text());
  };
  for (const Tensor &tensor : signature.tensors)
    add(tensor.stored(), tensor.isOutput() ? "output" : "input");
  for (const Tensor &tensor : signature.scratch)
    add(tensor, "scratch");
  for (const Scalar &scalar : signature.scalars) {
    arguments[scalar.name] = {
        {"name", scalar.name},    {"dtype", scalar.type},
        {"shape", Json::array()}, {"bytes", scalar.bytes},
        {"role", "scalar"},       {"value", std::stod(scalar.literal)}};
    if (!scalar.value.isFixed())
      arguments[scalar.name]["expression"] = scalar.value.text();
  }

  Json launches;
  for (const Launch &launch : signature.launches) {
    Json line = {{"name", launch.kernel},
                 {"grid", launch.workgroups()},
                 {"block", launch.block},
                 {"build_flags", buildFlags}};
    if (!std::ranges::all_of(launch.grid, &Extent::isFixed))
      for (const Extent &extent : launch.grid)
        line["grid_expressions"].push_back(extent.text());
    for (const std::string &name : launch.arguments)
      line["arguments"].push_back(arguments.at(name));
    launches.push_back(line);
  }
  return launches;
}

static Dim3 extentsOf(const Json &launch, const char *key) {
  auto given = launch.at(key).get<Shape>();
  double total = 1;
  for (int64_t extent : given)
    total *= double(std::max<int64_t>(extent, 0));
  if (given.size() > 3 || total < 1 || total > kMaxSize)
    throw InputError(cat("'", key, "' must be up to three positive sizes"));
  given.resize(3, 1);
  return {given[0], given[1], given[2]};
}

/// What `key` says, or for a problem with ranges, the expressions beside it.
static Extents sizesOf(const Json &owner, const std::string &key,
                       const Problem &problem) {
  auto fixed = owner.at(key).get<Shape>();
  if (problem.ranges.empty() || !owner.contains(key + "_expressions"))
    return {fixed.begin(), fixed.end()};
  Extents sizes;
  for (const std::string &each : owner[key + "_expressions"].get<Strings>())
    sizes.push_back(extentOf(each, problem));
  return sizes;
}

static Scalar scalarOf(const Json &argument, const Problem &problem) {
  if (argument.contains("expression") && argument.at("dtype") != "f32")
    return Scalar::of(argument.at("name"),
                      extentOf(argument.at("expression"), problem),
                      argument.at("dtype") == "i32" ? "i32" : "i64");
  const Json &value = argument.at("value");
  std::string type = argument.at("dtype");
  if (type == "f32")
    return {argument.at("name"), type, value.dump(), sizeof(float),
            std::bit_cast<uint32_t>(value.get<float>())};
  if (type != "i32" && type != "i64" && type != "index")
    throw InputError(unknownName("scalar type", type, {"f32", "i32", "i64"}));
  return Scalar::of(argument.at("name"), value.get<int64_t>(), type);
}

/// Returns the argument's name.
static std::string declare(const Json &argument, const Problem &problem,
                           Signature &signature) {
  if (argument.is_string())
    return argument;
  std::string name = argument.at("name");
  auto isNamed = [&](const auto &other) { return other.name == name; };
  if (argument.value("role", "") == "scalar") {
    std::erase_if(signature.scalars, isNamed);
    signature.scalars.push_back(scalarOf(argument, problem));
  } else if (argument.value("role", "") == "scratch") {
    Tensor scratch = Tensor::of(
        name, parseElementType(argument.at("dtype").get<std::string>()),
        sizesOf(argument, "shape", problem), Access::Write);
    if (scratch.shape.empty() || std::ranges::min(scratch.shape) < 1)
      throw InputError(cat("the shape of ", name, " must be positive"));
    checkSize(scratch);
    std::erase_if(signature.scratch, isNamed);
    signature.scratch.push_back(scratch);
  }
  return name;
}

void launchesFromJson(const Json &launches, const Problem &problem,
                      Signature &signature) {
  signature.launches.clear();
  for (const Json &given : launches.get<Json::array_t>()) {
    Launch launch{.kernel = given.at("name"),
                  .block = extentsOf(given, "block")};
    Extents grid = sizesOf(given, "grid", problem);
    grid.resize(extentsOf(given, "grid").size());
    std::ranges::copy(grid, launch.grid.begin());
    for (const Json &argument : given.at("arguments")) {
      std::string name = declare(argument, problem, signature);
      Strings known;
      for (const Tensor &tensor : signature.buffers())
        if (known.emplace_back(tensor.name) == name)
          launch.memrefs[launch.arguments.size()] =
              tensor.stored().allExtents();
      if (!std::ranges::count(known, name) && !signature.findScalar(name))
        throw InputError(unknownName("argument", name, known));
      launch.arguments.push_back(name);
    }
    signature.launches.push_back(launch);
  }
  if (signature.launches.empty())
    throw InputError("'launches' is empty");
}

} // namespace xetune
