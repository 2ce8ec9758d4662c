#include "codegen/compiler/Toolchain.h"
#include "measure/Verifier.h"
#include "tests/Support.h"

#include <gtest/gtest.h>

namespace xetune {

TEST(RunTimeTiles, OneKernelAndOneLaunchServeAnyInnerTiles) {
  Toolchain compiler(std::nullopt, Cache("", 0));
  auto device = openDevice("cpu");
  for (const char *family : {"pack", "unpack"}) {
    auto withTiles = [&](const Shape &tiles) {
      return onTarget(canonical({family,
                                 {{"shape", Shape{32, 3, 48}},
                                  {"inner_dims_pos", Shape{2, 0}},
                                  {"inner_tiles", tiles},
                                  {"outer_dims_perm", Shape{1, 2, 0}},
                                  {"dynamic_tiles", true}}}));
    };
    auto tuned = withTiles({16, 8});
    Point point = defaultConfig(*tuned);
    Candidate candidate = compiler.compile(*tuned, point);
    for (const Shape &tiles : Shapes{{16, 8}, {5, 3}, {1, 1}, {50, 33}}) {
      auto other = withTiles(tiles);
      EXPECT_EQ(
          Verifier(*other, 1).verify(*device, *device->load(candidate), point),
          "cpu, in full");
    }
  }
}

} // namespace xetune
