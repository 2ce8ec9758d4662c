// Candidates a minute, against one mlir-opt and one ocloc process for each.
// Both sides run one at a time, on configs that stock MLIR 22 can
// compile.
#include "codegen/compiler/Toolchain.h"
#include "codegen/kernels/Generate.h"
#include "codegen/system/Files.h"
#include "tests/Support.h"

#include "llvm/Support/Program.h"

#include <cstdio>
#include <sys/resource.h>

namespace xetune {

/// Of this process and its children, so that other load on the machine cancels.
static double cpuSeconds() {
  double total = 0;
  for (int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (timeval time : {usage.ru_utime, usage.ru_stime})
      total += double(time.tv_sec) + double(time.tv_usec) / 1e6;
  }
  return total;
}

static double secondsOf(const std::function<void()> &work) {
  double start = cpuSeconds();
  work();
  return cpuSeconds() - start;
}

static void execute(const Strings &command) {
  std::vector<llvm::StringRef> words(command.begin(), command.end());
  if (llvm::sys::ExecuteAndWait(command[0], words, std::nullopt,
                                {{""}, {""}, std::nullopt}) != 0)
    throw std::runtime_error(command[0] + " failed");
}

/// The SPIR-V that mlir-opt printed as an escaped string.
static std::string embeddedSpirv(const std::string &text) {
  std::string bytes;
  for (size_t at = text.find("\\03\\02#\\07"); text.at(at) != '"'; ++at) {
    bool escaped = text[at] == '\\';
    at += escaped;
    if (!escaped || text[at] == '\\')
      bytes += text[at];
    else
      bytes += char(std::stoi(text.substr(at++, 2), nullptr, 16));
  }
  return bytes;
}

static void stockTools(const KernelSource &source, const Ocloc &ocloc) {
  TemporaryFolder folder;
  // The pipeline attaches a target of its own.
  std::string text = source.xegpu;
  size_t target = text.find("[#xevm.target");
  writeFile(folder / "in.mlir",
            text.erase(target, text.find(']', target) + 1 - target));
  execute(
      {*llvm::sys::findProgramByName("mlir-opt-22"), folder / "in.mlir",
       "--disable-lsr",
       "--gpu-lower-to-xevm-pipeline=xegpu-op-level=workgroup zebin-chip=bmg",
       "-o", folder / "out.mlir"});
  writeFile(folder / "out.spv", embeddedSpirv(readFile(folder / "out.mlir")));
  execute({ocloc.path, "compile", "-spirv_input", "-file", folder / "out.spv",
           "-device", "bmg-g21", "-options", source.buildFlags(), "-out_dir",
           folder.path()});
}

static void compare(const Ocloc &ocloc) {
  auto kernel = onTarget(gemm(4096, 4096, 4096));
  std::vector<Point> points;
  for (int64_t rows : {16, 32, 64})
    for (int64_t columns : {16, 32, 64})
      for (int64_t step : {16, 32, 64}) {
        Point point = completed(*kernel, {{"wg_m", 4 * rows},
                                          {"wg_n", 4 * columns},
                                          {"sg_m", rows},
                                          {"sg_n", columns},
                                          {"k_tile", step},
                                          {"load_a_m", 8},
                                          {"load_a_k", 16},
                                          {"load_b_k", 16},
                                          {"load_b_n", 16},
                                          {"prefetch_a_m", 8},
                                          {"prefetch_a_k", 16},
                                          {"prefetch_b_k", 8},
                                          {"prefetch_b_n", 16},
                                          {"prefetch_a_nb", 1},
                                          {"prefetch_b_nb", 1}});
        points.push_back(point);
      }
  TemporaryFolder cache;
  // The two ways take turns, so that a machine's changing speed cancels. A
  // resident ocloc's time counts once it has ended, as it does here.
  double stock = 0;
  auto compileAll = [&](bool withStock) {
    Toolchain compiler(ocloc, Cache(cache.path(), 1 << 30));
    for (const Point &point : points) {
      if (withStock)
        stock +=
            secondsOf([&] { stockTools(generate(*kernel, point), ocloc); });
      compiler.compile(*kernel, point);
    }
  };
  double cold = secondsOf([&] { compileAll(true); });
  cold -= stock;
  double warm = secondsOf([&] { compileAll(false); });
  auto count = double(points.size());
  std::printf("%.0f configs; candidates a minute on one core\n", count);
  std::printf("  mlir-opt and ocloc  %8.0f\n", 60 * count / stock);
  std::printf("  xetune              %8.0f  %.2fx\n", 60 * count / cold,
              stock / cold);
  std::printf("  xetune, warm cache  %8.0f  %.0fx\n", 60 * count / warm,
              stock / warm);
}

} // namespace xetune

int main() {
  std::optional<xetune::Ocloc> ocloc = xetune::Ocloc::find();
  if (!ocloc) {
    std::puts("this needs a recent ocloc; scripts/setup installs one");
    return 2;
  }
  xetune::compare(*ocloc);
}
