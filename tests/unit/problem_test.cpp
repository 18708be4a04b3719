// What the reader makes of particular files, good and bad.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "physics/gravity/settings.hpp"
#include "tests/unit/problem_samples.hpp"

namespace dispatch::samples {
namespace {

std::vector<double> initial_state(const Problem& problem, const Double3& position) {
  std::vector<double> state;
  for (const Formula& formula : problem.initial.variables) {
    state.push_back(formula({.position = position}));
  }
  return state;
}

void expect_in(const std::string& message, const std::string& part) {
  EXPECT_NE(message.find(part), std::string::npos) << message << "\nlacks\n" << part;
}

/// Each case is a --set, and a part of the message that must refuse it.
void expect_refused(const std::string& text,
                    const std::vector<std::pair<const char*, const char*>>& cases) {
  for (const auto& [assignment, part] : cases) {
    SCOPED_TRACE(assignment);
    const std::string message = refusal(text, {assignment});
    EXPECT_TRUE(message.starts_with("case.yaml")) << message;
    expect_in(message, part);
  }
}

TEST(ProblemFile, MissingKeysTakeTheirDefaults) {
  const Problem problem = parse(kSmallest);
  EXPECT_EQ(problem.name, "case");
  EXPECT_EQ(problem.solver.model->name, "hydro");
  EXPECT_EQ(problem.solver.parameters.at("gamma"), 5.0 / 3);
  EXPECT_EQ(problem.solver.riemann, "hllc");
  EXPECT_EQ(problem.solver.limiter, Limiter::mc);
  EXPECT_EQ(problem.solver.precision, Precision::float32);
  EXPECT_EQ(problem.cfl, 0.8);
  EXPECT_EQ(problem.domain.cells, (Long3{32, 16, 1}));
  EXPECT_EQ(problem.domain.upper, (Double3{1, 1, 1}));
  EXPECT_EQ(problem.domain.boundary[1][1], Boundary::periodic);
  EXPECT_EQ(initial_state(problem, {}), (std::vector<double>{1, 0, 0, 0, 2}));
  EXPECT_EQ(problem.stepping, Stepping::global);
  EXPECT_EQ(problem.output.directory, "out/case");
  EXPECT_TRUE(problem.output.snapshots && problem.output.checkpoints);
  EXPECT_EQ(parse(kSmallest, {"physics.equations=mhd"}).solver.riemann, "hlld");
}

TEST(ProblemFile, MeshAndSettingsReachTheirFields) {
  const Problem problem = parse(kFullMhd);
  const Domain& domain = problem.domain;
  EXPECT_EQ(std::tuple(domain.dimensions, domain.patch), std::tuple(3, 24));
  EXPECT_EQ(domain.lower, (Double3{-1, -2, -3}));
  EXPECT_EQ(domain.boundary[0], (std::array{Boundary::outflow, Boundary::outflow}));
  EXPECT_EQ(domain.boundary[1], (std::array{Boundary::reflect, Boundary::reflect_normal_field}));
  EXPECT_EQ(problem.solver.precision, Precision::float64);
  EXPECT_EQ(problem.solver.limiter, Limiter::minmod);
  EXPECT_EQ(std::tuple(problem.scheduler.bunch, problem.scheduler.streams), std::tuple(64, 3));
  EXPECT_TRUE(problem.scheduler.graphs);
  EXPECT_EQ(std::tuple(problem.end_time, problem.max_steps), std::tuple(2, 100));
  EXPECT_EQ(problem.output.snapshot_interval, 0.25);
  EXPECT_EQ(problem.output.history_steps, 5);
  EXPECT_EQ(problem.output.checkpoint_steps, 20);

  const Problem quiet = parse(kSmallest, {"output={snapshots: none, checkpoints: none}"});
  EXPECT_FALSE(quiet.output.snapshots || quiet.output.checkpoints);
  EXPECT_EQ(parse(kSmallest, {"mesh.boundary=reflect"}).domain.boundary[2][0], Boundary::periodic);
}

TEST(ProblemFile, RefinementReachesItsFields) {
  const Refinement refinement = parse(kFullMhd).refinement;
  const Criterion& jump = refinement.criteria.at(0);
  const Criterion& value = refinement.criteria.at(1);
  const FormulaPoint point{.level = 100, .state = {1, 2, 3, 4, 5, 6, 7, 8}};
  EXPECT_EQ(std::tuple(jump.jump, jump.value(point), jump.scale, jump.max_level),
            std::tuple(true, 5, 0.01, 2));
  EXPECT_EQ(std::tuple(jump.refine_above, jump.coarsen_below), std::tuple(0.2, 0.04));
  EXPECT_EQ(std::tuple(value.jump, value.value(point), value.max_level), std::tuple(false, 107, 3));
  EXPECT_EQ(refinement.regions.at(0).upper, (Double3{0.25, 0.5, 4}));
  EXPECT_EQ(refinement.regions.at(0).level, 1);
  EXPECT_EQ(parse(kFullMhd, {"time.stepping=null"}).stepping, Stepping::local);
  EXPECT_EQ(parse(kSmallest, {"time.stepping=local"}).stepping, Stepping::local);
}

TEST(ProblemFile, LaterRegionsOverrideEarlierOnes) {
  const Problem problem = parse(kFullMhd, {"initial.regions[1]={where: y > 0, pressure: 13}"});
  using State = std::vector<double>;
  EXPECT_EQ(initial_state(problem, {-1, -1, 0}), (State{2, 3, 4, 5, 2, 0.5, 1, 0}));
  EXPECT_EQ(initial_state(problem, {1, -1, 0}), (State{6, 8, 9, 10, 7, 0.5, 11, 12}));
  EXPECT_EQ(initial_state(problem, {1, 1, 0}), (State{6, 8, 9, 10, 13, 0.5, 11, 12}));
  EXPECT_EQ(problem.initial.vector_potential[0]({.position = {1, 2, 3}}), 3);
  EXPECT_EQ(problem.initial.vector_potential[2]({.position = {-1, 2, 3}}), 2);
  EXPECT_EQ(problem.initial_sources.at(0),
            "case.yaml:17: initial.density = 1 + x^2 "
            "(with initial.regions[0].density = 6 at case.yaml:24)");
}

TEST(ProblemFile, ScalarsGravityAndInflowsReachTheirFields) {
  const Problem problem = parse(kFullWind);
  using State = std::vector<double>;
  EXPECT_EQ(initial_state(problem, {0.25, 0, 0}), (State{1, 0, 0, 0, 1, 0, 0, 0, 0.25, 0}));
  EXPECT_EQ(problem.initial_sources.size(), 10);
  EXPECT_TRUE(problem.solver.dual_energy);
  EXPECT_EQ(problem.find<GravitySettings>()->field()[1]({.time = 4}), 8);
  EXPECT_FALSE(parse(kSmallest).find<GravitySettings>());

  EXPECT_EQ(problem.domain.boundary[0], (std::array{Boundary::reflect, Boundary::outflow}));
  EXPECT_FALSE(problem.surroundings.inflows[0][1]);
  const Inflow inflow = problem.surroundings.inflows[0][0].value();
  State state;
  for (const Formula& formula : inflow.variables) state.push_back(formula({{0, 0.5, 0}, 1}));
  EXPECT_EQ(state, (State{3, 4, 0.5, 0, 3, 0, 0, 5, 0, 0.5}));
  EXPECT_EQ(inflow.variables[0]({{0, 0.125, 0}}), 6);
  EXPECT_EQ(inflow.where({{0, 0.875, 0}}), 0);

  const Problem both = parse(kSmallest, {"mesh.boundary.y={density: 1, pressure: 1}"});
  EXPECT_EQ(both.domain.boundary[1], (std::array{Boundary::outflow, Boundary::outflow}));
  EXPECT_EQ(both.surroundings.inflows[1][1].value().where({}), 1);
}

TEST(ProblemFile, UnitsAreChosenSoThatTheStateIsNearOne) {
  std::mt19937 random(11);
  const auto decades = [&](int from, int to, const char* unit) {
    return "1e" + std::to_string(from + static_cast<int>(random() % (to - from))) + " " + unit;
  };
  for (int trial = 0; trial < 100; ++trial) {
    const std::string width = decades(-4, 27, "cm");
    const Problem problem =
        parse(kSmallest, {fmt::format("mesh.upper=[{0}, {0}]", width), "time.end=1 s",
                          "initial={density: " + decades(-32, 15, "g/cm^3") +
                              ", temperature: " + decades(0, 10, "K") + "}"});
    SCOPED_TRACE(problem.resolved_yaml);
    const std::vector<double> state = initial_state(problem, {});
    EXPECT_LE(std::abs(std::log10(problem.domain.upper[0])), 3.4);
    EXPECT_LE(std::abs(std::log10(state[0])), 4);
    EXPECT_LE(std::abs(std::log10(state[4] / state[0])), 4);
    EXPECT_EQ(initial_state(parse(problem.resolved_yaml), {}), state);
  }
}

TEST(ProblemFile, ATemperatureGivesThePressureAtTheLocalDensity) {
  const Problem problem = parse(
      kSmallest, {"initial={density: 2, temperature: 3, regions: [{where: x > 0, density: 4}]}",
                  "physics.mean_molecular_weight=0.5", "output.history.sums.heat=temperature"});
  EXPECT_EQ(initial_state(problem, {-1, 0, 0})[4], 12);
  EXPECT_EQ(initial_state(problem, {1, 0, 0})[4], 24);
  EXPECT_EQ(problem.output.history_sums.at(0).integrand({.state = {4, 0, 0, 0, 24}}), 3);
}

TEST(ProblemFile, AnyNumberOfRegionsFitsTheStack) {
  std::vector<std::string> regions{"initial.regions=[]"};
  for (int i = 0; i < 200; ++i) {
    const std::string n = std::to_string(i);
    regions.push_back(std::string("initial.regions.").append(n).append("={where: x > ").append(n));
    regions.back().append(", density: ").append(n).append("}");
  }
  const Formula density = parse(kSmallest, regions).initial.variables.at(0);
  ASSERT_LE(density.stack_needed(), kFormulaStack);
  EXPECT_EQ(density({.position = {150.5, 0, 0}}), 150);
}

TEST(ProblemFile, TheNameStaysText) {
  for (const std::string name : {"007", "1e3", "true", "2024-01-02", "run 1 (hot)"}) {
    const Problem problem = parse(kSmallest, {"name=" + name});
    EXPECT_EQ(problem.name, name);
    expect_in(problem.resolved_yaml, "name: \"" + name + '"');
  }
}

TEST(ProblemFile, HowAFileWasSavedDoesNotMatter) {
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : kFullMhd) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  const std::string clean = parse(kFullMhd).resolved_yaml;
  EXPECT_EQ(parse(windows).resolved_yaml, clean);
  EXPECT_EQ(parse("---\n" + kFullMhd + "...\n").resolved_yaml, clean);
  EXPECT_EQ(parse(kFullMhd.substr(0, kFullMhd.size() - 1)).resolved_yaml, clean);
}

TEST(ProblemFile, AnOverrideActsLikeAnEdit) {
  EXPECT_EQ(parse(kSmallest, {"solver.cfl=0.1", "solver.cfl=0.3"}).resolved_yaml,
            parse(kSmallest + "solver: {cfl: 0.3}").resolved_yaml);
  EXPECT_EQ(parse(kFullMhd, {"constants.b0=3"}).initial.variables.at(6)({}), 6);
  EXPECT_EQ(parse(kSmallest, {"mesh.cells.1=64"}).domain.cells[1], 64);
  EXPECT_EQ(parse(kSmallest, {"initial.density=if(x == 0, 4, 5)"}).initial.variables[0]({}), 4);
  EXPECT_EQ(parse(kFullMhd, {"refinement=null"}).refinement.levels, 0);
  EXPECT_TRUE(parse(kSmallest, {"output.snapshots=none", "output.snapshots.every=1"})
                  .output.snapshot_interval);
}

TEST(BadInput, OverridesThatCannotApply) {
  expect_refused(kFullMhd, {{"solver.cfl=2", "case.yaml (--set): solver.cfl = 2, but"},
                            {"solver.cfl", "is not KEY=VALUE"},
                            {"solver..cfl=1", "is not KEY=VALUE"},
                            {"solver.cfl=", "solver.cfl = (nothing)"},
                            {"solver.clf=null", "a key that the file does not have"},
                            {"mesh.cells=[1,", "not valid YAML"},
                            {"mesh.cells[7]=16", "index 3 adds an entry"},
                            {"mesh.cells.x=16", "is a list"},
                            {"time.end[0]=1", "is not a list"},
                            {"time.end.x=1", "is a single value"},
                            {"constants.B0=1", "Did you mean `b0`?"}});
}

TEST(BadInput, Values) {
  expect_refused(kSmallest, {{"mesh.cells=[100, 16]", "nearest counts are 96 and 112"},
                             {"mesh.cells=[8]", "nearest count is 16"},
                             {"mesh.patch=24", "mesh.patch = 24 at case.yaml (--set)"},
                             {"mesh.patch=20", "16, 24, 32 or 40"},
                             {"mesh.cells=64", "as in [256]"},
                             {"mesh.cells=[16, 16, 16, 16]", "one, two or three"},
                             {"mesh.cells=[-16]", "whole number from 1"},
                             {"mesh.cells=[16.5]", "whole number from 1"},
                             {"mesh.cells=[2^64]", "whole number from 1"},
                             {"mesh.cells=[2^40, 2^40, 2^40]", "2^30 patches"},
                             {"mesh.lower=[0]", "a list of 2"},
                             {"mesh.lower=[0, 1]", "above mesh.lower[1] = 1"},
                             {"mesh.lower=[0, 1 - 1e-15]", "cannot be told apart"},
                             {"mesh.boundary={x: [periodic, outflow]}", "both sides or on neither"},
                             {"mesh.boundary=[outflow, reflect]", "name the axes"},
                             {"mesh.boundary=Outflo", "Did you mean `outflow`?"},
                             {"physics.gamma=1", "use 5/3"},
                             {"physics.gamma=1 + 1e-9", "single precision rounds"},
                             {"solver.riemann=hlld", "The choices are hllc and hll"},
                             {"solver.cfl=1.01", "unstable above 1"},
                             {"solver.cfl=0", "greater than 0"},
                             {"scheduler.bunch=2^32 + 1", "from 1 to 4096"},
                             {"time.end=1/0", "finite"},
                             {"time.end=-1", "0 or more"},
                             {"time.end=null", "time.end is required"},
                             {"initial.pressure=null", "initial.pressure is required"},
                             {"initial.velocity=[1, 0]", "a list of 3"},
                             {"initial.density=1 + sin(x", "\n  1 + sin(x\n         ^"},
                             {"constants={a: b, b: 1}", "`b` is not defined"},
                             {"constants={2a: 1}", "no digit first"},
                             {"name=../up", "no /"},
                             {"output.directory=~/out", "only a shell"},
                             {"output.snapshots=0.1", "like {every: 0.05}"},
                             {"output.snapshots.every=1e-30", "the clock cannot count"},
                             {"output.history=none", "like {steps: 10}"},
                             {"output.checkpoints={steps: 1, minutes: 1}", "one of the two"}});
  EXPECT_EQ(refusal(kSmallest, {"mesh.cells=[2^14, 2^14, 2^14]"}), "accepted");
}

TEST(BadInput, KeysWithoutEffect) {
  expect_refused(kSmallest, {{"initial.magnetic=[1, 0, 0]", "set physics.equations to mhd"},
                             {"physics.diffusivity=1", "set physics.equations to heat"},
                             {"mesh.boundary.z=outflow", "no effect in 2D"},
                             {"initial.density=1 + z", "`z` has no meaning in 2D"},
                             {"initial.regions=[{where: x < 1}]", "sets no variable"},
                             {"initial.regions=[{where: 2 < 1, density: 2}]", "holds nowhere"},
                             {"refinement.levels=1", "nothing says where to refine"}});
  expect_refused(kFullHeat, {{"solver.limiter=mc", "no effect on the heat equations"},
                             {"physics.gamma=2", "hydro or mhd"},
                             {"physics.diffusivity=null", "positive diffusivity"}});
  const auto with_potential = [](const std::string& potential) {
    return refusal(kSmallest, {"physics.equations=mhd", "mesh.cells=[16]",
                               "initial.vector_potential=" + potential});
  };
  expect_in(with_potential("[r, 0, 0]"), "A_x has no curl");
  expect_in(with_potential("[0, 1, 0]"), "A_y has no curl");
  EXPECT_EQ(with_potential("[0, x, r]"), "accepted");
}

TEST(BadInput, ScalarsGravityInflowsAndSums) {
  expect_refused(kSmallest, {{"physics.scalars=[a, b, c, d, e, f, g, h, i]", "up to 8"},
                             {"physics.scalars=[a, a]", "twice"},
                             {"physics.scalars=[2a]", "no digit first"},
                             {"physics.scalars=[dens]", "taken"},
                             {"physics.scalars=[velocity]", "taken"},
                             {"physics.scalars=[regions]", "taken"},
                             {"physics.scalars=[t]", "taken"},
                             {"physics.scalars=[floor]", "taken"},
                             {"physics.gravity=[0, 0, -1]", "no z axis"},
                             {"physics.gravity=[1/0, 0, 0]", "finite"},
                             {"mesh.boundary.x={density: 1}", "pressure is required"}});
  expect_refused(kFullWind, {{"constants.cloud=1", "a constant has that name"},
                             {"initial.clowd=1", "Did you mean `cloud`?"},
                             {"mesh.boundary.x[0].pressure=0.5 - y", "must be positive"},
                             {"mesh.boundary.x[0].metals=log(x)", "must be finite"},
                             {"mesh.boundary.x[0].vector_potential=[0, 0, y]", "Only `initial`"},
                             {"mesh.boundary.x[0].where=null", "no effect without `where`"},
                             {"mesh.boundary.x[0].where=0", "holds nowhere"},
                             {"mesh.boundary.x[0].elsewhere=periodic", "not a choice"},
                             {"mesh.boundary.x[1]=periodic", "both sides or on neither"},
                             {"output.history.sums.cloud_mass=1", "its own column"},
                             {"output.history.sums={=a: 1}", "only letters"}});
  EXPECT_EQ(refusal(kFullWind, {"mesh.boundary.x[0].pressure=0.75 - y"}), "accepted");
  expect_refused(kFullHeat, {{"physics.scalars=[a]", "hydro or mhd"},
                             {"solver.dual_energy=true", "hydro or mhd"}});
}

TEST(BadInput, KeysOfAnIdealGasInAnIsothermalOne) {
  const char* cause = "no effect on the hydro equations with physics.sound_speed";
  expect_refused(kFullIsothermal, {{"physics.gamma=1.4", cause},
                                   {"initial.pressure=1", cause},
                                   {"solver.dual_energy=true", cause},
                                   {"physics.cooling={rate: 1, floor: 1}", cause}});
  EXPECT_EQ(parse(kFullIsothermal, {"physics.equations=mhd"}).initial.variables.size(), 7);
}

TEST(BadInput, Units) {
  expect_refused(
      kFullCloud,
      {{"time.end=1 pc", "time.end = 1 pc, but that is a length (cm), and it must be a time (s)"},
       {"time.end=1", "every value but 0 needs its own"},
       {"initial.density=1 cm^-3",
        "that is a number density (cm^-3), and it must be a mass density"},
       {"initial.temperature=1e4 K + x", "gets a temperature (K) and a length (cm)"},
       {"initial.temperature=1e4 K * exp(-x)", "`exp` needs a pure number"},
       {"initial.temperature=10^4 K", "Write 1e4 K"},
       {"initial.temperature=if(x < 1, 1 K, 2 K)", "`<` needs two values of one dimension"},
       {"initial.temperature=(1 K)^(x / 1 pc)", "an exponent that varies"},
       {"initial.pressure=1 Pa", "Give one of the two"},
       {"time.end=1 myr", "Did you mean `Myr`?"},
       {"time.end=(1 + 1) Myr", "A unit must follow a number"},
       {"time.end=pi * Myr", "A unit must follow a number"},
       {"solver.cfl=0.5 s", "it must be a pure number"},
       {"units.time=1 g", "it must be a time"},
       {"refinement={levels: 1, criteria: [{value: temperature, refine_above: 2 g, coarsen_below: "
        "0}]}",
        "it must be a temperature"},
       {"output.images=[{slice: density, range: [0, 1 K]}]", "it must be a mass density"}});
  expect_refused(kSmallest, {{"time.end=1 Myr", "only if mesh.upper has one"},
                             {"units.length=1 pc", "mesh.upper[0] = 1, but that is a pure number"},
                             {"physics.mean_molecular_weight=2", "no effect"}});
}

TEST(BadInput, CoolingAndDriving) {
  expect_refused(kFullCloud,
                 {{"physics.cooling.rate=1e-22 erg/s", "it must be a cooling coefficient"},
                  {"physics.cooling.rate=-1 erg cm^3/s", "that is negative"},
                  {"physics.cooling.rate=null", "either `rate` or `table`"},
                  {"physics.cooling.floor=null", "floor is required"},
                  {"physics.cooling.factor=temperature > 1e5 K", "only `rate` or `table`"},
                  {"physics.cooling.heating=-1 erg/s", "0 or more"},
                  {"physics.cooling.logarithms=both", "no effect"},
                  {"physics.driving.power=0", "not both"},
                  {"physics.driving.band=[0.1, 0.2]", "no wave"},
                  {"physics.driving.band=[1, 1e300]", "the most on any mesh"},
                  {"physics.driving.solenoidal_fraction=2", "from 0 to 1"},
                  {"mesh.boundary.y=reflect", "is not along y"}});
  expect_refused(kFullTable, {{"physics.cooling.logarithms=none", "If the table holds logarithms"},
                              {"physics.cooling.table=[[1, 1]]", "2 to 10000 rows"},
                              {"physics.cooling.table[2]=[1.5, 1]", "not sorted"},
                              {"physics.cooling.floor=0.5", "the table begins at 1"},
                              {"physics.cooling.columns=[1, 2]", "no effect"},
                              {"mesh.cells=[16]", "2D or 3D"}});
}

TEST(BadInput, Refinement) {
  expect_refused(kFullMhd, {{"refinement.levels=21", "from 0 to 20"},
                            {"refinement.criteria[0].max_level=9", "max_level = 9, but"},
                            {"refinement.criteria[0].jump=presure", "Did you mean `pressure`?"},
                            {"refinement.criteria[0].jump=2", "a constant has no jump"},
                            {"refinement.criteria[0].value=density", "not both"},
                            {"refinement.criteria[0].coarsen_below=0.15", "in turn"},
                            {"refinement.criteria[1].coarsen_below=4", "in turn"},
                            {"refinement.criteria[1].scale=1", "no effect"},
                            {"refinement.regions[0].lower[2]=3", "z runs from -3 to 3"},
                            {"refinement.regions[0].lower[0]=0.5", "a finite way above"}});
}

TEST(BadInput, Yaml) {
  const std::vector<std::pair<std::string, const char*>> endings{
      {"a: [0, if(x < 1, 2, 2), 0]", "8: a[1] = if(x < 1, but"},
      {"a: [0, if(x < 1, 2, 2), 0]", "Put it in quotes: \"if(x < 1, 2, 2)\""},
      {"a: {b: max(1, min(2, 3)), c: 1}", "Put it in quotes: \"max(1, min(2, 3))\""},
      {"solver: {cfl:0.5}", "with a space after the colon"},
      {"solver.cfl: 0.5", "indent a key under its section"},
      {"cfl: 0.5", "It belongs under `solver`"},
      {"  solver: {}", "It belongs at the top level"},
      {"solver:\n\tcfl: 0.5", "case.yaml:9: "},
      {"solver:\n\tcfl: 0.5", "Use spaces in place of tabs"},
      {"output:\n  directory: \"open\n  snapshots: none\n", "quotes are closed"},
      {"solver: {cfl: 0,5}", "decimals with a point"},
      {"solver:\n\u00A0cfl: 0.5", "<non-breaking space>cfl"},
      {"solver:\u00A0\n  cfl: 0.5", "non-breaking spaces"},
      {"constants: {a: ! 1}", "write `not`"},
      {"name: !(x)", "YAML tag"},
      {"---\nname: second", "second document"},
      {"a: &a [*a]", "contains itself"},
      {"a: " + std::string(100000, '['), "nested too deeply"},
      {std::string(2 << 20, '#'), "too large"}};
  for (const auto& [ending, part] : endings) expect_in(refusal(kSmallest + ending), part);
  expect_in(refusal(""), "mesh.cells is required");
  expect_in(refusal("mesh:\r  cells: [16]\r"), "carriage return");
  expect_in(refusal("\uFEFFname: ! a"), "YAML tag");
  expect_in(refusal("some words"), "it must hold keys");
}

TEST(BadInput, AliasesCannotGrowWithoutBound) {
  std::string text = "- &a [0, 0, 0, 0, 0, 0, 0, 0, 0]\n";
  for (char name = 'b'; name < 'l'; ++name) {
    text += std::string("- &") + name + " [0";
    for (int copy = 0; copy < 9; ++copy) text += std::string(", *") + static_cast<char>(name - 1);
    text += "]\n";
  }
  expect_in(refusal(text), "aliases expand");
  EXPECT_EQ(parse(kSmallest + "solver: {cfl: &c 0.25}\nconstants: {c: *c}").cfl, 0.25);
}

TEST(BadInput, AFileThatCannotBeRead) {
  for (const auto& [path, cause] :
       {std::pair{"inputs/absent.yaml", "No such file"}, std::pair{"inputs", "Is a directory"}}) {
    try {
      read_problem(source_path(path));
      ADD_FAILURE() << path;
    } catch (const Error& error) {
      EXPECT_EQ(error.status(), Status::bad_input);
      expect_in(error.what(), cause);
    }
  }
}

}  // namespace
}  // namespace dispatch::samples
