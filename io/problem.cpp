#include "io/problem.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "io/problem/keys.hpp"
#include "io/problem/overrides.hpp"
#include "io/problem/pitfalls.hpp"
#include "io/problem/sections.hpp"
#include "io/problem/yaml.hpp"

namespace dispatch {
namespace input {
namespace {

Problem read_sections(const Section& root, const std::filesystem::path& file) {
  Problem problem;
  problem.solver.scalars = read_scalars(root);
  check_keys_are_known(root.node(), problem.solver.scalars);
  problem.solver.fractions = read_fractions(root, problem.solver.scalars);
  problem.name = read_name(root, file);
  problem.solver.model = &read_equations(root.section("physics"));
  check_keys_have_effect(root.node(), *problem.solver.model, problem.solver.scalars);

  const FormulaScope units = read_units(root, problem);
  const FormulaScope constants = read_constants(root.section("constants"), units);
  problem.domain = read_mesh(root.section("mesh"), constants);
  problem.scheduler = read_scheduler(root.section("scheduler"), constants);
  read_solver(root.section("solver"), constants, problem);
  read_parameters(root.section("physics"), constants, problem);
  read_molecular_weight(root, constants, problem);
  read_initial_file(root.section("initial"), file, problem);
  read_initial(root.section("initial"), constants, problem);
  read_gravity(root.section("physics"), constants, problem);
  read_cooling(root.section("physics"), constants, file, problem);
  read_driving(root.section("physics"), constants, problem);
  read_refinement(root.section("refinement"), constants, problem);
  read_time(root.section("time"), constants, problem);
  read_inflows(root.section("mesh"), constants, problem);
  read_output(root.section("output"), constants, problem);
  check_overridden_constants(root);
  doubt_idle_constants(root, problem);
  check_inflow_fields(problem);
  check_cooling_factor(problem);
  choose_precision(root.section("solver"), problem);

  problem.resolved_yaml = to_yaml(root.node());
  return problem;
}

}  // namespace
}  // namespace input

Problem parse_problem(const std::string& text, const std::filesystem::path& file,
                      std::span<const std::string> overrides) {
  input::Node tree = input::load_file(text, file.string());
  input::check_pitfalls(tree);
  const input::Section root(tree);
  for (const std::string& assignment : overrides) {
    input::apply_override(tree, assignment, file.string());
  }
  return input::read_sections(root, file);
}

Problem read_problem(const std::filesystem::path& file, std::span<const std::string> overrides) {
  std::string text(input::kMaxFileBytes + 1,
                   '\0');  // One more, to notice a file that is too large.
  std::ifstream stream(file, std::ios::binary);
  stream.read(text.data(), std::ssize(text));
  if (!stream.is_open() || stream.bad()) {
    input::fail(file.string(), fmt::format("cannot read this problem file: {}.",
                                           std::generic_category().message(errno)));
  }
  text.resize(stream.gcount());
  return parse_problem(text, file, overrides);
}

}  // namespace dispatch
