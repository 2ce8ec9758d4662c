#include "codegen/compiler/Launches.h"

#include "codegen/SizeExpression.h"
#include "space/Error.h"
#include "space/Family.h"

#include <nlohmann/json.hpp>

using Json = nlohmann::json;

namespace xetune {

Json launchesToJson(const Kernel &kernel, const KernelSource &source) {
  std::map<std::string, Json> arguments;
  auto add = [&](const Tensor &tensor, const char *role) {
    arguments[tensor.name] = {{"name", tensor.name},
                              {"dtype", toString(tensor.type)},
                              {"shape", tensor.shape},
                              {"bytes", tensor.bytes()},
                              {"role", role}};
    for (const Extent &extent : tensor.extents)
      arguments[tensor.name]["shape_expressions"].push_back(extent.text());
  };
  for (const Tensor &tensor : kernel.tensors())
    add(tensor.stored(), tensor.isOutput() ? "output" : "input");
  for (const Tensor &tensor : source.scratch)
    add(tensor, "scratch");
  for (const Scalar &scalar : source.scalars) {
    arguments[scalar.name] = {
        {"name", scalar.name},    {"dtype", scalar.type},
        {"shape", Json::array()}, {"bytes", scalar.bytes.size()},
        {"role", "scalar"},       {"value", std::stod(scalar.literal)}};
    if (!scalar.expression.empty())
      arguments[scalar.name]["expression"] = scalar.expression;
  }

  Json launches;
  for (const Launch &launch : source.launches) {
    Json line = {{"name", launch.kernel},
                 {"grid", launch.grid},
                 {"block", launch.block},
                 {"build_flags", source.buildFlags()}};
    if (!launch.gridExpressions.empty())
      line["grid_expressions"] = launch.gridExpressions;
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
  Scalar scalar{.name = argument.at("name"),
                .type = argument.at("dtype"),
                .literal = argument.at("value").dump()};
  auto store = [&](auto value) {
    scalar.bytes.assign(reinterpret_cast<const char *>(&value), sizeof(value));
  };
  const Json &value = argument.at("value");
  if (scalar.type == "f32")
    store(value.get<float>());
  else if (scalar.type == "i32")
    store(value.get<int32_t>());
  else if (scalar.type == "i64" || scalar.type == "index")
    store(value.get<int64_t>());
  else
    throw InputError(
        unknownName("scalar type", scalar.type, {"f32", "i32", "i64"}));
  return scalar;
}

/// Returns the argument's name.
static std::string declare(const Json &argument, const Problem &problem,
                           KernelSource &source) {
  if (argument.is_string())
    return argument;
  std::string name = argument.at("name");
  auto isNamed = [&](const auto &other) { return other.name == name; };
  if (argument.value("role", "") == "scalar") {
    std::erase_if(source.scalars, isNamed);
    source.scalars.push_back(scalarOf(argument, problem));
  } else if (argument.value("role", "") == "scratch") {
    Tensor scratch = Tensor::of(
        name, parseElementType(argument.at("dtype").get<std::string>()),
        sizesOf(argument, "shape", problem), Access::Write);
    if (scratch.shape.empty() || std::ranges::min(scratch.shape) < 1)
      throw InputError(cat("the shape of ", name, " must be positive"));
    checkSize(scratch);
    std::erase_if(source.scratch, isNamed);
    source.scratch.push_back(scratch);
  }
  return name;
}

void launchesFromJson(const Json &launches, const Kernel &kernel,
                      KernelSource &source) {
  source.launches.clear();
  for (const Json &given : launches.get<Json::array_t>()) {
    Launch launch{.kernel = given.at("name"),
                  .grid = extentsOf(given, "grid"),
                  .block = extentsOf(given, "block")};
    Extents grid = sizesOf(given, "grid", kernel.problem);
    grid.resize(launch.grid.size());
    launch.setGrid({grid[0], grid[1], grid[2]});
    for (const Json &argument : given.at("arguments")) {
      std::string name = declare(argument, kernel.problem, source);
      Strings known;
      for (const auto &tensors : {kernel.tensors(), source.scratch})
        for (const Tensor &tensor : tensors)
          if (known.emplace_back(tensor.name) == name)
            launch.memrefs[launch.arguments.size()] =
                tensor.stored().allExtents();
      if (!std::ranges::count(known, name) && !source.findScalar(name))
        throw InputError(unknownName("argument", name, known));
      launch.arguments.push_back(name);
    }
    source.launches.push_back(launch);
  }
  if (source.launches.empty())
    throw InputError("'launches' is empty");
}

} // namespace xetune
