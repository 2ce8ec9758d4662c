#include "tuner/history/Winners.h"

#include <gmock/gmock.h>

namespace xetune {
namespace {

using testing::ElementsAre;

const DeviceId kGpu = {DeviceId::Gpu, "opencl:GPU", "0xE20B"};
const DeviceId kCpu = {DeviceId::Cpu, "cpu", "one CPU"};

Series seriesOf(int64_t m, const DeviceId &device) {
  return {
      .problem = {"matmul", {{"m", m}}}, .target = "b580", .device = device};
}

/// Each winner's config holds its index among `stored`.
std::vector<int64_t> chosen(const std::vector<Series> &stored,
                            const DeviceId &device) {
  std::vector<StoredWinner> winners;
  for (const Series &series : stored)
    winners.push_back({series, {{"index", int64_t(winners.size())}}});
  std::vector<int64_t> indices;
  for (const StoredWinner &winner :
       winnersFor(winners, [&](const Series &) { return device; })) {
    EXPECT_EQ(winner.series.device, device);
    indices.push_back(winner.config.at("index"));
  }
  return indices;
}

TEST(Winners, TheModelFollowsWhatWouldShip) {
  std::vector<Series> stored = {seriesOf(1, modelDevice()), seriesOf(1, kGpu),
                                seriesOf(2, modelDevice()), seriesOf(3, kCpu)};
  EXPECT_THAT(chosen(stored, modelDevice()), ElementsAre(1, 2));
  EXPECT_THAT(chosen(stored, kGpu), ElementsAre(1, 2));
  EXPECT_THAT(chosen(stored, {DeviceId::Cpu, "cpu", "another"}),
              ElementsAre(3));
}

TEST(Winners, UnrelatedOnesServeWhenThereAreNoOthers) {
  EXPECT_THAT(chosen({seriesOf(1, modelDevice())}, kCpu), ElementsAre(0));
}

} // namespace
} // namespace xetune
