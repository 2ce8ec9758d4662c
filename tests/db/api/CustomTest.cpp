// The lookup library cannot read a custom kernel, and has only the key to go
// by.
#include "xetune/Lookup.h"

#include "db/storage/Database.h"
#include "space/Family.h"
#include "tests/Support.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>

namespace xetune {
using namespace testing;

TEST(CustomLookup, AnswersForTheSameSourceAndSizesAlone) {
  std::string path = std::filesystem::temp_directory_path() /
                     ("xetune-custom-" + std::to_string(getpid()));
  Request request = {"custom",
                     {{"file", "k.mlir"},
                      {"text", "the source"},
                      {"hash", "0123"},
                      {"sizes.n", 64},
                      {"knobs.tile", Shape{8, 16}},
                      {"reference.function", "plain"}}};
  Config config = {{"grf", 256}, {"tile", 16}};
  Database::openToWrite(path)->add(Trial{
      .series = {problemOf(request), "b580", {DeviceId::Gpu, "opencl:B580"}},
      .config = config,
      .timeUs = 9,
      .verification = "in full",
      .recorded = timestamp()});

  Tunings tunings({path});
  EXPECT_EQ(tunings.find(request).config, config);
  EXPECT_EQ(tunings.find(request).source, "measured");
  for (const auto &[key, value] :
       decltype(request.keys){{"hash", "4567"}, {"sizes.n", 128}}) {
    Request other = request;
    other.keys[key] = value;
    EXPECT_THAT([&] { tunings.find(other); },
                ThrowsMessage<InputError>(HasSubstr("no result is stored")));
  }
  std::filesystem::remove(path);
}

} // namespace xetune
