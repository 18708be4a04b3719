#include "src/commands/run.hpp"

#include <fmt/format.h>
#include <yaml-cpp/emitter.h>

#include "io/log.hpp"
#include "patches/platform/ranks.hpp"
#include "src/commands/version.hpp"
#include "src/run/restart.hpp"
#include "src/run/resume_command.hpp"
#include "src/run/run_loop.hpp"

namespace dispatch {
namespace {

/// --output is an override like any other, so that problem.yaml records it.
Problem read_with_options(const RunOptions& options, const std::string& precision = "") {
  std::vector<std::string> overrides = options.overrides;
  if (!precision.empty()) overrides.push_back("solver.precision=" + precision);
  if (options.directory) {
    YAML::Emitter quoted;
    quoted << YAML::DoubleQuoted << *options.directory;
    overrides.push_back(std::string("output.directory=") + quoted.c_str());
  }
  Problem problem;
  ranks::together([&] { problem = read_problem(options.problem_file, overrides); });
  // YAML holds only UTF-8, and a path need not be that.
  if (options.directory) problem.output.directory = *options.directory;
  return problem;
}

/// Refuses a directory that is taken. Writes nothing that lasts.
void claim(RunDirectory& directory, const RunOptions& options) {
  directory.lock();
  if (!options.overwrite && !options.restart) directory.require_vacant();
}

/// The first thing that writes, so a problem that cannot start leaves no trace.
void prepare(RunDirectory& directory, const RunOptions& options, const Problem& problem,
             const RewindPoint& point) {
  std::filesystem::create_directories(problem.output.directory);
  claim(directory, options);  // Another run may have come during the set-up.
  if (options.overwrite) directory.remove_run_files();
  directory.rewind(point);
  directory.record_problem(problem.resolved_yaml);
}

}  // namespace

Status run_command(const RunOptions& options) {
  const Stopwatch since_launch;
  const StopRequests stop_requests(options.wall_seconds);
  Problem problem = read_with_options(options);
  Placement placement(options.device, options.gpu_aware_mpi);
  placement.use_few_threads_beside_a_gpu();
  if (options.memory_limit) placement.device().limit_memory(*options.memory_limit);

  RunDirectory directory(problem.output.directory, problem.name);
  on_first_rank([&] { claim(directory, options); });
  Restart restart(options.restart, problem, directory);
  const std::string& precision = restart.precision();
  if (!problem.precision_is_given && !precision.empty() &&
      precision != problem.solver.precision_word()) {
    problem = read_with_options(options, precision);
    problem.notes.push_back(fmt::format("keeping the run's {} precision", precision));
  }
  log::line(version_text());
  log::line(problem_text(problem));
  restart.match(problem);
  if (restart.run_is_finished()) return Status::finished;
  log_remarks(problem);
  placement.log();

  Simulation simulation(problem, placement.device(), {placement.direct_mpi()});
  const RunRecord record = restart.start_or_resume(simulation);
  on_first_rank([&] { prepare(directory, options, problem, restart.rewind_point()); });
  Outputs outputs(problem, simulation, placement.device(), directory, record);
  RunLoop loop(problem, simulation, placement, outputs, stop_requests, since_launch.seconds());
  return loop.run(resume_command(launcher_words(), options.arguments));
}

}  // namespace dispatch
