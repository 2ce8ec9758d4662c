// Bounds the estimates of a tiling by the work of a config that may not be
// legal: it has the largest loads, reads each operand from memory once, and
// pays nothing for its prefetches.
#include "space/matmul/MatmulFamily.h"

namespace xetune {
namespace {

class MatmulBound {
public:
  MatmulBound(const Matmul &mm, const Kernel &kernel) : mm(mm), kernel(kernel) {
    for (size_t knob = 0; knob < kernel.knobs.size(); ++knob)
      first[knob] = offered(knob, first).front();
    auto [bytesA, bytesB] = operandBytes(mm);
    traffic = double(mm.batch) * (bytesA + bytesB * mm.activeGroups());
  }

  double operator()(const Point &tiling, size_t known) const {
    Point p = first;
    std::copy_n(tiling.begin(), known, p.begin());
    if (mm.weights)
      p[ScaleSums] = offered(ScaleSums, p).front();
    auto least = [&] { return known == KTile ? ofAnyDepth(p) : ofTiling(p); };
    if (!mm.canShareDecoding())
      return least();
    // Only the rules say which of these the block starts with.
    double either = INFINITY;
    for (int32_t isShared : offered(SharedDecode, p)) {
      p[SharedDecode] = isShared;
      either = std::min(either, least());
    }
    return either;
  }

private:
  std::vector<int32_t> offered(size_t knob, const Point &p) const {
    return kernel.knobs[knob].values(p, Reach::Usual);
  }

  /// With the least loads, since a decoder may need more for a large one.
  double registersOf(Point p) const {
    if (!mm.weights)
      return double(liveBytes(mm, p)) / kRegisterBytes + kOverheadRegisters;
    p[LoadAM] = p[DpasM];
    return leastWork(p).liveRegisters;
  }

  Work leastWork(Point p) const {
    for (auto [operand, k] :
         {std::pair(&mm.a, &kKnobsOfA), {&mm.b, &kKnobsOfB}}) {
      if (operand->path == MatmulOperand::Transposed) {
        p[k->loadOuter] = kLanes;
        p[k->loadK] = operand->leastDepth();
      }
      p[k->loadOuter] = std::gcd(p[k->loadOuter], p[k->sg]);
      p[k->loadK] = std::gcd(p[k->loadK], p[KTile]);
      p[k->distance] = 0;
    }
    Work work = productsWork(mm, p, MatmulTiling(mm, p), traffic);
    work.streams[0].distance = first[PrefetchANb];
    work.streams[1].distance = first[PrefetchBNb];
    return work;
  }

  double ofTiling(const Point &p) const {
    Work work = leastWork(p);
    work.liveRegisters = registersOf(p);
    double least = leastLaunchUs(work, kernel.target, exchangeOf(mm, p));
    if (p[SplitK] > 1)
      least += leastLaunchUs(reductionWork(mm, p, work.memoryWriteBytes),
                             kernel.target);
    return least;
  }

  /// A step that all others divide does the least work for each K, and the
  /// shortest has the fewest registers and is the likeliest to be split.
  double ofAnyDepth(Point p) const {
    std::vector<int32_t> depths = offered(KTile, p);
    p[KTile] = std::ranges::min(depths);
    p[SplitK] = p[KSlices] = 1;
    double registers = registersOf(p);
    bool maySplit = offered(SplitK, p).size() > 1;
    for (int32_t depth : depths)
      p[KTile] = std::lcm(p[KTile], depth);
    Work work = leastWork(p);
    work.liveRegisters = registers;
    work.steps = double(mm.k) / p[KTile];
    if (maySplit) {
      // At best, that fills every core evenly, and stores at no cost.
      constexpr double kParts = 1 << 16;
      work.workgroups *= kParts;
      work.steps /= kParts;
      work.finalMessages = work.finalArithmetic = 0;
      work.memoryReadBytes = traffic;
    }
    return leastLaunchUs(work, kernel.target, exchangeOf(mm, p));
  }

  const Matmul &mm;
  const Kernel &kernel;
  /// The first value that each knob offers, legal or not.
  Point first{};
  double traffic;
};

} // namespace

TilingBound matmulBound(const Matmul &matmul, const Kernel &kernel) {
  return {.outerKnobs = KTile, .leastUs = MatmulBound(matmul, kernel)};
}

} // namespace xetune
