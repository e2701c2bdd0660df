#include "kernels/workloads.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>

#include "support/interleave.hpp"
#include "support/slowdowns.hpp"

namespace plainfault::bench {
namespace {

constexpr int rounds = 101;

class Maker {
 public:
  std::vector<float> floats(std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random_() % 1000) / 1000;
    return values;
  }

  std::vector<std::int64_t> indices(std::size_t count, std::size_t size) {
    std::vector<std::int64_t> values(count);
    for (auto& value : values) value = static_cast<std::int64_t>(random_() % size);
    return values;
  }

  std::vector<std::int64_t> permutation(std::size_t count) {
    std::vector<std::int64_t> values(count);
    std::iota(values.begin(), values.end(), 0);
    std::shuffle(values.begin(), values.end(), random_);
    return values;
  }

  /// Rows of 8 to 39 entries.
  std::vector<std::int32_t> offsets(std::size_t rows) {
    std::vector<std::int32_t> values = {0};
    while (values.size() <= rows)
      values.push_back(values.back() + 8 + static_cast<int>(random_() % 32));
    return values;
  }

 private:
  std::mt19937 random_{1};
};

Workload make_workload(const std::string& kernel) {
  Maker make;
  Workload w;
  w.kernel = kernel;
  const auto shape = [&](std::size_t threads, int size, int width, std::size_t results_each) {
    w.threads = threads;
    w.size = size;
    w.width = width;
    w.result_count = threads * results_each;
  };
  if (kernel == "gather") {
    shape(1 << 22, 1 << 18, 1, 1);
    w.floats = make.floats(w.size);
    w.ints = make.indices(w.threads, w.size);
  } else if (kernel == "index_put") {
    shape(1 << 21, 1 << 21, 1, 1);
    w.floats = make.floats(w.threads);
    w.ints = make.permutation(w.threads);
  } else if (kernel == "embedding") {
    shape(1 << 14, 32000, 256, 256);
    w.floats = make.floats(w.size * w.width);
    w.ints = make.indices(w.threads, w.size);
  } else if (kernel == "embedding_bag") {
    shape(1 << 13, 100000, 64, 64);
    w.floats = make.floats(w.size * w.width);
    w.offsets = make.offsets(w.threads);
    w.ints = make.indices(w.offsets.back(), w.size);
  } else if (kernel == "scatter_add") {
    shape(1 << 13, 128, 512, 128);
    w.floats = make.floats(w.threads * w.width);
    w.ints = make.indices(w.threads * w.width, w.size);
  } else if (kernel == "nll_loss") {
    shape(1 << 19, 21, 1, 1);
    w.floats = make.floats(w.threads * w.size);
    w.weights = make.floats(w.size);
    w.ints = make.indices(w.threads, w.size);
  } else if (kernel == "csr_product") {
    shape(1 << 17, 1 << 17, 1, 1);
    w.floats = make.floats(w.size);
    w.offsets = make.offsets(w.threads);
    w.weights = make.floats(w.offsets.back());
    w.ints = make.indices(w.offsets.back(), w.size);
  } else {
    shape(1 << 12, 0, 1000, 1);
    w.floats = make.floats(w.threads * w.width);
    w.weights = make.floats(w.threads);
  }
  return w;
}

void register_comparison(const std::string& backend, const Prepare& prepare, Variant baseline) {
  const std::string suffix = baseline == Variant::unchecked ? "/over_unchecked" : "/over_silent";
  const auto slowdowns = std::make_shared<Slowdowns>();
  for (const std::string kernel : {"gather", "index_put", "embedding", "embedding_bag",
                                   "scatter_add", "nll_loss", "csr_product", "sampling"}) {
    const auto compare = [=](benchmark::State& state) {
      const Workload workload = make_workload(kernel);
      const auto run = prepare(workload);
      const Comparison times = interleave(
          state, [&] { run(baseline); }, [&] { run(Variant::checked); });
      state.counters["checked_ms"] = times.measured * 1e3;
      slowdowns->add(kernel, times.ratio);
    };
    std::string name = backend + "/";
    name.append(kernel).append(suffix);
    benchmark::RegisterBenchmark(name.c_str(), compare)
        ->Iterations(rounds)
        ->Unit(benchmark::kMillisecond);
  }
  const auto summarise = [slowdowns](benchmark::State& state) {
    if (slowdowns->count() == 0) return state.SkipWithError("no kernel was timed");
    while (state.KeepRunning()) {
    }
    state.counters["kernels"] = slowdowns->count();
    state.counters["ratio"] = slowdowns->mean();
    state.counters["worst"] = slowdowns->worst();
    state.SetLabel(slowdowns->worst_kernel());
  };
  benchmark::RegisterBenchmark((backend + "/geometric_mean" + suffix).c_str(), summarise)
      ->Iterations(1);
}

}  // namespace

std::string kernel_source() {
  return
#include "kernels.inc.text"
      ;
}

bool register_kernel_benchmarks(const std::string& backend, const Prepare& prepare) {
  register_comparison(backend, prepare, Variant::unchecked);
  register_comparison(backend, prepare, Variant::silent);
  return true;
}

}  // namespace plainfault::bench
