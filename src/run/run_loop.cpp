#include "src/run/run_loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/log.hpp"
#include "io/quantities.hpp"
#include "patches/platform/ranks.hpp"
#include "src/simulation/step_collapse.hpp"
#include "src/simulation/watch.hpp"

namespace dispatch {

RunLoop::RunLoop(const Problem& problem, Simulation& simulation, const Placement& placement,
                 Outputs& outputs, const StopRequests& stop_requests, double setup_seconds)
    : problem_(problem),
      simulation_(simulation),
      placement_(placement),
      outputs_(outputs),
      stop_requests_(stop_requests),
      setup_seconds_(setup_seconds),
      progress_(problem, simulation, outputs.seconds().stepping) {}

Status RunLoop::run(const std::string& resume_command) {
  log::line(fmt::format("set up {} patches in {:.3g} s; writing to {}{}",
                        count_text(simulation_.patch_count()), setup_seconds_,
                        problem_.output.directory.string(), progress_.mesh_text()));
  try {
    outputs_.write_opening();
    if (const int cause = take_steps(); cause != 0) {
      stop(cause, resume_command);
      return Status::resumable;
    }
    conclude();
    return Status::finished;
  } catch (const SharedError& error) {
    record_shared_failure(error);
    throw;
  } catch (const Error& error) {
    record_own_failure(error);
    throw;
  } catch (const std::bad_alloc&) {
    record_own_failure(Error(Status::out_of_memory, "the host ran out of memory"));
    throw;
  }
}

bool RunLoop::finished() const {
  const Clock& clock = simulation_.clock();
  return must_stop_ || clock.time >= problem_.end_time ||
         (problem_.max_steps && clock.step >= *problem_.max_steps);
}

// Requests to stop are heard only after a step, so that every job of a chain gets somewhere.
int RunLoop::take_steps() {
  must_stop_ = simulation_.must_stop();
  while (!finished()) {
    step();
    must_stop_ = simulation_.must_stop();
    const Agenda agenda = agree();
    if (agenda.report || finished()) progress_.report(outputs_.seconds().stepping);
    if (finished()) break;
    if (agenda.stop_cause != 0) return agenda.stop_cause;
    if (!agenda.files_busy) outputs_.finish_files();
    if (agenda.checkpoint) outputs_.write_checkpoint();
  }
  return 0;
}

void RunLoop::step() {
  const Stopwatch stopwatch;
  try {
    simulation_.step(outputs_.next_time());
  } catch (const SharedError& error) {
    const auto* savable = dynamic_cast<const SavableFailure*>(&error);
    if (savable == nullptr && error.status() != Status::out_of_memory) throw;
    outputs_.write_due();
    outputs_.write_checkpoint();
    throw SharedError(
        error.status(),
        fmt::format("{}\nThe run is saved in {}. With {}, resume it by --restart auto.",
                    error.what(), outputs_.last_checkpoint().string(),
                    savable != nullptr ? savable->remedy : "more memory"));
  }
  outputs_.write_due();
  slowest_step_ = std::max(slowest_step_, stopwatch.seconds());
}

// Watches and signals differ between ranks. One reduction settles all that depends on them.
RunLoop::Agenda RunLoop::agree() const {
  std::array<int, 4> votes{stop_requests_.cause(slowest_step_ + outputs_.checkpoint_seconds()),
                           outputs_.checkpoint_due(), progress_.due(), outputs_.busy()};
  ranks::reduce(std::span<int>(votes), ranks::Reduction::max);
  return {votes[0], votes[1] != 0, votes[2] != 0, votes[3] != 0};
}

void RunLoop::conclude() {
  outputs_.write_closing();
  const std::string cause = must_stop_ ? problem_.stop->source + " holds" : "";
  if (must_stop_) log::line(cause);
  const Summary result = summary(Status::finished, cause);
  write_summary(result);
  log::repeat_doubts();
  simulation_.watch().log_final_sizes();
  log::line(
      fmt::format("finished at step {}, time {:.6g}: {} cell updates in {:.3g} s, {:.3g} ns each{}",
                  result.clock.step, result.clock.time, count_text(result.clock.cell_updates),
                  result.seconds.stepping, result.ns_per_cell_update(), progress_.mesh_text()));
}

void RunLoop::stop(int cause, const std::string& resume_command) {
  outputs_.write_checkpoint();
  outputs_.write_last_images();
  const std::string message = "stopped by " + StopRequests::describe(cause);
  write_summary(summary(Status::resumable, message));
  log::repeat_doubts();
  log::line(fmt::format("{} at step {}, time {:.6g}, and saved in {}. Resume with:\n{}", message,
                        simulation_.clock().step, simulation_.clock().time,
                        outputs_.last_checkpoint().string(), resume_command));
}

// A second failure, such as a disk that is still full, must not hide the first.
void RunLoop::record_shared_failure(const Error& failure) {
  const auto attempt = [](const auto& work) {
    try {
      work();
    } catch (const SharedError& error) {
      log::warning(error.what());
    }
  };
  log::repeat_doubts();
  if (failure.status() != Status::io_failure) attempt([&] { outputs_.finish_files(); });
  if (failure.status() == Status::numerical_failure) attempt([&] { outputs_.write_last_images(); });
  attempt([&] { write_summary(summary(failure.status(), failure.what())); });
}

void RunLoop::record_own_failure(const Error& failure) const {
  try {
    replace_text(problem_.output.directory / kSummaryFile,
                 summary_json(summary(failure.status(), failure.what())));
  } catch (const std::exception& error) {
    log::warning(error.what());
  }
}

Summary RunLoop::summary(Status status, const std::string& message) const {
  const Device& device = placement_.device();
  return {.status = status,
          .message = message,
          .warnings = log::warnings(),
          .name = problem_.name,
          .units = problem_.units,
          .files = file_units(problem_),
          .histograms = phase_diagram_names(problem_),
          .clock = simulation_.clock(),
          .setup_seconds = setup_seconds_,
          .seconds = outputs_.seconds(),
          .output_costs = outputs_.costs(),
          .peak_memory_bytes = device.peak_bytes(),
          .on_gpu = device.is_gpu(),
          .device_name = device.name(),
          .ranks = ranks::count(),
          .threads = placement_.threads(),
          .patches_per_level = simulation_.patches_per_level(),
          .patches_per_step_class = simulation_.patches_per_step_class()};
}

void RunLoop::write_summary(Summary summary) const {
  summary.peak_memory_bytes =
      ranks::reduced(static_cast<std::int64_t>(summary.peak_memory_bytes), ranks::Reduction::max);
  on_first_rank(
      [&] { replace_text(problem_.output.directory / kSummaryFile, summary_json(summary)); });
}

}  // namespace dispatch
