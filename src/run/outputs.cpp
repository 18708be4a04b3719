#include "src/run/outputs.hpp"

#include <algorithm>
#include <utility>

#include "io/checkpoint/writer.hpp"
#include "patches/platform/ranks.hpp"
#include "physics/sinks/settings.hpp"

namespace dispatch {

Outputs::Outputs(const Problem& problem, Simulation& simulation, Device& device,
                 const RunDirectory& directory, RunRecord record)
    : problem_(problem),
      simulation_(simulation),
      directory_(directory),
      record_(std::move(record)),
      earlier_seconds_(record_.seconds),
      snapshots_(problem, simulation, device, record_.snapshot_times),
      analyses_(problem, simulation, record_.analysis_times),
      slowest_checkpoint_(earlier_seconds_.slowest_checkpoint) {
  on_first_rank([&] {
    history_.emplace(problem.output.directory / kHistoryFile);
    if (problem.find<SinkSettings>() != nullptr)
      sinks_.emplace(problem.output.directory / kSinkFile);
  });
}

template <class Work>
void Outputs::while_timed(const std::string& kind, Work work) {
  const Stopwatch stopwatch;
  work();
  const double seconds = stopwatch.seconds();
  writing_seconds_ += seconds;
  OutputCost& cost = costs_[kind];
  cost = {cost.count + 1, cost.seconds + seconds, std::max(cost.longest, seconds)};
}

void Outputs::write_opening() {
  const std::int64_t step = simulation_.clock().step;
  if (ranks::reduced(history_ && history_->empty() ? 1 : 0, ranks::Reduction::max) == 1) {
    write_history_row();
  } else if (problem_.output.has_regular_row(simulation_.clock())) {
    last_history_step_ = step;
  }
  if (step == 0) {
    write_scheduled_analyses(true);
    write_scheduled_snapshot();
  }
  plan_next_time();
}

void Outputs::write_due() {
  const Clock& clock = simulation_.clock();
  if (problem_.output.has_regular_row(clock)) write_history_row();
  if (clock.time < next_time_) return;
  write_scheduled_analyses(false);
  if (has_reached(clock.time, next_snapshot_)) write_scheduled_snapshot();
  plan_next_time();
}

// The record leaves out files that are due only to the step limit: a run with a higher limit has
// none here, so resuming supersedes them.
void Outputs::write_closing() {
  write_history_row();
  write_analyses(true);
  write_snapshot();
  finish_files();
  if (problem_.output.checkpoints) write_checkpoint();
}

// As at the step limit, the record leaves them out.
void Outputs::write_last_images() {
  finish_analyses();
  for (const Analysis& analysis : problem_.output.analyses) {
    if (!std::holds_alternative<Image>(analysis.what) || !analyses_.lacks_present(analysis))
      continue;
    while_timed(analysis.kind, [&] { analyses_.write(analysis); });
  }
  finish_analyses();
}

void Outputs::finish_files() {
  finish_analyses();
  finish_snapshot();
}

void Outputs::finish_snapshot() {
  if (snapshots_.unfinished()) while_timed("waiting", [&] { snapshots_.finish(); });
}

void Outputs::finish_analyses() {
  if (analyses_.unfinished()) while_timed("waiting", [&] { analyses_.finish(); });
}

bool Outputs::checkpoint_due() const {
  const OutputSettings& output = problem_.output;
  if (!output.checkpoints) return false;
  return output.checkpoint_steps ? simulation_.clock().step % *output.checkpoint_steps == 0
                                 : since_checkpoint_.seconds() >= 60 * output.checkpoint_minutes;
}

double Outputs::checkpoint_seconds() const {
  constexpr double kBytesPerSecondAndNode = 200e6;  // A busy shared file system.
  const std::size_t bytes = simulation_.own_count() * simulation_.state_bytes();
  return std::max(slowest_checkpoint_, bytes * ranks::count_on_node() / kBytesPerSecondAndNode);
}

void Outputs::write_checkpoint() {
  const Stopwatch stopwatch;
  const Totals totals = simulation_.totals();
  finish_files();  // A restart takes all earlier outputs as written.
  ++record_.number;
  record_.clock = simulation_.clock();
  record_.fallback_cells = totals.fallback_cells;
  record_.added = simulation_.added();
  record_.doubts = simulation_.doubts();
  record_.fields = simulation_.field_sections();
  record_.packages = simulation_.saved_by_packages();
  record_.seconds = seconds();
  while_timed("checkpoint", [&] {
    on_first_rank([&] {
      history_->sync();
      if (sinks_) sinks_->sync();
    });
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
  seconds.slowest_checkpoint = slowest_checkpoint_;
  for (const auto& [phase, spent] : simulation_.seconds_by_phase())
    seconds.by_phase[phase] += spent;
  return seconds;
}

void Outputs::write_history_row() {
  const Clock& clock = simulation_.clock();
  if (std::exchange(last_history_step_, clock.step) == clock.step) return;
  if (problem_.output.has_regular_row(clock)) record_.history_step = clock.step;
  const Totals totals = simulation_.totals();
  simulation_.inspect(totals);
  while_timed("history", [&] {
    on_first_rank([&] {
      history_->append(history_row(clock, simulation_.patch_count(), totals));
      if (sinks_) sinks_->append(clock, simulation_.particles());
    });
  });
}

void Outputs::write_snapshot() {
  if (!snapshots_.lacks_present()) return;
  finish_snapshot();
  while_timed("snapshot", [&] { snapshots_.write(); });
}

void Outputs::write_scheduled_snapshot() {
  write_snapshot();
  record_.snapshot_times = snapshots_.times();
}

void Outputs::write_analyses(bool all) {
  finish_analyses();  // So that results cannot pile up in memory.
  const std::vector<Analysis>& analyses = problem_.output.analyses;
  for (std::size_t n = 0; n < analyses.size(); ++n) {
    const bool due = all || has_reached(simulation_.clock().time, next_analyses_[n]);
    if (!due || !analyses_.lacks_present(analyses[n])) continue;
    while_timed(analyses[n].kind, [&] { analyses_.write(analyses[n]); });
  }
}

void Outputs::write_scheduled_analyses(bool all) {
  write_analyses(all);
  record_.analysis_times = analyses_.times();
}

// Of times that only rounding parts, the snapshot's is taken: no step may be that short.
void Outputs::plan_next_time() {
  const auto next = [&](std::optional<double> interval) {
    return next_output_time(simulation_.clock().time, interval, problem_.end_time);
  };
  next_time_ = next_snapshot_ = next(problem_.output.snapshot_interval);
  next_analyses_.clear();
  for (const Analysis& analysis : problem_.output.analyses) {
    next_analyses_.push_back(next(analysis.interval));
    if (!has_reached(next_analyses_.back(), next_time_)) next_time_ = next_analyses_.back();
  }
  const double next_row = next(problem_.output.history_interval);
  if (!has_reached(next_row, next_time_)) next_time_ = next_row;
}

}  // namespace dispatch
