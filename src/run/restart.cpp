#include "src/run/restart.hpp"

#include <fmt/core.h>

#include "io/checkpoint/changes.hpp"
#include "io/log.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {

namespace fs = std::filesystem;

Restart::Restart(const std::optional<std::string>& request, const Problem& problem,
                 const RunDirectory& directory)
    : problem_(problem) {
  if (!request) return;
  const bool automatic = request == "auto";
  automatic ? open_newest(directory) : open_named(*request);
  on_first_rank([&] {
    require_compatible(directory);
    finished_ = automatic && has_finished(directory);
    if (checkpoint_) rewind_point_ = find_rewind_point();
  });
  ranks::broadcast(std::as_writable_bytes(std::span(&finished_, 1)));

  const std::string place = problem.output.directory;
  if (finished_) {
    log::line(fmt::format("the run in {} is finished; nothing to do", place));
  } else if (checkpoint_) {
    const Clock& clock = checkpoint_->record().clock;
    log::line(fmt::format("resuming from {} at step {}, time {:.6g}", checkpoint_->path().string(),
                          clock.step, clock.time));
  } else {
    log::line(fmt::format("no whole checkpoint in {}; starting afresh", place));
  }
}

RunRecord Restart::start_or_resume(Simulation& simulation) {
  const std::unique_ptr<Checkpoint> checkpoint = std::move(checkpoint_);
  if (!checkpoint) {
    simulation.start();
    return {};
  }
  SavedState saved;
  saved.clock = checkpoint->record().clock;
  saved.fallback_cells = checkpoint->record().fallback_cells;
  saved.floor_mass = checkpoint->record().floor_mass;
  saved.floor_energy = checkpoint->record().floor_energy;
  saved.source_memory = checkpoint->record().source_memory;
  saved.leaves = checkpoint->leaves();
  saved.rates = checkpoint->rates();
  saved.read_state = [&](int first, int count, std::span<std::byte> out) {
    if (out.size() != count * checkpoint->state_bytes()) {
      throw Error(Status::bad_input,
                  fmt::format("{} has {} bytes for each patch, but this problem needs {}",
                              checkpoint->path().string(), checkpoint->state_bytes(),
                              simulation.state_bytes()));
    }
    checkpoint->read_states(first, out);
  };
  simulation.resume(saved);
  return checkpoint->record();
}

void Restart::open_named(const std::string& file) {
  on_first_rank([&] {
    if (fs::is_regular_file(file)) return;
    throw Error(Status::bad_input,
                fmt::format("--restart {}: there is no such file. Name a checkpoint, or use "
                            "--restart auto.",
                            file));
  });
  checkpoint_ = std::make_unique<Checkpoint>(file);
}

void Restart::open_newest(const RunDirectory& directory) {
  std::vector<int> numbers;
  on_first_rank([&] { numbers = directory.checkpoints(); });
  numbers.resize(ranks::reduced(static_cast<int>(numbers.size()), ranks::Reduction::max));
  ranks::broadcast(std::as_writable_bytes(std::span(numbers)));
  for (const int number : numbers) {
    try {
      checkpoint_ =
          std::make_unique<Checkpoint>(problem_.output.directory / checkpoint_names()(number));
      return;
    } catch (const SharedError& error) {
      if (error.status() != Status::io_failure) throw;
      log::warning(fmt::format("{}; skipping it", error.what()));
    }
  }
}

void Restart::require_compatible(const RunDirectory& directory) const {
  if (checkpoint_) {
    require_resumable(checkpoint_->problem(), checkpoint_->record().clock, problem_,
                      checkpoint_->path());
  }
  // Whatever the checkpoint says, the files in the directory may be those of another run.
  if (const std::optional<std::string> yaml = directory.read(kProblemFile)) {
    const fs::path path = problem_.output.directory / kProblemFile;
    require_same_run(parse_problem(*yaml, path), problem_, path);
  }
}

// The summary is written last, so it vouches for all other files.
bool Restart::has_finished(const RunDirectory& directory) const {
  const std::optional<Clock> end = finishing_clock(directory.read(kSummaryFile).value_or(""));
  if (!end || (end->time != problem_.end_time && end->step != problem_.max_steps)) return false;
  if (!problem_.output.checkpoints || directory.checkpoints().empty()) return true;
  return checkpoint_ && checkpoint_->record().clock.step == end->step;
}

RewindPoint Restart::find_rewind_point() const {
  const RunRecord& record = checkpoint_->record();
  const fs::path namesake = problem_.output.directory / checkpoint_names()(record.number);
  const bool in_place = fs::exists(namesake) && fs::equivalent(namesake, checkpoint_->path());
  // A row between the regular ones is there only because the run ended, and now it has not.
  const bool regular_row = record.clock.step % problem_.output.history_steps == 0;
  return {.checkpoints = in_place ? record.number + 1 : record.number,
          .snapshots = static_cast<int>(record.snapshot_times.size()),
          .last_history_step = regular_row ? record.clock.step : record.clock.step - 1,
          .analysis_times = record.analysis_times};
}

}  // namespace dispatch
