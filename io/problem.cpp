#include "io/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "io/problem/keys.hpp"
#include "io/problem/overrides.hpp"
#include "io/problem/packages.hpp"
#include "io/problem/pitfalls.hpp"
#include "io/problem/sections.hpp"
#include "io/problem/yaml.hpp"
#include "physics/self_gravity/settings.hpp"

namespace dispatch {
namespace input {
namespace {

/// A restart must be able to read it.
void check_resolved_size(const Section& root, const Problem& problem) {
  if (problem.resolved_yaml.size() <= kMaxFileBytes) return;
  for (const Node* cause : {root.find("tables"), root.section("physics").find("sources")}) {
    if (cause == nullptr) continue;
    fail(cause->place,
         fmt::format("with {} written out, the problem is over 1 MiB. Thin the tables "
                     "out, and give many events in a file.",
                     cause->path));
  }
}

/// Takes the tree, since its nodes come to point into tables that end here.
Problem read_sections(Node tree, const std::filesystem::path& file) {
  const Section root(tree);
  Problem problem;
  problem.solver.scalars = read_added_scalars(root);
  const std::vector<Key> known = all_keys(problem.solver.scalars);
  check_keys_are_known(tree, known);
  bind_keys(tree, known);
  const Section physics = root.section("physics");
  problem.name = read_name(root, file);
  problem.solver.model = &read_equations(physics);
  const ProblemKeys entries = keys_of(*problem.solver.model, problem.solver.scalars);
  const std::vector<Key> own(entries.begin(), entries.end());
  check_keys_have_effect(tree, *problem.solver.model, own);
  bind_keys(tree, own);

  const FormulaScope units = read_units(root, file, problem);
  const FormulaScope constants = read_constants(root, file, units);
  problem.domain = read_mesh(root.section("mesh"), constants);
  problem.scheduler =
      read_scheduler(root.section("scheduler"), constants, problem.domain.dimensions);
  read_solver(root.section("solver"), problem);
  read_parameters(physics, constants, problem);
  problem.solver.has_potential = gas_attracts(physics);
  read_molecular_weight(root, constants, problem);
  read_initial_file(root.section("initial"), file, problem);
  read_initial(root.section("initial"), constants, problem);
  read_packages(root, constants, file, problem);
  check_named_formulas(root, constants, problem);
  read_cfl(root.section("solver"), constants, problem);
  follow_overridden_levels(root, constants, problem);
  read_refinement(root.section("refinement"), constants, problem);
  read_time(root.section("time"), constants, problem);
  read_inflows(root.section("mesh"), constants, problem);
  read_output(root.section("output"), constants, problem);
  check_overridden_constants(root);
  doubt_idle_constants(root, known, problem);
  check_inflow_fields(problem);
  check_packages(problem);
  choose_precision(root.section("solver"), problem);

  problem.resolved_yaml = to_yaml(root.node());
  check_resolved_size(root, problem);
  return problem;
}

}  // namespace
}  // namespace input

Problem parse_problem(const std::string& text, const std::filesystem::path& file,
                      std::span<const std::string> overrides) {
  input::Node tree = input::load_file(text, file.string());
  input::check_pitfalls(tree);
  const input::Section root(tree);  // Refuses a file that holds no keys before --set edits it.
  for (const std::string& assignment : overrides) {
    input::apply_override(tree, assignment, file.string());
  }
  return input::read_sections(std::move(tree), file);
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
