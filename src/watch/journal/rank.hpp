// A process's place in a job of many, from the variables that its launcher documents.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

namespace plainfault::journal {

struct Rank {
  template <class Io>
  void fields(Io& io) {
    io(launcher, job, number, world_size, restarts);
  }

  std::string launcher;  ///< Empty where the variables do not say which it was.
  std::string job;
  std::optional<std::uint64_t> number{};  ///< Empty outside a job.
  std::optional<std::uint64_t> world_size{};
  std::optional<std::uint64_t> restarts{};
};

namespace detail {

inline std::string text_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

inline std::optional<std::uint64_t> number_in(const char* variable) {
  const std::string text = text_in(variable);
  const char* end = text.data() + text.size();
  std::uint32_t number = 0;
  const auto read = std::from_chars(text.data(), end, number);
  if (read.ec != std::errc() || read.ptr != end) return std::nullopt;
  return number;
}

/// Slurm's job, which keeps its number when it is requeued, and then those of `parts` that are set.
inline std::string job_of(std::initializer_list<const char*> parts) {
  std::string job = text_in("SLURM_JOB_ID");
  if (const auto requeued = number_in("SLURM_RESTART_COUNT"))
    job += '+' + std::to_string(*requeued);
  for (const char* variable : parts) {
    const std::string part = text_in(variable);
    job += (job.empty() || part.empty() ? "" : ".") + part;
  }
  return job;
}

inline Rank pytorch_rank() {
  const std::string id = text_in("TORCHELASTIC_RUN_ID");
  // Without an id of its own, only the port tells a job from others that run beside it.
  const bool has_id = !id.empty() && id != "none";
  return {id.empty() ? "" : "torchrun", job_of({has_id ? "TORCHELASTIC_RUN_ID" : "MASTER_PORT"}),
          number_in("RANK"), number_in("WORLD_SIZE"), number_in("TORCHELASTIC_RESTART_COUNT")};
}

}  // namespace detail

/// Launchers nest, as torchrun does under srun, and the innermost one numbers the ranks.
[[nodiscard]] inline Rank rank_of_this_process() {
  using detail::job_of;
  using detail::number_in;
  if (number_in("RANK") && number_in("LOCAL_RANK")) return detail::pytorch_rank();
  for (const auto& [number, size] : {std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
                                     std::pair("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE")}) {
    if (!number_in(number) && !number_in(size)) continue;
    return {"mpirun", job_of({"PMIX_NAMESPACE"}), number_in(number), number_in(size)};
  }
  const auto task = number_in("SLURM_PROCID");
  const auto step_tasks = number_in("SLURM_STEP_NUM_TASKS");
  // srun sets these too, if it is asked to serve an MPI library.
  const auto pmi_rank = number_in("PMI_RANK");
  const auto pmi_size = number_in("PMI_SIZE");
  const bool is_sruns = pmi_rank == task && pmi_size == step_tasks;
  if ((pmi_rank || pmi_size) && !is_sruns) return {"mpirun", job_of({}), pmi_rank, pmi_size};
  // A job's own script has a task's number and a count of tasks too, but is in no step.
  const bool is_script = number_in("SLURM_JOB_ID") && !number_in("SLURM_STEP_ID") && !step_tasks;
  const auto tasks = step_tasks ? step_tasks : number_in("SLURM_NTASKS");
  if (tasks && !is_script) return {"srun", job_of({"SLURM_STEP_ID"}), task, tasks};
  if (const auto pmix_rank = number_in("PMIX_RANK")) {
    return {"mpirun", job_of({"PMIX_NAMESPACE"}), pmix_rank};
  }
  return number_in("RANK") ? detail::pytorch_rank() : Rank();
}

}  // namespace plainfault::journal
