#include "src/command_line.hpp"

#include <CLI/CLI.hpp>

#include "io/log.hpp"
#include "io/quantities.hpp"
#include "src/commands/bench.hpp"
#include "src/commands/check.hpp"
#include "src/commands/keys.hpp"
#include "src/commands/run.hpp"
#include "src/commands/schema.hpp"
#include "src/commands/version.hpp"

namespace dispatch {
namespace {

/// An option whose text `parse` turns into a value, or into nothing if it is not as `advice` says.
template <class Value, class Parse>
CLI::Option* add_parsed(CLI::App& command, const std::string& flag, Value& value, Parse parse,
                        const std::string& advice, const std::string& description) {
  const auto store = [=, &value](const std::string& text) {
    const auto parsed = parse(text);
    if (!parsed) throw CLI::ValidationError(flag + " = '" + text + "', but it takes " + advice);
    value = *parsed;
  };
  return command.add_option_function<std::string>(flag, store, description);
}

template <class Value>
void add_choice(CLI::App& command, const std::string& flag, Value& value,
                const std::vector<std::pair<std::string, Value>>& choices,
                const std::string& description) {
  const auto parse = [choices](const std::string& text) -> std::optional<Value> {
    for (const auto& [word, choice] : choices) {
      if (word == text) return choice;
    }
    return {};
  };
  std::string words;
  for (const auto& choice : choices) words += (words.empty() ? "" : "|") + choice.first;
  add_parsed(command, flag, value, parse, words, description)->type_name(words);
}

std::optional<std::string> parse_path(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

void add_problem(CLI::App& command, std::string& file, std::vector<std::string>& overrides) {
  command.add_option("problem", file, "The problem file")->required()->type_name("FILE");
  command.add_option("--set", overrides, "Act as if the file said this; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_device(CLI::App& command, DeviceChoice& device, const std::string& description) {
  add_choice<DeviceChoice>(
      command, "--device", device,
      {{"auto", DeviceChoice::automatic}, {"cpu", DeviceChoice::cpu}, {"gpu", DeviceChoice::gpu}},
      description);
}

void add_gpu_aware_mpi(CLI::App& command, GpuAwareMpi& choice) {
  add_choice<GpuAwareMpi>(
      command, "--gpu-aware-mpi", choice,
      {{"auto", GpuAwareMpi::automatic}, {"on", GpuAwareMpi::on}, {"off", GpuAwareMpi::off}},
      "Whether to hand GPU memory straight to MPI");
}

CLI::App* add_run(CLI::App& program, RunOptions& options) {
  CLI::App& run = *program.add_subcommand("run", "Run a problem");
  add_problem(run, options.problem_file, options.overrides);
  add_parsed(run, "--output", options.directory, parse_path, "a directory",
             "Write here instead of in output.directory")
      ->type_name("DIR");
  CLI::Option* overwrite =
      run.add_flag("--overwrite", options.overwrite, "Remove the files of an earlier run first");
  add_parsed(run, "--restart", options.restart, parse_path, "auto or a checkpoint",
             "Resume from the newest whole checkpoint, or from this one")
      ->type_name("auto|FILE")
      ->excludes(overwrite);
  add_device(run, options.device, "Where to compute; auto takes a GPU if there is one");
  add_parsed(run, "--wall-time", options.wall_seconds, parse_duration,
             "[D-]HH:MM:SS, such as 01:30:00",
             "Checkpoint and stop within this time; by default, before the Slurm job ends")
      ->type_name("[D-]HH:MM:SS");
  add_gpu_aware_mpi(run, options.gpu_aware_mpi);
  add_parsed(run, "--memory-limit", options.memory_limit, parse_size,
             "a size, such as 4GiB or 500MB", "The most memory for each rank's mesh and fields")
      ->type_name("SIZE");
  return &run;
}

CLI::App* add_check(CLI::App& program, CheckOptions& options) {
  CLI::App& check = *program.add_subcommand("check", "Validate a problem and say what it needs");
  add_problem(check, options.problem_file, options.overrides);
  check.add_option("--ranks", options.ranks, "Plan for this many ranks")
      ->check(CLI::Range(1, 1 << 24));
  add_device(check, options.device, "Plan for this processor, which need not be present");
  return &check;
}

CLI::App* add_keys(CLI::App& program, std::string& prefix) {
  CLI::App& keys = *program.add_subcommand("keys", "Describe the keys of a problem file");
  keys.add_option("prefix", prefix, "Only those that begin with this, such as physics.cooling")
      ->type_name("PREFIX");
  return &keys;
}

CLI::App* add_bench(CLI::App& program, BenchOptions& options) {
  CLI::App& bench = *program.add_subcommand("bench", "Measure how best to feed this machine");
  bench::Choices& choices = options.choices;
  bench
      .add_option("study", options.study,
                  "One of " + study_names() + "; by default all but the last two")
      ->type_name("STUDY");
  bench.add_option("--cells", choices.cells, "Cells along an edge of the mesh")->type_name("N");
  bench.add_option("--rows", choices.rows, "For physics: only these features or jobs")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_choice(bench, "--equations", choices.equations, {{"hydro", "hydro"}, {"mhd", "mhd"}},
             "What to solve; by default hydro, and for speed and physics both");
  add_choice(bench, "--precision", choices.precision,
             {{"single", "single"}, {"double", "double"}, {"mixed", "mixed"}},
             "By default single, and for speed both");
  bench
      .add_option("--bandwidth", choices.gigabytes_per_second,
                  "For halo: of the imitated network, in GB/s")
      ->check(CLI::Range(1e-3, 1e6))
      ->capture_default_str();
  bench
      .add_option("--delay", choices.delay_microseconds,
                  "For halo: of the imitated network, in microseconds")
      ->check(CLI::Range(0.0, 1e5))
      ->capture_default_str();
  add_device(bench, options.device, "Where to compute; auto takes a GPU if there is one");
  add_gpu_aware_mpi(bench, options.gpu_aware_mpi);
  add_parsed(bench, "--output", choices.directory, parse_path, "a directory",
             "Write tables and plots here instead of in out/bench")
      ->type_name("DIR");
  return &bench;
}

}  // namespace

Status execute_command_line(int count, const char* const* arguments,
                            const std::function<void(const RankNeeds&)>& start) {
  CLI::App program("Hydrodynamics and MHD on adaptive meshes, on CPUs and GPUs.", "dispatch");
  program.set_version_flag("--version", version_text());
  program.require_subcommand(0, 1);
  RunOptions run_options;
  run_options.arguments.assign(arguments, arguments + count);
  CheckOptions check_options;
  std::string key_prefix;
  BenchOptions bench_options;
  const CLI::App* run = add_run(program, run_options);
  const CLI::App* check = add_check(program, check_options);
  const CLI::App* keys = add_keys(program, key_prefix);
  const CLI::App* schema =
      program.add_subcommand("schema", "Print a JSON Schema of the problem file, for editors");
  const CLI::App* bench = add_bench(program, bench_options);
  try {
    program.parse(count, arguments);
  } catch (const CLI::Success& request) {
    start({});
    log::line(dynamic_cast<const CLI::CallForVersion*>(&request) != nullptr ? request.what()
                                                                            : program.help());
    return Status::finished;
  } catch (const CLI::ParseError& error) {
    start({});
    throw SharedError(Status::bad_input, std::string(error.what()) + ". See dispatch --help.");
  }
  start(run->parsed()     ? RankNeeds{true, false, run_options.device}
        : bench->parsed() ? RankNeeds{true, bench_options.study == "halo", bench_options.device}
                          : RankNeeds{});
  if (run->parsed()) return run_command(run_options);
  if (check->parsed()) return check_command(check_options);
  if (keys->parsed()) return keys_command(key_prefix);
  if (schema->parsed()) return schema_command();
  if (bench->parsed()) return bench_command(bench_options);
  throw SharedError(Status::bad_input, "no command was given.\n" + program.help());
}

}  // namespace dispatch
