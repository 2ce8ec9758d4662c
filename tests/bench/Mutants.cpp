// How many wrong kernels the verifier catches.
//
//   build/bin/bench-mutants tests/bench/mutants.yaml [SEED [cpu|sim [K [M]]]]
//
// It takes K kernels of each family, and M mutants of each kind for a kernel.
//
// A mutant is a fault in the LLVM IR, on cpu; or with `sim`, one flipped bit of
// the machine code.
// The run file gives the large and the custom kernels; the others are drawn as
// `xetune sweep` draws them. Whether a mutant changes a result is decided with
// none of the verifier's inputs, references or tolerances: it and the original
// run on data drawn here, and any difference counts.
#include "codegen/compiler/Toolchain.h"
#include "codegen/custom/TemplateKernel.h"
#include "measure/Verifier.h"
#include "measure/sim/Module.h"
#include "space/Error.h"
#include "space/Family.h"
#include "tests/bench/Mutations.h"
#include "tuner/input/RunFile.h"
#include "tuner/loop/Sweep.h"

#include <tbb/global_control.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <sstream>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace xetune;

namespace {

size_t kernelsPerFamily, mutantsPerKind;

bool onSim = false;

enum Outcome { Caught, Survived, Unchanged, Faulted };
using Tally = std::array<int, 4>;

/// The oracle's inputs. Only a kernel with no arithmetic is given `AnyBits`.
enum class Data { Normal, Large, AnyExponent, AnyBits };

struct OracleRun {
  Data data;
  Buffers before, after;
};

void draw(Buffer &buffer, Data data, const Kernel &kernel,
          std::mt19937_64 &random) {
  const Tensor &tensor = buffer.tensor();
  std::ranges::generate(buffer.mutableBytes(),
                        [&] { return std::byte(random()); });
  std::normal_distribution<double> normal;
  std::function<double(size_t)> value;
  if (tensor.name == "index" && kernel.problem.kernel == "scatter")
    // No two rows may go to one place.
    value = [rows = kernel.problem.get<int64_t>("rows")](size_t i) {
      return double(std::max<int64_t>(-1, rows - 1 - int64_t(i)));
    };
  else if (tensor.name == "positions")
    value = [&, rows = kernel.problem.get<int64_t>("positions")](size_t) {
      return double(random() % rows);
    };
  else if (tensor.name == "index")
    value = [&, rows = kernel.tensors()[0].shape[0]](size_t) {
      return double(random() % rows);
    };
  else if (tensor.name == "tiles")
    value = [&](size_t i) {
      return double(kernel.problem.get<Shape>("inner_tiles")[i]);
    };
  else if (tensor.name == "block_table")
    value = [&, pages = kernel.tensors()[1].shape[0]](size_t) {
      return double(random() % pages);
    };
  else if (tensor.name == "seq_lens")
    value = [&](size_t) {
      auto queries = kernel.problem.get<int64_t>("seq");
      return double(std::max<int64_t>(1, kernel.problem.get("kv_seq", queries) -
                                             int64_t(random() % 3)));
    };
  else if (tensor.name == "offsets" || tensor.name == "query_offsets")
    value = [&, rows = kernel.tensors()[0].shape[0]](size_t i) {
      int64_t start = rows * int64_t(i) / (tensor.shape[0] - 1);
      return double(start);
    };
  else if (tensor.name == "scale" && isInteger(tensor.type) &&
           data != Data::AnyExponent)
    value = [&](size_t) { return double(120 + random() % 12); };
  else if (isInteger(tensor.type) || data == Data::AnyBits)
    return;
  else if (data == Data::AnyExponent)
    value = [&, reach = tensor.type == ElementType::F16 ? 12 : 30](size_t) {
      return std::ldexp(normal(random),
                        int(random() % (uint64_t{2} * reach)) - reach);
    };
  else
    value = [&](size_t) {
      return normal(random) * (data == Data::Large ? 8 : 1);
    };
  std::vector<double> values(product(tensor.shape));
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = value(i);
  buffer.write(0, values);
}

Buffers resultOf(Program &program, const Buffers &before) {
  Buffers after;
  for (const Buffer &buffer : before)
    after.push_back(buffer.clone());
  program.run(after);
  return after;
}

/// Arithmetic does not promise the sign of a zero or the bits of a NaN.
bool differ(const Buffer &a, const Buffer &b, Data data) {
  if (std::ranges::equal(a.bytes(), b.bytes()))
    return false;
  std::vector<double> x(product(a.tensor().shape));
  std::vector<double> y = x;
  a.read(0, x);
  b.read(0, y);
  return data == Data::AnyBits ||
         !std::ranges::equal(x, y, [](double u, double v) {
           return u == v || (std::isnan(u) && std::isnan(v));
         });
}

/// One correct kernel, and the means to judge its mutants.
class Subject {
public:
  Subject(const SweepCase &drawn, Candidate compiled, std::mt19937_64 &random)
      : original(std::move(compiled)), point(drawn.point),
        verifier(*drawn.kernel, random()) {
    std::clock_t start = std::clock();
    auto program = device->load(original);
    verifier.verify(*device, *program, point);
    std::vector kinds = {Data::Normal, Data::Large, Data::AnyExponent};
    if (!hasFloatArithmetic(original.bitcode))
      kinds.push_back(Data::AnyBits);
    for (Data data : kinds) {
      OracleRun &run = oracle.emplace_back(OracleRun{.data = data});
      for (const Tensor &tensor : drawn.kernel->tensors())
        draw(run.before.emplace_back(tensor), data, *drawn.kernel, random);
      run.after = resultOf(*program, run.before);
    }
    cpuSeconds += 2 * (std::clock() - start) / CLOCKS_PER_SEC;
  }

  /// In a process of its own, since a mutant may crash or never end.
  Outcome judge(const Mutant &mutant) {
    // Here, Intel's disassembler stays loaded for the next one.
    std::unique_ptr<Program> program = onSim ? load(mutant) : nullptr;
    if (onSim && !program)
      return Faulted;
    pid_t child = fork();
    if (child == 0) {
      for (auto [resource, most] :
           {std::pair{RLIMIT_CPU, cpuSeconds}, {RLIMIT_CORE, 0}}) {
        rlimit limit{.rlim_cur = most, .rlim_max = most};
        setrlimit(resource, &limit);
      }
      if (!onSim)
        program = load(mutant);
      _exit(program ? outcomeOf(*program) : Faulted);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? Outcome(WEXITSTATUS(status)) : Faulted;
  }

  const Candidate original;

private:
  std::unique_ptr<Program> load(const Mutant &mutant) try {
    Candidate candidate = original;
    (onSim ? candidate.native : candidate.bitcode) = mutant.code;
    return device->load(candidate);
  } catch (const std::runtime_error &) {
    return nullptr;
  }

  Outcome outcomeOf(Program &program) {
    Outcome onError = Faulted;
    try {
      if (std::ranges::none_of(oracle, [&](const OracleRun &run) {
            Buffers after = resultOf(program, run.before);
            return !std::ranges::equal(after, run.after,
                                       [&](const Buffer &a, const Buffer &b) {
                                         return !differ(a, b, run.data);
                                       });
          }))
        return Unchanged;
      onError = Caught;
      verifier.verify(*device, program, point);
      return Survived;
    } catch (const CandidateError &) {
      return onError;
    } catch (const MachineError &) { // It is no instruction.
      return Faulted;
    }
  }

  std::unique_ptr<Device> device = openDevice(onSim ? "sim" : "cpu");
  Point point;
  Verifier verifier;
  /// For one mutant. A large problem's survivor must not pass for a hung one.
  rlim_t cpuSeconds = 4;
  std::vector<OracleRun> oracle;
};

void printRow(const std::string &name, const Tally &tally) {
  int changed = tally[Caught] + tally[Survived];
  std::printf("%-14s %9d %7d %8d %7d %7.2f%%\n", name.c_str(), tally[Unchanged],
              tally[Faulted], changed, tally[Caught],
              100.0 * tally[Caught] / changed);
}

class Benchmark {
public:
  explicit Benchmark(uint64_t seed) : random(seed) {}

  /// Large kernels are passed over, since each mutant is compiled anew.
  void addFamily(const std::string &name) {
    constexpr size_t kMostBytes = 40'000;
    constexpr double kMostOperations = 1e7;
    for (size_t count = 0; count < kernelsPerFamily;) {
      SweepCase drawn = legalCase(name, random());
      if (drawn.kernel->operations() > kMostOperations)
        continue;
      Candidate candidate = compiler.compile(*drawn.kernel, drawn.point);
      if (candidate.bitcode.size() > kMostBytes)
        continue;
      try {
        add(drawn, candidate);
        ++count;
      } catch (const sim::Refusal &) {
        continue; // It does not know every architecture.
      }
    }
  }

  void addJob(const Job &job) {
    SweepCase drawn{.kernel = bindKernel(job.problem, findTarget("b580"))};
    Space space = buildSpace(*drawn.kernel, {.narrowing = job.space}).space;
    drawn.point = space.at(random() % space.size());
    add(drawn, compiler.compile(*drawn.kernel, drawn.point));
  }

  void print() const {
    std::printf("\n%-14s unchanged faulted  changed  caught\n", "");
    for (const auto *table : {&byFamily, &byKind})
      for (const auto &[name, tally] : *table)
        printRow(name, tally);
    printRow("all", all);
  }

private:
  void add(const SweepCase &drawn, const Candidate &candidate) {
    Subject subject(drawn, candidate, random);
    const Problem &problem = drawn.kernel->problem;
    std::set<std::string> tried;
    for (size_t i = 0; i < kMutationNames.size() * mutantsPerKind; ++i) {
      size_t kind = i / mutantsPerKind;
      auto mutant = onSim ? flipBit(candidate.native, random)
                          : mutate(candidate.bitcode, Mutation(kind), random);
      if (!mutant || !tried.insert(mutant->description).second)
        continue;
      Outcome outcome = subject.judge(*mutant);
      for (Tally *tally :
           {&all, &byFamily[problem.kernel],
            &byKind[onSim ? "flipped bit" : kMutationNames[kind]]})
        ++(*tally)[outcome];
      if (outcome == Survived)
        std::printf("survived: %s on %s\n  %s\n%s\n", describe(problem).c_str(),
                    drawn.kernel->target.name.c_str(),
                    describe(drawn.kernel->toConfig(drawn.point)).c_str(),
                    mutant->description.c_str());
      if (outcome == Survived && onSim)
        printChange(candidate.native, mutant->code);
      std::fflush(stdout);
    }
  }

  void printChange(const std::string &before, const std::string &after) const {
    std::istringstream one(compiler.ocloc->disassemble(before, INFINITY));
    std::istringstream other(compiler.ocloc->disassemble(after, INFINITY));
    for (std::string was, is; getline(one, was) && getline(other, is);)
      if (was != is)
        std::printf("- %s\n+ %s\n", was.c_str(), is.c_str());
  }

  std::mt19937_64 random;
  Toolchain compiler{onSim ? Ocloc::find() : std::nullopt,
                     Cache::fromEnvironment()};
  std::map<std::string, Tally> byFamily, byKind;
  Tally all{};
};

} // namespace

int main(int argc, char **argv) {
  if (argc < 2) {
    std::fprintf(stderr,
                 "usage: bench-mutants RUN.yaml [SEED [cpu|sim [K [M]]]]\n");
    return 2;
  }
  // A process that has started threads cannot fork.
  tbb::global_control serial(tbb::global_control::max_allowed_parallelism, 1);
  onSim = argc > 3 && argv[3] == std::string_view("sim");
  kernelsPerFamily = argc > 4 ? std::stoul(argv[4]) : onSim ? 3 : 8;
  mutantsPerKind = argc > 5 ? std::stoul(argv[5]) : 6;
  Benchmark benchmark(argc > 2 ? std::stoull(argv[2]) : 0);
  enableCustomKernels();
  for (const Job &job : loadRunFile(argv[1]).jobs)
    benchmark.addJob(job);
  for (const Family &family : allFamilies())
    if (!family.hasUsersRules)
      benchmark.addFamily(family.name);
  benchmark.print();
}
