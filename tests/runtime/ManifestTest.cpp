// Edits the manifest of a released bundle, and opens it as an application does.
#include "runtime/bundle/Bundle.h"
#include "xetune-c/Runtime.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace xetune::runtime {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

class DamagedBundle : public testing::Test {
protected:
  void TearDown() override { std::remove(path.c_str()); }

  /// The message of `XETUNE_BAD_BUNDLE`, or else the status.
  std::string verdictOn(const std::string &text, Members more = {}) {
    more.insert(more.begin(), {kManifest, text});
    for (const char *name :
         {kOrigins, "code/0.spv", "code/1.zebin", "code/2.spv", "code/3.zebin"})
      more.emplace_back(name, released.read(name));
    writeArchive(path, more);
    XetuneBundle *bundle = nullptr;
    XetuneStatus status = xetuneBundleOpen(path.c_str(), &bundle);
    if (status == XETUNE_OK)
      status = xetuneBundleCheck(bundle);
    xetuneBundleClose(bundle);
    return status == XETUNE_BAD_BUNDLE ? xetuneRuntimeError()
                                       : std::to_string(status);
  }

  std::string verdictWith(const std::string &place, const char *value) {
    Json edited = manifest;
    edited[Json::json_pointer(place)] = Json::parse(value);
    return verdictOn(edited.dump());
  }

  Archive released{XETUNE_RELEASED_BUNDLE};
  Json manifest = Json::parse(released.read(kManifest));
  std::string path = testing::TempDir() + std::to_string(getpid()) + ".xtb";
};

TEST_F(DamagedBundle, IsRefusedWithItsCause) {
  ASSERT_EQ(verdictOn(manifest.dump()), "0");
  const std::string problem = "/problems/0", table = problem + "/targets/b580",
                    binary = table + "/binaries/0",
                    launch = binary + "/launches/0";
  struct Case {
    std::string place;
    const char *value, *cause;
  };
  for (const auto &[place, value, cause] : std::vector<Case>{
           {"/format", "0", "'format' is 0"},
           {"/format", "1.5", "no whole number"},
           {"/problems", "{}", "'problems' is no list"},
           {problem + "/problem", "[]", "damaged manifest"},
           {problem + "/names", R"(["a", "a"])", "used twice"},
           {problem + "/sizes/0/from", "41", "'to' is 40"},
           {problem + "/sizes/0/place", R"("/shape/1")", "no range"},
           {problem + "/tensors/0/bytes", R"("-128")", "bytes is -128"},
           {problem + "/tensors/0/bytes", R"("shape0 2 *")",
            "do not fit its shape"},
           {problem + "/tensors/0/bytes", R"("shape0 4611686018427387904 *")",
            "overflows"},
           {problem + "/tensors/0/strides", "[1]", "'strides' is no list"},
           {problem + "/tensors/0/strides", "[0, 1]", "a stride is 0"},
           {problem + "/tensors/0/strides", "[999, 1]", "do not fit its shape"},
           {problem + "/tensors/0/pool", "1", "damaged manifest"},
           {table + "/dispatch", "[[8, 0], [39, 1]]", "does not cover"},
           {table + "/dispatch", "[[8, 0], [8, 1], [40, 1]]", "end is 8"},
           {table + "/dispatch", "[[8, 0], [40, -1]]", "binary is -1"},
           {binary + "/launches", "[]", "'launches' is no list"},
           {binary + "/scratch", R"(["0 shape0 -"])", "bytes is -1"},
           {binary + "/build_flags", R"("-igc_opts x")", "build flags"},
           {binary + "/spirv", R"("code/9.spv")", "lacks code/9.spv"},
           {launch + "/block/0", "-1", "a block is -1"},
           {launch + "/block/1", "4096", "number of lanes"},
           {launch + "/grid/0", R"("0")", "a grid is 0"},
           {launch + "/grid/0", R"("1 shape0 8 - //")", "a grid is -1"},
           {launch + "/grid/0", R"("8 shape0 1 - //")", "divides by zero"},
           {launch + "/grid/0", R"("shape0 2 ^")", "is no formula"},
           {launch + "/grid/0", R"("9223372036854775807 shape0 +")",
            "overflows"},
           {problem + "/tensors/0/dtype", R"("f64")", "unknown type"},
           {launch + "/arguments/0", "2", "a buffer's index is 2"},
           {launch + "/arguments/2/1", "3", "no known kind"},
           {launch + "/arguments/2/0", R"("other")", "no known kind"}})
    EXPECT_THAT(verdictWith(place, value), HasSubstr(cause)) << place;
}

TEST_F(DamagedBundle, UneditedIsWrittenAsItWasRead) {
  Bundle bundle(XETUNE_RELEASED_BUNDLE);
  const Bundle::Entry &entry = bundle.entries[0];
  Json written = manifest["problems"][0]["targets"]["b580"]["binaries"][0];
  written.erase("spirv");
  written.erase("native");
  EXPECT_EQ(launchesToManifest(
                bundle.executable(entry, entry.tables[0].binaries[0]), true),
            written);
  EXPECT_EQ(tensorsToManifest(entry.tensors),
            manifest["problems"][0]["tensors"]);
}

TEST_F(DamagedBundle, MayNotHaveTwoIntervalsAndNoSizes) {
  std::string text = manifest.dump();
  for (size_t at = 0; (at = text.find("shape0")) != std::string::npos;)
    text.replace(at, 6, "8");
  manifest = Json::parse(text);
  EXPECT_THAT(verdictWith("/problems/0/sizes", "[]"),
              HasSubstr("an interval's end is 8"));
}

TEST_F(DamagedBundle, CannotExhaustTheStackOrTheMemory) {
  EXPECT_THAT(verdictOn(std::string(200'000, '[') + std::string(200'000, ']')),
              HasSubstr("more than 32 levels"));
  EXPECT_THAT(verdictOn(std::string(2 << 20, ',')), HasSubstr("2^20 values"));
  EXPECT_THAT(verdictOn(std::string(17 << 20, ' ')), HasSubstr("16 MiB"));
  // Brackets in a name are only text.
  manifest["problems"][0]["names"][0] = "\\\"" + std::string(99, '[');
  EXPECT_EQ(verdictOn(manifest.dump()), "0");
}

TEST_F(DamagedBundle, HasOneManifest) {
  EXPECT_THAT(verdictOn(manifest.dump(), {{kManifest, "{}"}}),
              HasSubstr("two of its members have one name"));
}

} // namespace
} // namespace xetune::runtime
