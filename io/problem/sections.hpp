// The keys and the reader of each section of a problem file. All readers throw bad_input.
#pragma once

#include "io/problem/problem_key.hpp"
#include "physics/input/values.hpp"

namespace dispatch::input {

ProblemKeys name_keys();
ProblemKeys constant_keys();
ProblemKeys table_keys();
ProblemKeys unit_keys();
ProblemKeys equation_keys(const Model& model);
ProblemKeys temperature_keys();
ProblemKeys mesh_keys();
ProblemKeys inflow_keys(const Model& model, const std::vector<std::string>& scalars);
ProblemKeys initial_keys(const Model& model, const std::vector<std::string>& scalars);
ProblemKeys solver_keys(const Model& model);
ProblemKeys scheduler_keys();
ProblemKeys time_keys();
ProblemKeys refinement_keys();
ProblemKeys output_keys();
ProblemKeys image_keys();
ProblemKeys analysis_keys();
ProblemKeys history_keys();

/// A scope without names, which has the run's units if the file has any. Needs the model.
FormulaScope read_units(const Section& root, const std::filesystem::path& problem_file,
                        Problem& problem);
/// Makes of that the scope that every number in the file is read in.
FormulaScope read_constants(const Section& root, const std::filesystem::path& problem_file,
                            FormulaScope scope);
void read_tables(const Section& tables, const std::filesystem::path& problem_file,
                 FormulaScope& constants);
/// Reads each named formula by itself, in case nothing uses it.
void check_named_formulas(const Section& root, const FormulaScope& constants,
                          const Problem& problem);
inline double usual_molecular_weight(const FormulaScope& scope) {
  return scope.base_sizes ? 0.6 : 1;
}
/// Whether a formula of the file uses the built-in `mu`.
bool uses_molecular_weight(const Section& root, const FormulaScope& constants);
/// Whether a formula in or under `node` holds `name`.
bool mentions(const Node& node, const std::string& name);
/// Refuses a constant from --set that no formula names, since it can only be a slip.
void check_overridden_constants(const Section& root);

/// Warns of one that has the name of a key, which it does not set.
void doubt_idle_constants(const Section& root, std::span<const Key> keys, Problem& problem);

const Model& read_equations(const Section& physics);
Domain read_mesh(const Section& mesh, const FormulaScope& constants);
SchedulerSettings read_scheduler(const Section& scheduler, const FormulaScope& constants,
                                 int dimensions);
std::string read_name(const Section& root, const std::filesystem::path& file);

// These fill in their part of `problem`, and may use the parts filled in by those above them.
void read_solver(const Section& solver, Problem& problem);
void read_parameters(const Section& physics, const FormulaScope& constants, Problem& problem);
void read_molecular_weight(const Section& root, const FormulaScope& constants, Problem& problem);
void read_initial_file(const Section& initial, const std::filesystem::path& problem_file,
                       Problem& problem);
void read_initial(const Section& initial, const FormulaScope& constants, Problem& problem);
void read_cfl(const Section& solver, const FormulaScope& constants, Problem& problem);
void read_inflows(const Section& mesh, const FormulaScope& constants, Problem& problem);
/// For a quick try: lowers the levels in the file that lie above a `refinement.levels` from --set.
void follow_overridden_levels(const Section& root, const FormulaScope& constants, Problem& problem);
void read_refinement(const Section& refinement, const FormulaScope& constants, Problem& problem);
void read_time(const Section& time, const FormulaScope& constants, Problem& problem);
void read_history(const Section& output, const FormulaScope& constants, Problem& problem);
void read_output(const Section& output, const FormulaScope& constants, Problem& problem);

// These need the whole problem.
/// Refuses a field that ends at a nozzle's edge, and warns of a normal one that has no effect.
void check_inflow_fields(Problem& problem);
/// Takes double precision if single is not enough and none is given; if single is, warns.
void choose_precision(const Section& solver, Problem& problem);

/// The scope of formulas in position and time.
FormulaScope space_time_scope(const FormulaScope& constants, const Problem& problem);
/// The scope of formulas that also see the state of a cell.
FormulaScope state_scope(const FormulaScope& constants, const Problem& problem);
/// Between steps they also see its derivatives, and what packages offer.
FormulaScope analysis_scope(const FormulaScope& constants, const Problem& problem);
/// Of a gas.
Formula sound_speed_squared(const Problem& problem);

/// The lower and upper corner of a box, from two lists with an entry for each axis.
std::array<Double3, 2> read_box(const Node& lower, const Node& upper, int dimensions,
                                const FormulaScope& constants);

/// Refuses `cause` if double precision could not tell the cells of `level` apart.
void check_resolution(const Node& cause, const Domain& domain, int level);

}  // namespace dispatch::input
