// Kernels under `plainfault run`, beside the native driver and Oclgrind. Each way is a process of
// its own, and they take turns.
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "support/interleave.hpp"
#include "support/slowdowns.hpp"

namespace {

using plainfault::bench::median;

class Worker {
 public:
  explicit Worker(const std::string& prefix) {
    int ends[2];
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const std::string command = prefix + " '" WORKER "'";
    const char* arguments[] = {"sh", "-c", command.c_str(), nullptr};
    posix_spawnp(&child_, "sh", &actions, nullptr, const_cast<char**>(arguments), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    answers_ = fdopen(ends[0], "r");
  }

  ~Worker() {
    std::fclose(answers_);
    waitpid(child_, nullptr, 0);
  }

  double seconds(const std::string& task) {
    dprintf(fileno(answers_), "%s\n", task.c_str());
    double seconds = 0;
    if (std::fscanf(answers_, "%lf", &seconds) != 1) throw std::runtime_error("a worker has ended");
    return seconds;
  }

 private:
  pid_t child_ = 0;
  std::FILE* answers_ = nullptr;
};

// The median of each. The first turn compiles, and is left out.
std::vector<double> take_turns(const std::vector<Worker*>& workers, const std::string& task,
                               std::size_t turns) {
  std::vector<std::vector<double>> times(workers.size());
  for (std::size_t turn = 0; turn <= turns; ++turn) {
    for (std::size_t i = 0; i < workers.size(); ++i) {
      const std::size_t next = (i + turn) % workers.size();
      const double seconds = workers[next]->seconds(task);
      if (turn != 0) times[next].push_back(seconds);
    }
  }
  std::vector<double> medians;
  medians.reserve(times.size());
  for (const auto& each : times) medians.push_back(median(each));
  return medians;
}

}  // namespace

int main() {
  const std::vector<std::string> tasks{
      "saxpy 1048576 1048576 1 256 1",     "stencil 1024 1024 1024 64 4",
      "convolution 256 256 256 64 4",      "transpose 1024 1024 1024 16 16",
      "reduction 262144 262144 1 64 1",    "tiled_gemm 128 128 128 16 16",
      "sparse_product 65536 65536 1 64 1", "embedding 8192 128 8192 128 1",
      "histogram 65536 524288 1 256 1",    "neighbours 65536 65536 1 64 1"};
  Worker native("");
  Worker checked("'" PLAINFAULT "' run --quiet --");
  Worker unproved("'" PLAINFAULT "' run --quiet --no-proofs --");
  Worker oclgrind("'" OCLGRIND "'");

  std::printf("%-16s %10s %12s %12s %14s\n", "kernel", "native ms", "run/native", "--no-proofs",
              "Oclgrind/run");
  plainfault::bench::Slowdowns with_proofs, without_proofs;
  double oclgrind_logs = 0;
  for (const std::string& task : tasks) {
    const auto times = take_turns({&native, &checked, &unproved}, task, 61);
    const double ratios[3] = {times[1] / times[0], times[2] / times[0],
                              oclgrind.seconds(task) / times[1]};
    const std::string kernel = task.substr(0, task.find(' '));
    std::printf("%-16s %10.2f %12.2f %12.2f %14.0f\n", kernel.c_str(), times[0] * 1e3, ratios[0],
                ratios[1], ratios[2]);
    with_proofs.add(kernel, ratios[0]);
    without_proofs.add(kernel, ratios[1]);
    oclgrind_logs += std::log(ratios[2]);
  }
  std::printf("%-27s %12.2f %12.2f %14.0f\n", "geometric mean", with_proofs.mean(),
              without_proofs.mean(), std::exp(oclgrind_logs / with_proofs.count()));
  std::printf("%-27s %12.2f %12.2f  (%s, %s)\n", "worst", with_proofs.worst(),
              without_proofs.worst(), with_proofs.worst_kernel().c_str(),
              without_proofs.worst_kernel().c_str());
  const auto builds = take_turns({&native, &checked}, "build", 15);
  std::printf("a cached build takes %.1f ms natively, and %.1f ms under run\n", builds[0] * 1e3,
              builds[1] * 1e3);
}
