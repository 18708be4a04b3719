#include "src/run/launcher.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <optional>

#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

/// The first of these environment variables that is set.
std::optional<int> number_from(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* text = std::getenv(name))
      return static_cast<int>(std::strtol(text, nullptr, 10));
  }
  return {};
}

/// Those of the step, unless an `mpirun` within it has started this process.
int slurm_tasks() {
  if (number_from({"OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS"})) return 1;
  return number_from({"SLURM_STEP_NUM_TASKS"}).value_or(1);
}

/// UCX and PSM2 choose their network card at MPI's start, by the GPU that is in use then.
void open_own_gpu() {
  const std::optional<int> rank_on_node =
      number_from({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
                   "PALS_LOCAL_RANKID", "SLURM_LOCALID"});
  if (rank_on_node) const Device opened(DeviceChoice::automatic, *rank_on_node);
}

}  // namespace

void start_ranks(const RankNeeds& needs) {
  const int tasks = needs.shares_work ? slurm_tasks() : 1;
  const bool has_server =
      number_from({"OMPI_COMM_WORLD_SIZE", "PMI_RANK", "PMIX_RANK", "PMI_ID"}).has_value();
  if (has_server || (tasks > 1 ? !ranks::aborts_without_server() : needs.sends_to_itself)) {
    if (needs.device != DeviceChoice::cpu) open_own_gpu();
    ranks::start();
  }
  if (ranks::count() >= tasks) return;
  throw SharedError(
      Status::bad_input,
      fmt::format("Slurm has started {} tasks, but MPI connects only {} of them, so each would run "
                  "the whole problem. Use srun --mpi=pmix, or --mpi=pmi2 for MPICH. If they are "
                  "meant to be separate runs, unset SLURM_STEP_NUM_TASKS in each.",
                  tasks, ranks::count()));
}

}  // namespace dispatch
