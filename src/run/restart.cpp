#include "src/run/restart.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/checkpoint/changes.hpp"
#include "io/history.hpp"
#include "io/log.hpp"
#include "patches/platform/ranks.hpp"

namespace dispatch {

namespace fs = std::filesystem;

Restart::Restart(const std::optional<std::string>& request, const Problem& problem,
                 const RunDirectory& directory)
    : request_(request), directory_(directory), path_(problem.output.directory) {
  if (!request) return;
  request == "auto" ? open_newest() : open_named(*request);
  on_first_rank([&] {
    if (checkpoint_) saved_ = checkpoint_->problem();
    read_recorded_problem(problem);
    if (const auto& earlier = saved_ ? saved_ : recorded_)
      precision_ = earlier->solver.precision_word();
  });
  precision_ = ranks::broadcast(precision_);
}

void Restart::match(const Problem& problem) {
  if (!request_) return;
  std::vector<Change> changes;
  on_first_rank([&] {
    if (saved_)
      require_resumable(*saved_, checkpoint_->record().clock, problem, checkpoint_->path());
    // Whatever the checkpoint says, the files in the directory may be those of another run.
    if (recorded_) require_same_run(*recorded_, problem, path_ / kProblemFile);
    if (const auto& earlier = saved_ ? saved_ : recorded_)
      changes = changes_between(*earlier, problem);
    std::erase_if(changes, [](const Change& change) { return change.key == "output.directory"; });
    physics_changed_ = std::ranges::any_of(changes, [](const Change& change) {
      return change.key.starts_with("physics.") || change.key.starts_with("mesh.");
    });
    finished_ = request_ == "auto" && has_finished(problem);
    if (!checkpoint_) return;
    checkpoint_seconds_ = slowest_checkpoint_in(directory_.read(kSummaryFile).value_or(""));
    rewind_point_ = find_rewind_point(problem);
    history_doubt_ = doubt_history();
  });
  ranks::broadcast(std::as_writable_bytes(std::span(&finished_, 1)));
  ranks::broadcast(std::as_writable_bytes(std::span(&physics_changed_, 1)));
  history_doubt_ = ranks::broadcast(history_doubt_);

  if (finished_) {
    log::line(fmt::format("the run in {} is finished; nothing to do", path_.string()));
  } else if (checkpoint_) {
    const Clock& clock = checkpoint_->record().clock;
    log::line(fmt::format("resuming from {} at step {}, time {:.6g}", checkpoint_->path().string(),
                          clock.step, clock.time));
  } else {
    log::line(fmt::format("no whole checkpoint in {}; starting afresh", path_.string()));
  }
  std::vector<std::string> keys;
  for (const Change& change : changes) {
    log::line("changed: " + change.text);
    keys.push_back(change.key);
  }
  if (!finished_ || keys.empty()) return;
  log::warning(
      fmt::format("the run is finished, so the changes to {} have no effect. Raise time.end "
                  "to go on with them, or start anew with --overwrite or another --output.",
                  fmt::join(keys, ", ")));
}

RunRecord Restart::start_or_resume(Simulation& simulation) {
  const std::unique_ptr<Checkpoint> checkpoint = std::move(checkpoint_);
  if (!checkpoint) {
    simulation.start();
    simulation.inspect_start();
    return {};
  }
  RunRecord record = checkpoint->record();
  record.seconds.slowest_checkpoint =
      std::max(record.seconds.slowest_checkpoint, checkpoint_seconds_);
  if (!history_doubt_.empty())
    record.doubts[fmt::format("history gap {}", record.clock.step)] = history_doubt_;
  SavedState saved;
  saved.clock = record.clock;
  saved.fallback_cells = record.fallback_cells;
  saved.added = record.added;
  saved.fields = record.fields;
  saved.packages = record.packages;
  saved.doubts = record.doubts;
  saved.format = static_cast<int>(checkpoint->version());
  saved.rates_are_stale = physics_changed_;
  saved.leaves = checkpoint->leaves();
  saved.rates = checkpoint->rates();
  saved.state_bytes = checkpoint->state_bytes();
  saved.read_state = [&](int first, int /*count*/, std::span<std::byte> out) {
    checkpoint->read_states(first, out);
  };
  simulation.resume(saved);
  return record;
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

void Restart::open_newest() {
  std::vector<int> numbers;
  on_first_rank([&] { numbers = directory_.checkpoints(); });
  numbers.resize(ranks::reduced(static_cast<int>(numbers.size()), ranks::Reduction::max));
  ranks::broadcast(std::as_writable_bytes(std::span(numbers)));
  for (const int number : numbers) {
    try {
      checkpoint_ = std::make_unique<Checkpoint>(path_ / checkpoint_names()(number));
      return;
    } catch (const DamagedCheckpoint& error) {
      log::warning(fmt::format("{}; skipping it", error.what()));
    }
  }
}

void Restart::read_recorded_problem(const Problem& problem) {
  const std::optional<std::string> yaml = directory_.read(kProblemFile);
  if (!yaml) return;
  const fs::path path = path_ / kProblemFile;
  // The start of a file may pass for a whole one, with defaults in place of the rest.
  const auto is_start_of = [&](const std::string& whole) {
    return whole.size() > yaml->size() && whole.starts_with(*yaml);
  };
  std::string fault = "it is cut short";
  if (!is_start_of(problem.resolved_yaml) &&
      !(checkpoint_ && is_start_of(checkpoint_->problem_yaml()))) {
    try {
      recorded_ = parse_problem(*yaml, path);
      return;
    } catch (const Error& error) {
      if (!checkpoint_ || !resumes_in_place()) throw;
      fault = error.what();
    }
  }
  log::warning(fmt::format("{} is damaged, and is written anew: {}", path.string(), fault));
}

// The summary is written last, so it vouches for all other files.
bool Restart::has_finished(const Problem& problem) const {
  const std::optional<Clock> end = finishing_clock(directory_.read(kSummaryFile).value_or(""));
  if (!end || (end->time != problem.end_time && end->step != problem.max_steps)) return false;
  if (!problem.output.checkpoints || directory_.checkpoints().empty()) return true;
  return checkpoint_ && checkpoint_->record().clock.step == end->step;
}

bool Restart::resumes_in_place() const {
  const fs::path namesake = path_ / checkpoint_names()(checkpoint_->record().number);
  return fs::exists(namesake) && fs::equivalent(namesake, checkpoint_->path());
}

RewindPoint Restart::find_rewind_point(const Problem& problem) const {
  const RunRecord& record = checkpoint_->record();
  // A row between the regular ones is there only because the run ended, and now it has not.
  const bool regular_row = problem.output.has_regular_row(record.clock);
  return {.checkpoints = resumes_in_place() ? record.number + 1 : record.number,
          .snapshots = static_cast<int>(record.snapshot_times.size()),
          .last_history_step = regular_row ? record.clock.step : record.clock.step - 1,
          .analysis_times = record.analysis_times};
}

std::string Restart::doubt_history() const {
  if (!resumes_in_place() || !saved_) return "";
  const RunRecord& record = checkpoint_->record();
  const std::int64_t step = record.clock.step;
  const std::int64_t written = checkpoint_->version() == 1
                                   ? step - step % saved_->output.history_steps
                                   : record.history_step;
  const std::int64_t kept =
      split_history(directory_.read(kHistoryFile).value_or(""), step).last_kept_step;
  if (kept >= written) return "";
  return fmt::format(
      "{} is cut short, and will have a gap: its rows from step {} to {} are missing. Restore it "
      "from "
      "a copy, or resume an earlier checkpoint to write them again.",
      (path_ / kHistoryFile).string(), kept + 1, written);
}

}  // namespace dispatch
