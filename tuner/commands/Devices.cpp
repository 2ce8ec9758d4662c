#include "measure/gpu/GpuTarget.h"
#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"
#include "tuner/commands/SelfTest.h"
#include "tuner/worker/Evaluator.h"

#include <sys/utsname.h>

namespace xetune {

/// `earlier` may hold the same GPU under another API.
static Json describeDevice(const DeviceInfo &info,
                           std::span<const DeviceInfo> earlier,
                           const Tools &tools) {
  Json line = {{"selector", info.selector},
               {"device", info.id.name},
               {"device_id", info.id.identity},
               {"driver", info.driver},
               {"description", info.description},
               {"emulated", info.emulated},
               {"target", nullptr},
               {"tools", tools}};
  if (!info.hasOwnProcessor())
    return line;
  const runtime::GpuInfo &gpu = info.details;
  line.update(Json{{"ip_version", join(gpu.ipVersion, ".")},
                   {"xe_cores", gpu.cores},
                   {"clock_mhz", gpu.clockMhz},
                   {"memory_bytes", gpu.memoryBytes},
                   {"cache_bytes", gpu.cacheBytes}});
  if (info.refusal)
    line["refused"] = *info.refusal;
  else
    line.update(Json{{"target", targetOfGpu(gpu).name},
                     {"guessed", targetOfGpu(gpu).isGuessed}});
  for (const DeviceInfo &other : earlier)
    if (!gpu.uuid.empty() && other.unit == info.unit)
      line["same_as"] = other.selector;
  return line;
}

static Strings rowOf(const Json &line) {
  std::string what = line.at("description");
  if (line.at("emulated"))
    what += ", with block I/O and dpas emulated";
  if (line.contains("same_as"))
    what += ", the same GPU as " + line.at("same_as").get<std::string>();
  else if (line.contains("refused"))
    what = "unusable: " + line.at("refused").get<std::string>();
  else if (line.value("guessed", false))
    what += ", whose target is partly guessed";
  return {line.at("selector"),
          line.at("target").is_null() ? "-" : line.at("target"),
          line.at("driver"), what};
}

static Json describeMachine() {
  Tools tools = builtInTools();
  if (std::optional<Ocloc> ocloc = Ocloc::find())
    tools["ocloc"] = ocloc->version;
  utsname system{};
  uname(&system);
  Json machine = {{"system", cat(system.sysname, " ", system.release)},
                  {"tools", tools}};

  std::vector<DeviceInfo> devices = listDevices();
  for (DeviceInfo &info : devices)
    if (!info.hasDriver())
      info = chooseDevice(info.selector);
  for (size_t i = 0; i < devices.size(); ++i)
    machine["devices"].push_back(
        describeDevice(devices[i], std::span(devices).first(i), tools));
  return machine;
}

static void printMachine(const Json &machine) {
  std::vector<Strings> table = {
      {"--device", "target", "driver", "description"}};
  std::ranges::transform(machine.at("devices"), std::back_inserter(table),
                         rowOf);
  printTable(table);
  printLines({"", "auto: " + chooseDevice("auto").selector});
  Tools tools = machine.at("tools");
  for (const auto &[tool, version] : tools)
    printLine(cat(tool, ": ", version));
  if (!tools.contains("ocloc"))
    printLine("ocloc: none that is recent, so machine code is skipped");
  printLine("system: " + machine.at("system").get<std::string>());
}

/// Each value is quoted as JSON, which YAML reads too.
static void printTargetFile(const std::string &device) {
  DeviceInfo gpu = chooseDevice(parseDevice(device));
  if (!gpu.isUsableGpu())
    throw InputError(gpu.selector + " is no Intel GPU, and has no target");
  for (const auto &[key, value] : guessTarget(gpu.details))
    printLine(cat(key, ": ", dump(value)));
}

namespace {

class DevicesCommand {
public:
  void define(CLI::App &app) {
    app.add_flag("--json", json, "Print JSON Lines");
    CLI::Option *flag = app.add_flag(
        "--selftest", testing,
        "Try each kind of instruction, and a kernel of each family");
    selfTest.define(app, flag);
    app.add_option(
           "--target-file", described,
           "Print a target file for this GPU, from its driver's answers")
        ->type_name("DEVICE")
        ->excludes(flag);
  }

  int run() const {
    if (described) {
      printTargetFile(*described);
      return Success;
    }
    Json machine = describeMachine();
    if (!json)
      printMachine(machine);
    else if (!testing)
      std::ranges::for_each(machine.at("devices"), printJson);
    return testing ? selfTest.run(json, machine) : Success;
  }

private:
  SelfTest selfTest;
  std::optional<std::string> described;
  bool json = false, testing = false;
};

} // namespace

Action defineDevices(CLI::App &app) {
  return defineCommand<DevicesCommand>(app);
}

} // namespace xetune
