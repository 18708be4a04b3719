#include "src/run/outputs.hpp"

#include <algorithm>
#include <utility>

#include "io/checkpoint/writer.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {

Outputs::Outputs(const Problem& problem, Simulation& simulation, Device& device,
                 const RunDirectory& directory, RunRecord record)
    : problem_(problem),
      simulation_(simulation),
      directory_(directory),
      record_(std::move(record)),
      earlier_seconds_(record_.seconds),
      snapshots_(problem, simulation, device, record_.snapshot_times) {
  on_first_rank([&] { history_.emplace(problem.output.directory / kHistoryFile); });
}

template <class Work>
void Outputs::while_timed(Work work) {
  const Stopwatch stopwatch;
  work();
  writing_seconds_ += stopwatch.seconds();
}

void Outputs::write_opening() {
  const std::int64_t step = simulation_.clock().step;
  if (ranks::reduced(history_ && history_->empty() ? 1 : 0, ranks::Reduction::max) == 1) {
    write_history_row();
  } else if (step % problem_.output.history_steps == 0) {
    last_history_step_ = step;
  }
  if (step == 0) write_scheduled_snapshot();
  plan_next_time();
}

void Outputs::write_due() {
  const Clock& clock = simulation_.clock();
  if (clock.step % problem_.output.history_steps == 0) write_history_row();
  if (clock.time >= next_time_) {
    write_scheduled_snapshot();
    plan_next_time();
  }
}

// The record leaves out a snapshot that is due only to the step limit: a run with a higher limit
// has none here, so resuming supersedes it.
void Outputs::write_closing() {
  write_history_row();
  while_timed([&] { snapshots_.write(); });
  finish_files();
  if (problem_.output.checkpoints) write_checkpoint();
}

void Outputs::finish_files() {
  if (snapshots_.unfinished()) while_timed([&] { snapshots_.finish(); });
}

bool Outputs::checkpoint_due() const {
  const OutputSettings& output = problem_.output;
  if (!output.checkpoints) return false;
  return output.checkpoint_steps ? simulation_.clock().step % *output.checkpoint_steps == 0
                                 : since_checkpoint_.seconds() >= 60 * output.checkpoint_minutes;
}

double Outputs::checkpoint_seconds() const {
  constexpr double kBytesPerSecondAndNode = 200e6;  // A busy shared file system.
  const std::size_t bytes = simulation_.own_leaves().size() * simulation_.state_bytes();
  return std::max(slowest_checkpoint_, bytes * ranks::count_on_node() / kBytesPerSecondAndNode);
}

void Outputs::write_checkpoint() {
  const Stopwatch stopwatch;
  const Totals totals = simulation_.totals();
  finish_files();  // A restart takes all earlier outputs as written.
  ++record_.number;
  record_.clock = simulation_.clock();
  record_.fallback_cells = totals.fallback_cells;
  record_.floor_mass = totals.floor_mass;
  record_.floor_energy = totals.floor_energy;
  record_.source_memory = simulation_.source_memory();
  record_.seconds = seconds();
  while_timed([&] {
    on_first_rank([&] { history_->sync(); });
    dispatch::write_checkpoint(last_checkpoint(), problem_, record_, simulation_);
    on_first_rank([&] { directory_.remove_all_but_two_checkpoints(); });
  });
  slowest_checkpoint_ = std::max(slowest_checkpoint_, stopwatch.seconds());
  since_checkpoint_ = {};
}

std::filesystem::path Outputs::last_checkpoint() const {
  return problem_.output.directory / checkpoint_names()(record_.number);
}

RunSeconds Outputs::seconds() const {
  RunSeconds seconds = earlier_seconds_;
  seconds.stepping += since_setup_.seconds() - writing_seconds_;
  seconds.writing += writing_seconds_;
  for (const auto& [phase, spent] : simulation_.seconds_by_phase())
    seconds.by_phase[phase] += spent;
  return seconds;
}

void Outputs::write_history_row() {
  const Clock& clock = simulation_.clock();
  if (std::exchange(last_history_step_, clock.step) == clock.step) return;
  const Totals totals = simulation_.totals();
  while_timed([&] {
    on_first_rank(
        [&] { history_->append(history_row(clock, simulation_.leaves().size(), totals)); });
  });
}

void Outputs::write_scheduled_snapshot() {
  while_timed([&] { snapshots_.write(); });
  record_.snapshot_times = snapshots_.times();
}

void Outputs::plan_next_time() {
  const OutputSettings& output = problem_.output;
  next_time_ = next_snapshot_time(simulation_.clock().time,
                                  output.snapshots ? output.snapshot_interval : std::nullopt,
                                  problem_.end_time);
}

}  // namespace dispatch
