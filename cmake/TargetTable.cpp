// Turns flat YAML files into rows of `TargetFields` at build time, so that
// space/ needs no library. Usage: target-table OUTPUT INPUT...
#include <yaml-cpp/yaml.h>

#include <fstream>
#include <iomanip>

int main(int count, char **arguments) {
  std::ofstream table(arguments[1]);
  for (int i = 2; i < count; ++i) {
    table << "{\n";
    for (const auto &entry : YAML::LoadFile(arguments[i])) {
      std::string value = entry.second.Scalar();
      for (const YAML::Node &item : entry.second)
        value += (value.empty() ? "" : ", ") + item.Scalar();
      table << "  {" << std::quoted(entry.first.Scalar()) << ", "
            << std::quoted(value) << "},\n";
    }
    table << "},\n";
  }
  return table.flush() ? 0 : 1;
}
