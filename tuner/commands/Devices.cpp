#include "space/Text.h"
#include "tuner/commands/Command.h"
#include "tuner/commands/Output.h"
#include "tuner/commands/SelfTest.h"
#include "tuner/worker/Evaluator.h"

#include "llvm/ADT/StringRef.h"

#include <sys/utsname.h>

namespace xetune {

static Json describeDevice(const DeviceInfo &info, const Tools &tools) {
  Json line = {{"selector", info.selector},
               {"device", info.id.name},
               {"device_id", info.id.identity},
               {"driver", info.driver},
               {"emulated", info.emulated},
               {"target", nullptr},
               {"tools", tools}};
  for (const Target &target : builtInTargets())
    if (info.idFor(target).kind == DeviceId::Gpu)
      line["target"] = target.name;
  return line;
}

static Strings rowOf(const Json &line) {
  std::string what = line.at("device_id");
  if (line.at("device") == "model")
    what = "estimates for any target";
  else if (line.at("device") != "cpu")
    what =
        llvm::StringRef(line.at("device").get<std::string>()).split(':').second;
  if (line.at("emulated"))
    what += ", with block I/O and dpas emulated";
  return {line.at("selector"),
          line.at("target").is_null() ? "-" : line.at("target"),
          line.at("driver"), what};
}

namespace {

class DevicesCommand {
public:
  void define(CLI::App &app) {
    app.add_flag("--json", json, "Print JSON Lines");
    selfTest.define(app,
                    app.add_flag("--selftest", testing,
                                 "Verify and time a kernel of each family"));
  }

  int run() const {
    if (!(testing && json))
      list();
    return testing ? selfTest.run(json) : Success;
  }

private:
  void list() const {
    Tools tools = builtInTools();
    std::optional<Ocloc> ocloc = Ocloc::find();
    if (ocloc)
      tools["ocloc"] = ocloc->version;
    std::vector<DeviceInfo> devices = listDevices();
    devices.front().id = cpuDevice();
    devices.push_back({"model", modelDevice(), "built in"});

    std::vector<Strings> table = {
        {"--device", "target", "driver", "description"}};
    for (const DeviceInfo &info : devices) {
      Json line = describeDevice(info, tools);
      if (json)
        printJson(line);
      table.push_back(rowOf(line));
    }
    if (json)
      return;
    printTable(table);
    printLine(cat("\nauto: ", chooseDevice("auto").info.selector));
    for (const auto &[tool, version] : tools)
      printLine(cat(tool, ": ", version));
    if (!ocloc)
      printLine("ocloc: none that is recent, so machine code is skipped");
    if (utsname system{}; uname(&system) == 0)
      printLine(cat("system: ", system.sysname, " ", system.release));
  }

  SelfTest selfTest;
  bool json = false, testing = false;
};

const RegisterCommand kDevices("devices", "List devices and tool versions",
                               defineCommand<DevicesCommand>);

} // namespace
} // namespace xetune
