// Uses all of the first release's C++ interface. Never edit this file to suit a
// change: users cannot edit theirs.
#include <iostream>
#include <xetune/Lookup.h>

int main(int argc, char **argv) {
  xetune::Tunings opened({argv + 1, argv + argc});
  xetune::Tunings tunings = std::move(opened);
  xetune::Request request{
      "matmul", {{"m", 64}, {"n", 64}, {"k", 64}}, "b580", "gpu", "cold"};
  // A field more would break this, and the programs that are already linked.
  auto [config, source, timeUs, stale, skippedIllegal] = tunings.find(request);
  auto &[kernel, keys, target, device, cache] = request;
  std::cout << kernel << ' ' << source << " time=" << timeUs.value_or(0)
            << " wg_m=" << config.at("wg_m") << " skipped=" << skippedIllegal
            << " C=" << xetune::layoutsOf(request, config).at("C") << '\n';
  try {
    cache = "tepid";
    tunings.find(request);
  } catch (const std::runtime_error &error) {
    std::cout << "error: " << error.what() << '\n';
  }
}
