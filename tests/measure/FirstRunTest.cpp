// What would go wrong on a GPU, though the cpu device is content with it.
#include "codegen/compiler/Toolchain.h"
#include "codegen/custom/Probes.h"
#include "codegen/custom/TemplateKernel.h"
#include "codegen/kernels/Activations.h"
#include "codegen/kernels/Generate.h"
#include "codegen/kernels/Scattered.h"
#include "measure/Verifier.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

#include <cmath>
#include <cstring>

namespace xetune {
using namespace std::string_literals;

/// The bytes of the timed inputs that any correct kernel must fetch: each cache
/// line that changes the reference's result when it is cleared.
static double bytesThatMatter(const Kernel &kernel) {
  constexpr size_t kLine = 64;
  Verifier verifier(kernel, 1);
  Buffers &buffers = verifier.timingBuffers();
  Shape shape = outputsOf(kernel.tensors()).front().shape;
  auto result = [&] {
    return reference({.kernel = kernel,
                      .problem = kernel.problem,
                      .buffers = buffers,
                      .origin = Shape(shape.size()),
                      .extent = shape,
                      .fill = Buffer::Fill::Random})[0]
        .values;
  };
  std::vector<double> whole = result();
  double bytes = 0;
  for (Buffer &buffer : buffers) {
    const Tensor &tensor = buffer.tensor();
    // The rows of a pool that a kernel leaves are in its result, but not read.
    if (tensor.access == Access::Write || (tensor.isPool && tensor.isOutput()))
      continue;
    std::span<std::byte> all = buffer.mutableBytes();
    for (size_t at = 0; at < all.size(); at += kLine) {
      std::span<std::byte> line =
          all.subspan(at, std::min(kLine, all.size() - at));
      std::vector<std::byte> kept(line.begin(), line.end());
      std::ranges::fill(line, std::byte{0});
      try {
        if (std::memcmp(result().data(), whole.data(), 8 * whole.size()) != 0)
          bytes += double(line.size());
      } catch (const InputError &) {
        bytes += double(line.size()); // The indices of a scatter now repeat.
      }
      std::ranges::copy(kept, line.begin());
    }
  }
  return bytes;
}

/// A cold time below `bytesRead` at the memory's peak ends a run.
TEST(FirstRun, NoFamilyCountsMoreBytesThanItsTimedInputsNeed) {
  using Keys = Problem::Keys;
  auto with = [](Keys keys, const Keys &more) {
    keys.insert(more.begin(), more.end());
    return keys;
  };
  Keys product = {{"m", 2}, {"n", 32}, {"k", 32}};
  Keys image = {{"height", 7}, {"width", 8}, {"channels", 32}, {"filters", 2}};
  Keys heads = {{"heads", 2}, {"seq", 2}, {"kv_seq", 24}, {"head_dim", 32}};
  Keys rows = {{"shape", Shape{4, 64}}};
  Keys tiles = {{"shape", Shape{20, 64}},
                {"inner_dims_pos", Shape{0, 1}},
                {"inner_tiles", Shape{8, 32}}};
  std::vector<Problem> problems = {
      {"matmul", with(product, {{"accumulate", true}})},
      {"scaled_matmul", with(product, {{"weights", "int8"s}})},
      {"grouped_matmul", with(product, {{"groups", 8}})},
      {"grouped_matmul", with({{"m", 9}, {"groups", 8}}, product)},
      {"grouped_matmul", with(product, {{"groups", 5},
                                        {"weights", "int8"s},
                                        {"epilogue", Strings{"bias"}}})},
      {"conv2d", with(image, {{"window", Shape{1, 1}}, {"stride", 2}})},
      {"conv2d", with(image, {{"window", Shape{3, 2}},
                              {"stride", 4},
                              {"dilation", 2},
                              {"padding", 1}})},
      {"attention", with(heads, {{"causal", true}})},
      {"attention", with(heads, {{"causal", true}, {"window", 4}})},
      {"attention", with(heads, {{"page_size", 16}, {"kv_heads", 1}})},
      {"attention",
       with(heads,
            {{"page_size", 16}, {"batch", 3}, {"pages", 1}, {"window", 9}})},
      {"attention",
       with({{"ragged", true}, {"batch", 2}, {"seq", 5}, {"window", 3}},
            heads)},
      {"attention",
       with({{"kv_dtype", "f8e5m2"s}, {"ragged", true}, {"batch", 3}}, heads)},
      {"softmax", rows},
      {"layernorm", rows},
      {"rmsnorm", rows},
      {"elementwise", with(rows, {{"op", "add"s}})},
      {"rope", {{"tokens", 3}, {"heads", 2}, {"head_dim", 64}}},
      {"rope",
       {{"tokens", 3}, {"heads", 2}, {"head_dim", 64}, {"positions", 9}}},
      {"quantize", rows},
      {"scatter", {{"rows", 12}, {"cols", 32}, {"count", 10}}},
      {"scatter", {{"rows", 5}, {"cols", 32}, {"count", 7}}},
      {"gather", {{"rows", 12}, {"cols", 32}, {"count", 10}}},
      {"gather", {{"rows", 5}, {"cols", 32}, {"count", 7}}},
      {"concat",
       {{"axis", 0}, {"inputs", std::vector<Shape>{{1, 64}, {3, 64}}}}},
      {"pack", tiles},
      {"unpack", tiles}};
  for (const Problem &problem : problems) {
    auto kernel = onTarget(canonical(problem));
    EXPECT_LE(kernel->bytesRead(), bytesThatMatter(*kernel) + 1e-6)
        << describe(kernel->problem);
  }
  for (const Family &family : allFamilies())
    EXPECT_TRUE(family.name == "custom" || // It claims no bytes.
                std::ranges::count(problems, family.name, &Problem::kernel))
        << family.name;
}

TEST(FirstRun, NoMessageHasAPitchOf16MiB) {
  auto takesBlocks = [](int64_t columns) {
    auto kernel = onTarget(canonical(
        {"elementwise",
         {{"op", "relu"s}, {"dtype", "f32"s}, {"shape", Shape{4, columns}}}}));
    EXPECT_TRUE(kernel->violations(defaultConfig(*kernel)).empty());
    return explain(*kernel, {{"chunk", 0}}).reasons.empty();
  };
  EXPECT_TRUE(takesBlocks((1 << 22) - 16));
  EXPECT_FALSE(takesBlocks(1 << 22));
}

TEST(FirstRun, QuickRoundingKeepsEveryNan) {
  const std::vector<std::pair<uint32_t, uint16_t>> numbers = {
      {0x3F807FFF, 0x3F80}, {0x3F808000, 0x3F81}, {0xBFFFFFFF, 0xC000},
      {0x80000000, 0x8000}, {0x7F7F7FFF, 0x7F7F}, {0x7F7F8000, 0x7F80},
      {0xFF800000, 0xFF80}};
  std::vector<uint32_t> given = {0x7FFFFFFF, 0xFFFFFFFF, 0x7FFF8000,
                                 0x7F800001};
  size_t nans = given.size();
  for (auto [bits, rounded] : numbers)
    given.push_back(bits);
  given.resize(2 * kLanes);

  const Target &target = findTarget("b580");
  Tensor x = Tensor::of("X", ElementType::F32, {2 * kLanes});
  Tensor y = Tensor::of("Y", ElementType::BF16, {2 * kLanes}, Access::Write);
  KernelWriter w(target, 128);
  w.begin("round", {x, y}, {1, 1, 1}, 1);
  Scattering how{
      .shape = x.shape,
      .layout = {{.laneLayout = {kLanes}, .laneData = {2}}, "pairs"}};
  Index all = w.coordinates(how.shape, 0);
  Tile rounded =
      roundQuickly(gather(w, w.address(x), x.type, all, how), y.type);
  scatter(w, rounded, w.address(y), all, {}, how);
  Buffers buffers;
  std::memcpy(buffers.emplace_back(x).mutableBytes().data(), given.data(),
              x.bytes());
  buffers.emplace_back(y);
  openDevice("cpu")
      ->load(Toolchain(std::nullopt, Cache("", 0)).compile(w.finish(), target))
      ->run(buffers);

  std::vector<uint16_t> got(given.size());
  std::memcpy(got.data(), buffers[1].bytes().data(), y.bytes());
  for (size_t i = 0; i < nans; ++i)
    EXPECT_GT(got[i] & 0x7FFF, 0x7F80) << std::hex << given[i];
  for (size_t i = nans; auto [bits, rounded] : numbers)
    EXPECT_EQ(got[i++], rounded) << std::hex << bits;
}

TEST(FirstRun, AProbeFailsWhereDpasFlushesSubnormals) {
  enableCustomKernels();
  const Target &target = findTarget("b580");
  std::vector<Probe> probes = probesFor(target.architecture);
  Problem problem =
      std::ranges::find(probes, "dpas_subnormals", &Probe::name)->problem;
  auto kernel = onTarget(problem);
  Point point = defaultConfig(*kernel);
  Toolchain toolchain(std::nullopt, Cache::fromEnvironment());
  Candidate candidate = toolchain.compile(*kernel, point);
  auto verify = [&] {
    auto cpu = openDevice("cpu");
    Verifier(*kernel, 1).verify(*cpu, *cpu->load(candidate), point);
  };
  EXPECT_NO_THROW(verify());

  // Only the sign of each weight is left.
  KernelSource source = generate(*kernel, point);
  source.xegpu.replace(source.xegpu.find("0x83FF"), 6, "0x8000");
  candidate = toolchain.compile(source, target);
  EXPECT_THROW(verify(), CandidateError);
}

} // namespace xetune
