// The stepper on meshes and substeps that no problem file could ask for. These run on a GPU if
// there is one.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "patches/mesh/first_mesh.hpp"
#include "src/simulation.hpp"
#include "src/simulation/readout.hpp"
#include "src/simulation/regridder.hpp"

namespace dispatch {
namespace {

constexpr const char* kStirred = R"y(
physics: {equations: mhd, scalars: [dye]}
mesh: {cells: [32, 32]}
initial:
  density: 1 + 0.5*noise(1)
  pressure: 1 + 0.5*noise(2)
  velocity: [noise(3), noise(4), noise(5)]
  magnetic: [0.4, 0.2, 0.1]
  vector_potential: [0, 0, 0.05*sin(2*pi*x)*cos(4*pi*y)]
  dye: x < 0.5
solver: {precision: double}
time: {end: 1}
)y";

constexpr const char* kLowBetaBlast = R"y(
physics: {equations: mhd}
mesh: {cells: [32, 32], lower: [-0.5, -0.5], upper: [0.5, 0.5]}
initial: {density: 1, pressure: "if(r < 0.1, 1000, 0.1)", magnetic: [2, 2, 0]}
solver: {precision: double}
time: {end: 1}
)y";

Problem problem_of(const char* text, const std::vector<std::string>& overrides = {}) {
  return parse_problem(text, "case.yaml", overrides);
}

std::vector<double> state_of(const Fields& fields, int patch) {
  std::vector<double> values(fields.table().state_values);
  fields.stream().copy(values.data(), fields.state_address(patch), values.size() * sizeof(double));
  fields.stream().synchronise();
  return values;
}

/// The largest difference between two copies of a face, or a face and the mean of its fine parts.
double face_mismatch(const Fields& fields) {
  const Layout& layout = fields.table().layout;
  const Domain& domain = fields.table().domain;
  using Place = std::tuple<int, int, Long3>;  // Axis, level and index.
  std::multimap<Place, double> copies;
  std::map<Place, double> fine_means;
  std::map<Place, int> fine_counts;
  for (int patch = 0; patch < fields.mesh().own_count(); ++patch) {
    std::vector<double> values = state_of(fields, patch);
    const Block<double> state = layout.block(values.data(), layout.cells(), layout.patch);
    const PatchKey& key = fields.mesh().key(patch);
    for (int face = 0; face < 2 * layout.dimensions; ++face) {
      for_each_cell(layout.register_box(face), Team{}, [&](const Int3& at) {
        Long3 index{};
        for (int axis = 0; axis < layout.dimensions; ++axis) {
          index[axis] =
              (key.index[axis] * layout.patch + at[axis]) % (domain.cells[axis] << key.level);
        }
        const double value = state.at(layout.face_variable(face / 2), at, face / 2);
        copies.emplace(Place{face / 2, key.level, index}, value);
        const Place parent{face / 2, key.level - 1, {index[0] / 2, index[1] / 2, index[2] / 2}};
        fine_means[parent] += (value - fine_means[parent]) / ++fine_counts[parent];
      });
    }
  }
  double mismatch = 0;
  for (const auto& [place, value] : copies) {
    const double other =
        fine_means.contains(place) ? fine_means[place] : copies.lower_bound(place)->second;
    mismatch = std::max(mismatch, std::abs(value - other));
  }
  return mismatch;
}

/// Takes a step in which each patch pretends to be faster than it is. Returns whether it was cut.
bool take_random_step(Engine& engine, std::mt19937& random) {
  engine.measure_rates();
  std::vector<double> rates = rates_within_reach(engine.fields.mesh(), engine.rates, 1);
  const StepPlan plan{0.8 / 8 / std::ranges::max(rates), 3};
  for (double& rate : rates) rate *= random() % 8 == 0 ? 8 : 1 + random() % 2;
  const TimeBins bins =
      choose_time_bins(engine.fields.mesh(), engine.fields.records(), rates, 0.8, plan);
  engine.fields.set_time_bins(bins.of_patch, bins.loads.longest_bin(), bins.changed);
  const double limit = random() % 2 == 0 ? 1 : 0.15;
  const Stepper::Outcome outcome = engine.stepper.step(plan, limit, engine.rates);
  EXPECT_FALSE(outcome.failed);
  return outcome.ticks < plan.ticks();
}

void expect_random_meshes_to_conserve(const std::vector<std::string>& mesh, int steps) {
  const Problem problem = problem_of(kStirred, mesh);
  Device device(DeviceChoice::automatic);
  Simulation simulation(problem, device);
  simulation.start();
  Engine& engine = simulation.engine();
  Doubts doubts(problem);
  Regridder regridder(problem, engine, doubts);
  const Totals first = simulation.totals();
  std::mt19937 random(2718);
  int regrids = 0;
  int cuts = 0;
  for (int step = 1; step <= steps; ++step) {
    engine.set_time(step);  // It seeds the criterion.
    engine.measure_rates();
    regrids += regridder.adapt(engine.fastest_rate()) ? 1 : 0;
    cuts += take_random_step(engine, random) ? 1 : 0;
    const Totals now = simulation.totals();
    ASSERT_NEAR(now.mass, first.mass, 1e-13) << step;
    ASSERT_NEAR(now.energy, first.energy, 1e-13) << step;
    for (int axis = 0; axis < 3; ++axis)
      ASSERT_NEAR(now.momentum[axis], first.momentum[axis], 1e-13) << step;
    ASSERT_LT(now.div_b, 1e-12) << step;
    ASSERT_LT(face_mismatch(engine.fields), 1e-14) << step;
  }
  EXPECT_GT(regrids, steps / 3);
  EXPECT_GT(cuts, 0);
}

std::string random_refinement(int levels, double threshold) {
  return fmt::format(
      "refinement={{levels: {0}, criteria: [{{value: noise(t), refine_above: {1}, coarsen_below: "
      "{2}}}]}}",
      levels, threshold, threshold - 1e-7);
}

TEST(Stepping, ConservesOnRandomTreesWithRandomSubstepsIn2D) {
  expect_random_meshes_to_conserve({random_refinement(3, 0.9996)}, 40);
}

TEST(Stepping, ConservesOnRandomTreesWithRandomSubstepsIn3D) {
  expect_random_meshes_to_conserve({"mesh.cells=[48, 32, 32]", random_refinement(2, 0.99998)}, 6);
}

TEST(Stepping, FofcSavesCellsThatTheSolverLoses) {
  const Problem problem = problem_of(kLowBetaBlast);
  Device device(DeviceChoice::automatic);
  Simulation simulation(problem, device);
  simulation.start();
  Engine& engine = simulation.engine();
  int saved_without_floors = 0;
  for (int step = 0; step < 60; ++step) {
    engine.fields.set_tick({engine.fields.tick(), problem.cfl / engine.fastest_rate()});
    engine.solver->integrator().advance(
        engine.job_for_all());  // A trial: it writes only the end state.
    engine.fields.request_rates();
    const bool loses = std::isinf(std::ranges::max(engine.fields.await_rates()));
    const Totals before = simulation.totals();
    simulation.step(1);
    const Totals after = simulation.totals();
    if (!loses || after.floor_energy != before.floor_energy) continue;
    ++saved_without_floors;
    EXPECT_NEAR(after.energy / before.energy, 1, 1e-14);
    EXPECT_GT(after.fallback_cells, before.fallback_cells);
  }
  EXPECT_GT(saved_without_floors, 0);
}

TEST(Stepping, FofcConservesAndKeepsFacesEqualAcrossLevels) {
  const Problem problem = problem_of(
      kStirred,
      {"mesh.cells=[32, 32, 32]", "initial.density=exp(4*noise(1))", "initial.pressure=0.1",
       "initial.velocity=[10*noise(2), 10*noise(3), 10*noise(4)]",
       "refinement={levels: 1, regions: [{lower: [0.1, 0.1, 0.1], upper: [0.2, 0.2, 0.2]}]}"});
  Device device(DeviceChoice::automatic);
  Simulation simulation(problem, device);
  simulation.start();
  const Totals before = simulation.totals();
  simulation.step(1);
  const Totals after = simulation.totals();
  EXPECT_EQ(simulation.engine().fields.mesh().own_count(), 15);
  EXPECT_GT(after.fallback_cells, 1000);
  EXPECT_NEAR((after.energy - after.floor_energy) / before.energy, 1, 1e-13);
  EXPECT_LT(after.div_b, 1e-12);
  EXPECT_LT(face_mismatch(simulation.engine().fields), 1e-13);
}

TEST(Stepping, AStepTenTimesTooLongNamesTheCellAndIsNotFloored) {
  Problem problem = problem_of(kStirred);
  problem.cfl = 8;
  Device device(DeviceChoice::automatic);
  Simulation simulation(problem, device);
  simulation.start();
  try {
    for (int step = 0; step < 5; ++step) simulation.step(1);
    FAIL() << "the run went on";
  } catch (const SharedError& error) {
    EXPECT_EQ(error.status(), Status::numerical_failure);
    EXPECT_NE(std::string(error.what()).find(" in cell ("), std::string::npos) << error.what();
  }
}

TEST(Stepping, AJumpIsSeenInEveryPlaneOfALargePatch) {
  for (const int edge : {24, 40}) {
    for (int k = 0; k < edge; ++k) {
      const Problem problem = problem_of(
          "{time: {end: 1}, refinement: {levels: 1, criteria: [{jump: density, refine_above: 0.5, "
          "coarsen_below: 0.1}]}}",
          {fmt::format("mesh={{cells: [{0}, {0}, {0}], patch: {0}, boundary: outflow}}", edge),
           // Only plane k sees a jump above 0.5.
           fmt::format("initial={{pressure: 1, density: 'if(z < {}/{}, 1, 2.1)'}}", k + 1, edge)});
      Device device(DeviceChoice::automatic);
      Engine engine(problem, device);
      lay_out(engine.fields, share_of_roots(problem.domain));
      engine.initialise();
      Doubts doubts(problem);
      EXPECT_EQ(Regridder(problem, engine, doubts).deepen_initial_mesh(), k + 1 < edge)
          << edge << " " << k;
    }
  }
}

TEST(Stepping, AllocatesNothingOnTheDevice) {
  const Problem problem = problem_of(kLowBetaBlast);
  Device device(DeviceChoice::automatic);
  Simulation simulation(problem, device);
  simulation.start();
  device.limit_memory(device.used_bytes());
  for (int step = 0; step < 60; ++step) EXPECT_NO_THROW(simulation.step(1));
  EXPECT_GT(simulation.totals().fallback_cells, 0);
}

TEST(Stepping, ACardWithLittleSharedMemoryGetsTheSameResult) {
  if (!Device(DeviceChoice::automatic).is_gpu()) GTEST_SKIP() << "no GPU";
  for (const char* cells : {"mesh.cells=[32, 32]", "mesh.cells=[32, 32, 16]"}) {
    const Problem problem = problem_of(kStirred, {cells});
    const auto result = [&](std::size_t shared_memory) {
      Device device(DeviceChoice::gpu);
      device.limit_shared_memory(std::min(device.shared_memory(), shared_memory));
      Simulation simulation(problem, device);
      simulation.start();
      for (int step = 0; step < 3; ++step) simulation.step(1);
      return state_of(simulation.engine().fields, 0);
    };
    const std::vector<double> expected = result(SIZE_MAX);
    for (const std::size_t bytes : {65'536, 166'912}) {
      const std::vector<double> found = result(bytes);
      for (std::size_t n = 0; n < found.size(); ++n) ASSERT_NEAR(found[n], expected[n], 1e-11);
    }
  }
}

}  // namespace
}  // namespace dispatch
