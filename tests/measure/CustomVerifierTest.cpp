// Right and wrong versions of small custom kernels, on the cpu device.
#include "codegen/compiler/Toolchain.h"
#include "codegen/custom/TemplateKernel.h"
#include "measure/Verifier.h"
#include "space/Error.h"
#include "space/Text.h"
#include "tests/Support.h"

#include <gmock/gmock.h>

#include <fstream>
#include <regex>

namespace xetune {
using namespace testing;
using namespace std::string_literals;

using Keys = std::map<std::string, Value>;

static std::string sourceOf(const std::string &name) {
  std::ifstream in(XETUNE_CUSTOM_INPUTS "/" + name);
  return {std::istreambuf_iterator<char>(in), {}};
}

static std::string edited(const std::string &text, const std::string &pattern,
                          const std::string &replacement) {
  std::string result =
      std::regex_replace(text, std::regex(pattern), replacement,
                         std::regex_constants::format_first_only);
  EXPECT_TRUE(std::regex_search(text, std::regex(pattern))) << pattern;
  return result;
}

static std::unique_ptr<Kernel> custom(const std::string &text,
                                      int64_t workgroups, Keys keys = {}) {
  enableCustomKernels();
  keys.insert({{"file", "k.mlir"s},
               {"hash", "0"s},
               {"text", text},
               {"launch.grid", Strings{cat(workgroups)}},
               {"launch.block", Strings{"16"}}});
  if (!keys.contains("reference.config.grf"))
    keys["reference.function"] = "plain"s;
  return onTarget(canonical({.kernel = "custom", .keys = keys}));
}

static std::string verdict(const std::string &text, int64_t workgroups,
                           const Keys &keys = {}) {
  static Toolchain compiler(std::nullopt, Cache("", 0));
  auto kernel = custom(text, workgroups, keys);
  Point point = completed(*kernel, {});
  auto device = openDevice("cpu");
  auto program = device->load(compiler.compile(*kernel, point));
  try {
    return Verifier(*kernel, 1).verify(*device, *program, point);
  } catch (const CandidateError &error) {
    return error.what();
  }
}

static auto passes() { return Eq("cpu, in full"); }
static auto fails() { return HasSubstr("elements are wrong"); }

static std::string mapSource(const std::string &type, const std::string &kernel,
                             const std::string &reference) {
  std::string text = edited(sourceOf("map.mlir"), "!e = f32", "!e = " + type);
  return edited(edited(text, "%y = .*KERNEL", kernel), "%y = .*REFERENCE",
                reference);
}

/// The kernel and the reference each define %y from %x and %z.
static std::string mapped(const std::string &type, const std::string &kernel,
                          const std::string &reference, const Keys &keys = {}) {
  return verdict(mapSource(type, kernel, reference), 64, keys);
}

static const std::string kCopy = "%y = arith.bitcast %x : !e to !e";

/// Defines %y as %`from` without one bit.
static std::string cleared(const std::string &from, int width, int bit) {
  std::string word = cat("i", width);
  return cat("%bits = arith.bitcast %", from, " : !e to ", word,
             "\n%mask = arith.constant ", ~(1U << bit) & (~0U >> (32 - width)),
             " : ", word, "\n%kept = arith.andi %bits, %mask : ", word,
             "\n%y = arith.bitcast %kept : ", word, " to !e");
}

TEST(CustomVerification, EveryBitOfACopyMatters) {
  for (auto [type, width] : {std::pair{"f32", 32},
                             {"f16", 16},
                             {"bf16", 16},
                             {"i32", 32},
                             {"i8", 8}}) {
    EXPECT_THAT(mapped(type, kCopy, kCopy), passes()) << type;
    for (int bit : {0, width / 2, width - 2, width - 1})
      EXPECT_THAT(mapped(type, cleared("x", width, bit), kCopy), fails())
          << type << " bit " << bit;
  }
  // A copy keeps what arithmetic may lose: the sign of a zero.
  EXPECT_THAT(mapped("f32",
                     "%zero = arith.constant 0.0 : f32\n"
                     "%y = arith.addf %x, %zero : f32",
                     kCopy),
              fails());
}

TEST(CustomVerification, OneSumIsCorrectlyRounded) {
  std::string sum = "%y = arith.addf %x, %z : !e";
  for (auto [type, width] : {std::pair{"f32", 32}, {"f16", 16}, {"bf16", 16}}) {
    EXPECT_THAT(mapped(type, sum, sum), passes());
    EXPECT_THAT(mapped(type,
                       "%s = arith.addf %x, %z : !e\n" + cleared("s", width, 0),
                       sum),
                fails());
  }
}

/// x z + x in f32, which `onTheWay` takes from %p to %q.
static std::string inF32(const std::string &onTheWay) {
  return cat(
      "%a = arith.extf %x : !e to f32\n%b = arith.extf %z : !e to f32\n"
      "%p = arith.mulf %a, %b : f32\n",
      onTheWay,
      "\n%s = arith.addf %q, %a : f32\n%y = arith.truncf %s : f32 to !e");
}

static std::string through(const std::string &type) {
  return cat("%n = arith.truncf %p : f32 to ", type,
             "\n%q = arith.extf %n : ", type, " to f32");
}

TEST(CustomVerification, ANarrowerTypeOnTheWayFails) {
  std::string plain = inF32("%q = arith.bitcast %p : f32 to f32");
  for (const char *type : {"f16", "bf16"}) {
    EXPECT_THAT(mapped(type, plain, plain), passes());
    for (const char *narrow : {"f16", "bf16"})
      EXPECT_THAT(mapped(type, inF32(through(narrow)), plain), fails())
          << type << " through " << narrow;
  }
  // Unless the reference rounds there too, or the user allows for it.
  EXPECT_THAT(mapped("f16", plain, inF32(through("f16"))), passes());
  EXPECT_THAT(mapped("f16", inF32(through("f16")), plain,
                     {{"reference.tolerance", "2e-3"s}}),
              passes());
}

TEST(CustomVerification, AnotherCorrectFormulaPasses) {
  EXPECT_THAT(mapped("f32", "%y = math.fma %x, %z, %x : f32",
                     "%p = arith.mulf %x, %z : f32\n"
                     "%y = arith.addf %p, %x : f32"),
              passes());
  EXPECT_THAT(mapped("f16",
                     "%c = arith.constant 0.1 : f16\n"
                     "%y = arith.mulf %x, %c : f16",
                     "%c = arith.constant 10.0 : f16\n"
                     "%y = arith.divf %x, %c : f16"),
              passes());
  for (const char *op : {"erf", "exp", "tanh"}) {
    std::string call = cat("%y = math.", op, " %x : !e");
    for (const char *type : {"f32", "bf16"})
      EXPECT_THAT(mapped(type, call, call), passes()) << op << " " << type;
  }
}

TEST(CustomVerification, AFunctionIsCheckedWhereItSaturates) {
  std::string product = "%p = arith.mulf %x, %z : f32\n";
  std::string plain = product + "%y = math.tanh %p : f32";
  EXPECT_THAT(mapped("f32", plain, plain), passes());
  EXPECT_THAT(mapped("f32",
                     product + "%t = math.tanh %p : f32\n"
                               "%far = arith.constant 40.0 : f32\n"
                               "%is = arith.cmpf ogt, %p, %far : f32\n"
                               "%y = arith.select %is, %p, %t : f32",
                     plain),
              fails());
}

TEST(CustomVerification, ATruncatedResultFails) {
  std::string text = sourceOf("normalize.mlir");
  Keys sizes = {{"sizes.m", int64_t{4}}, {"sizes.n", int64_t{500}}};
  EXPECT_THAT(verdict(text, 4, sizes), passes());
  EXPECT_THAT(verdict(edited(text, "%y = arith.truncf %wide",
                             "%bits = arith.bitcast %wide : f32 to i32\n"
                             "%top = arith.constant 0xFFFF0000 : i32\n"
                             "%kept = arith.andi %bits, %top : i32\n"
                             "%cut = arith.bitcast %kept : i32 to f32\n"
                             "%y = arith.truncf %cut"),
                      4, sizes),
              HasSubstr("not rounded once"));
}

TEST(CustomVerification, PackedWeightsUseTheWholeWordAndAWideSum) {
  std::string text = sourceOf("nibbles.mlir");
  for (int64_t k : {64, 4096}) {
    Keys sizes = {{"sizes.n", int64_t{64}}, {"sizes.k", k}};
    EXPECT_THAT(verdict(text, 4, sizes), passes());
    EXPECT_THAT(verdict(edited(text, "24, 28", "28, 24"), 4, sizes), fails());
    EXPECT_THAT(
        verdict(
            edited(text, "scf.yield %next",
                   "%h = arith.truncf %next : vector<8xf32> to vector<8xf16>\n"
                   "%f = arith.extf %h : vector<8xf16> to vector<8xf32>\n"
                   "scf.yield %f"),
            4, sizes),
        fails());
  }
}

TEST(CustomVerification, IndicesCoverTheirTable) {
  std::string text = sourceOf("lookup.mlir");
  EXPECT_THAT(verdict(text, 32), passes());
  EXPECT_THAT(verdict(text, 32, {{"reference.config.grf", int64_t{256}}}),
              "cpu, in full, only against the kernel's own baseline config");
  EXPECT_THAT(verdict(edited(text, "%row = arith.index_cast %word : i32",
                             "%low = arith.trunci %word : i32 to i8\n"
                             "%row = arith.index_castui %low : i8"),
                      32),
              fails());
}

TEST(CustomVerification, EveryMathOpWorksInAReference) {
  const std::map<std::string, std::function<double(double, double)>> ops = {
#define UNARY(name)                                                            \
  {                                                                            \
    "%y = math." #name " %x : !e", [](double x, double) { return name(x); }    \
  }
      UNARY(acos),
      UNARY(acosh),
      UNARY(asin),
      UNARY(asinh),
      UNARY(atan),
      UNARY(atanh),
      UNARY(cbrt),
      UNARY(ceil),
      UNARY(cos),
      UNARY(cosh),
      UNARY(erf),
      UNARY(erfc),
      UNARY(exp),
      UNARY(exp2),
      UNARY(expm1),
      UNARY(floor),
      UNARY(log),
      UNARY(log10),
      UNARY(log1p),
      UNARY(log2),
      UNARY(round),
      UNARY(roundeven),
      UNARY(sin),
      UNARY(sinh),
      UNARY(sqrt),
      UNARY(tan),
      UNARY(tanh),
      UNARY(trunc),
#undef UNARY
      {"%y = math.absf %x : !e", [](double x, double) { return fabs(x); }},
      {"%y = math.rsqrt %x : !e", [](double x, double) { return 1 / sqrt(x); }},
      {"%y = math.atan2 %x, %z : !e", ::atan2f},
      {"%y = math.copysign %x, %z : !e", ::copysignf},
      {"%y = math.powf %x, %z : !e", ::powf},
      {"%y = math.fma %x, %z, %x : !e",
       [](double x, double z) { return x * z + x; }},
      {"%s, %y = math.sincos %x : !e", [](double x, double) { return cos(x); }},
      {"%a = math.absf %z : !e\n%b = arith.negf %a : !e\n"
       "%y = math.clampf %x to [%b, %a] : !e",
       [](double x, double z) { return std::clamp(x, -fabs(z), fabs(z)); }},
      {"%n = arith.fptosi %z : !e to i32\n%y = math.fpowi %x, %n : !e, i32",
       [](double x, double z) { return pow(x, int(z)); }},
      {"%n = arith.fptosi %x : !e to i32\n%a = math.absi %n : i32\n"
       "%p = math.ipowi %a, %a : i32\n%c = math.ctpop %p : i32\n"
       "%l = math.ctlz %c : i32\n%t = math.cttz %l : i32\n"
       "%y = arith.sitofp %t : i32 to !e",
       [](double x, double) {
         auto count =
             unsigned(std::popcount(unsigned(pow(abs(int(x)), abs(int(x))))));
         return std::countr_zero(unsigned(std::countl_zero(count)));
       }},
      {"%a = math.isfinite %x : !e\n%b = math.isnormal %x : !e\n"
       "%c = math.isinf %x : !e\n%d = math.isnan %x : !e\n"
       "%p = arith.select %a, %x, %z : !e\n%q = arith.select %b, %p, %z : !e\n"
       "%r = arith.select %c, %z, %q : !e\n%y = arith.select %d, %z, %r : !e",
       [](double x, double) { return x; }}};
  for (const auto &[line, function] : ops)
    for (const char *type : {"f32", "f16", "bf16"}) {
      SCOPED_TRACE(cat(line, " on ", type));
      auto kernel = custom(mapSource(type, kCopy, line), 64);
      Buffers buffers;
      for (const Tensor &tensor : kernel->tensors())
        buffers.emplace_back(tensor).fill(Buffer::Fill::Random, tensor.name[0]);
      Expected expected = reference({.kernel = *kernel,
                                     .problem = kernel->problem,
                                     .buffers = buffers})
                              .front();
      std::vector<double> x(expected.values.size());
      std::vector<double> z = x;
      buffers[0].read(0, x);
      buffers[1].read(0, z);
      for (size_t i = 0; i < x.size(); ++i) {
        double want = roundTo(buffers[0].tensor().type, function(x[i], z[i]));
        ASSERT_THAT(expected.values[i],
                    AnyOf(Eq(want), NanSensitiveDoubleNear(
                                        want, std::isfinite(want)
                                                  ? 0.02 * fabs(want) + 1e-6
                                                  : 0)));
      }
    }
}

} // namespace xetune
