// Usage: linear BUNDLE TOKENS...
// Runs the layer of ../runtime/linear.yaml between two kernels of its own, on a
// queue that is in order and on one that is not, and checks the result.
#include <xetune/Sycl.h>

#include <chrono>
#include <iostream>
#include <thread>

constexpr size_t kOutputs = 64, kInputs = 512;

// Small integers, so that every sum is exact.
static int inputAt(size_t i) { return int(i * 7 % 5) - 2; }
static int weightAt(size_t i) { return int(i * 11 % 7) - 3; }

static size_t countWrong(const std::vector<float> &doubled) {
  size_t wrong = 0;
  for (size_t i = 0; i < doubled.size(); ++i) {
    int sum = 0;
    for (size_t k = 0; k < kInputs; ++k)
      sum += inputAt(i / kOutputs * kInputs + k) *
             weightAt(i % kOutputs * kInputs + k);
    wrong += doubled[i] != float(2 * sum);
  }
  return wrong;
}

static std::vector<float>
runLayer(sycl::queue &queue, const xetune::SyclModule &module, int64_t tokens) {
  const XetuneKernel *linear = module.kernel("linear");
  size_t scratchBytes = module.scratchBytes(linear, {tokens});
  size_t inputs = tokens * kInputs, weights = kOutputs * kInputs;
  std::vector<float> result(tokens * kOutputs);
  auto *a = sycl::aligned_alloc_device<sycl::half>(64, inputs, queue);
  auto *b = sycl::aligned_alloc_device<sycl::half>(64, weights, queue);
  auto *c = sycl::aligned_alloc_device<float>(64, result.size(), queue);
  void *scratch = sycl::aligned_alloc_device(64, scratchBytes, queue);

  // A queue that is in order needs no events.
  auto after = [&](const sycl::event &event) {
    return queue.is_in_order() ? std::vector<sycl::event>()
                               : std::vector{event};
  };
  // SYCL holds back all that follows slow work of the host, so a launch that
  // went past SYCL would find no inputs.
  sycl::event done = queue.submit([](sycl::handler &handler) {
    handler.host_task(
        [] { std::this_thread::sleep_for(std::chrono::milliseconds(200)); });
  });
  done = queue.parallel_for(sycl::range(inputs + weights), after(done),
                            [=](size_t i) {
                              if (i < inputs)
                                a[i] = inputAt(i);
                              else
                                b[i - inputs] = weightAt(i - inputs);
                            });
  done = module.submit(linear, {tokens}, {a, b, c}, {scratch, scratchBytes},
                       after(done));
  done = queue.parallel_for(sycl::range(result.size()), after(done),
                            [=](size_t i) { c[i] *= 2; });
  queue.copy(c, result.data(), result.size(), after(done)).wait_and_throw();

  for (void *memory : std::initializer_list<void *>{a, b, c, scratch})
    sycl::free(memory, queue);
  return result;
}

int main(int count, char **words) try {
  if (count < 3)
    throw std::invalid_argument("usage: linear BUNDLE TOKENS...");
  bool isRight = true;
  for (sycl::queue queue :
       {sycl::queue(sycl::property::queue::in_order()), sycl::queue()}) {
    xetune::SyclModule module(words[1], queue);
    for (int i = 2; i < count; ++i) {
      size_t wrong = countWrong(runLayer(queue, module, std::stoll(words[i])));
      std::cout << words[i] << " tokens, "
                << (queue.is_in_order() ? "in" : "out of")
                << " order: launched, " << wrong << " wrong" << std::endl;
      isRight &= wrong == 0;
    }
  }
  return isRight ? 0 : 1;
} catch (const std::exception &error) {
  std::cerr << "error: " << error.what() << "\n";
  return 2;
}
