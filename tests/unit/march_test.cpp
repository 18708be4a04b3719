// The GPU kernel's own code, run thread by thread on the CPU, so that its logic is tested where
// there is no GPU. Without contraction it must give the bits of the CPU sweep.
#include "physics/gpu/march.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstring>

#include "physics/gas/equations.hpp"
#include "physics/gpu/policy.hpp"
#include "physics/heat/heat.hpp"
#include "src/simulation/regridder.hpp"

namespace dispatch {
namespace {

template <class Column>
struct ThreadsInTurn {
  std::vector<Column> columns;
  std::function<void(int)> load_rim;  ///< What the threads without a column do in a phase.
  bool backwards = false;
  int phases = 0;

  template <class Phase>
  void each(const Phase& phase) {
    if (backwards) load_rim(phases);
    for (std::size_t n = 0; n < columns.size(); ++n) {
      phase(columns[backwards ? columns.size() - 1 - n : n]);
    }
    if (!backwards) load_rim(phases);
    ++phases;
  }
};

/// Returns the patch's rate.
template <bool General, class Scheme>
double march_on_host(const Scheme& scheme, const PatchTable& table, int patch, const Tile& tile,
                     bool backwards) {
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  constexpr int kEntries = tile_limits<Shape, false>().entries;
  using Thread = Column<Scheme, kEntries, General>;
  using Loader = RimLoader<Shape, kEntries>;
  const int edge = table.layout.patch;
  BlockHeader<Shape> header{};
  header.fill(table, patch, 0, Team{});
  double rate = 0;
  for (int number = 0; number < tile.per_patch(edge); ++number) {
    std::vector<Real> planes(kEntries * entry_bytes<Shape>() / sizeof(Real),
                             std::numeric_limits<Real>::quiet_NaN());
    const Site<Shape, kEntries> site{table, header, Planes<Shape, kEntries>(planes.data()), tile,
                                     tile.corner(edge, number)};
    std::vector<Loader> loaders;
    loaders.reserve(kRimThreads<Shape>);
    for (int lane = 0; lane < kRimThreads<Shape>; ++lane) loaders.emplace_back(site, lane);
    const auto load_rim = [&](int phase) {
      for (Loader& loader : loaders) loader.keep_pace(phase, edge, scheme.equations);
    };
    ThreadsInTurn<Thread> threads{{}, load_rim, backwards};
    for (int thread = 0; thread < tile.threads(); ++thread) {
      threads.columns.emplace_back(General ? scheme : scheme.with_default_choices(), site, thread);
    }
    advance_tile<Thread>(threads, edge);
    EXPECT_TRUE(loaders.empty() || threads.phases == Loader::phase_count(edge));
    for (const Thread& column : threads.columns) rate = std::max<double>(rate, column.rate());
  }
  return rate;
}

/// Rough enough to take every branch, on a mesh with a wall and a change of level.
Problem rough_problem(const std::string& equations, int dimensions, int patch,
                      const std::vector<std::string>& overrides) {
  const std::string gas = R"y(density: "1 + 0.9*noise(1)", pressure: "0.3 + 0.29*noise(2)",
      velocity: ["3*noise(3)", "3*noise(4)", "3*noise(5)"])y";
  const std::string field = R"y(, magnetic: [0.4, 0.2, 0.1],
      vector_potential: [0, "0.01*sin(40*x)", "0.01*sin(31*x)"])y";
  const std::vector<int> cells{2 * patch, patch, patch};
  const auto corner = [&](double value) { return std::vector(dimensions, value); };
  return parse_problem(fmt::format(R"(
physics: {{equations: {}}}
mesh: {{cells: [{}], patch: {}, boundary: {{x: outflow}}}}
initial: {{{}}}
solver: {{precision: double}}
time: {{end: 1}}
refinement: {{levels: 1, regions: [{{lower: [{}], upper: [{}], level: 1}}]}})",
                                   equations == "heat" ? "heat, diffusivity: 1" : equations,
                                   fmt::join(std::span(cells).first(dimensions), ", "), patch,
                                   equations == "heat" ? "temperature: noise(1)"
                                                       : gas + (equations == "mhd" ? field : ""),
                                   fmt::join(corner(0), ", "), fmt::join(corner(0.1), ", ")),
                       "rough.yaml", overrides);
}

/// The end state and the flux registers; or else what is kept on faces for other kernels.
template <class Real, int Dimensions>
std::span<std::byte> results_of(const PatchTable& table, int patch) {
  const int on_faces = Dimensions * table.layout.cells().faces(0).count();
  if (const FaceGas<Real, Dimensions> gas(table, 0); gas.is_wanted()) {
    return std::as_writable_bytes(std::span(gas.velocity.data, gas.pressure.data + on_faces));
  }
  if (Real* kept = table.mass_fluxes<Real, Dimensions>(0).data) {
    return std::as_writable_bytes(std::span(kept, on_faces));
  }
  const std::size_t state_bytes = table.layout.bytes(table.state_values);
  return {table.records[patch].slot + state_bytes, table.first_mark - state_bytes};
}

/// Without `General`, the copy of the kernel for the default choices.
template <class Equations, int Dimensions, bool General = true>
void expect_the_bits_of_the_sweep(const std::string& equations,
                                  std::vector<std::string> overrides = {}) {
  using Scheme = MusclHancock<Equations, Dimensions>;
  using Shape = typename Scheme::Shape;
  using Real = typename Shape::Real;
  if (sizeof(Real) == sizeof(float)) overrides.emplace_back("solver.precision=single");
  for (const int edge : {16, 24, 40}) {
    const Problem problem = rough_problem(equations, Dimensions, edge, overrides);
    Device device(DeviceChoice::cpu);
    Engine engine(problem, device, false);
    lay_out(engine.fields, std::make_shared<Tree>(problem.domain));
    engine.initialise();
    Doubts doubts(problem);
    ASSERT_TRUE(Regridder(problem, engine, doubts).deepen_initial_mesh());
    engine.initialise();
    engine.fields.set_tick({0, 0.8 / engine.fastest_rate()});
    const PatchTable& table = engine.fields.table();

    const int patch = engine.fields.mesh().own_count() - 1;  // The coarse one.
    const Job job = engine.job({&patch, 1});
    const std::span results = results_of<Real, Dimensions>(table, patch);
    const auto outcome = [&](const auto& advance) {
      std::ranges::fill(results, std::byte{});
      engine.fields.clear_tally();
      const double own_rate = advance();
      const double rate = problem.solver.dual_energy ? 0 : own_rate;  // It measures them anew.
      return std::tuple(rate, table.tally->fallbacks, std::vector(results.begin(), results.end()));
    };
    engine.solver->fill_halos(job);
    const auto swept = outcome([&] { return engine.solver->advance(job), table.rates[patch]; });

    // Opposite orders of threads would disagree if a barrier were missing.
    for (const bool compact : {false, true}) {
      const Tile tile =
          choose_tile(Dimensions, edge, Shape::kFaces > 1,
                      compact ? tile_limits<Shape, true>() : tile_limits<Shape, false>(),
                      [](int) { return 1; });
      const auto marched = outcome([&] {
        return march_on_host<General>(Scheme{Equations(problem.solver)}, table, patch, tile,
                                      compact);
      });
      EXPECT_TRUE(marched == swept) << equations << " in " << Dimensions << "D, patch " << edge
                                    << ", tile " << tile.nx << " x " << tile.ny;
    }
  }
}

TEST(March, GivesTheBitsOfTheSweepForHydro) {
  expect_the_bits_of_the_sweep<Hydro<double>, 1>("hydro");
  expect_the_bits_of_the_sweep<Hydro<double>, 2>("hydro");
  expect_the_bits_of_the_sweep<Hydro<double>, 3>("hydro");
}

TEST(March, GivesTheBitsOfTheSweepForMhd) {
  expect_the_bits_of_the_sweep<Mhd<double>, 1>("mhd");
  expect_the_bits_of_the_sweep<Mhd<double>, 2>("mhd");
  expect_the_bits_of_the_sweep<Mhd<double>, 3>("mhd");
}

TEST(March, GivesTheBitsOfTheSweepInSinglePrecisionWithTheDefaultChoices) {
  expect_the_bits_of_the_sweep<Hydro<float>, 3, false>("hydro");
  expect_the_bits_of_the_sweep<Mhd<float>, 3, false>("mhd");
}

TEST(March, KeepsTheGasOnTheFacesOfTheSweepForDualEnergy) {
  const std::vector<std::string> dual{"solver.dual_energy=true"};
  expect_the_bits_of_the_sweep<Hydro<double>, 1>("hydro", dual);
  expect_the_bits_of_the_sweep<Hydro<double>, 3>("hydro", dual);
  expect_the_bits_of_the_sweep<Mhd<double>, 2>("mhd", dual);
  expect_the_bits_of_the_sweep<Mhd<double>, 3>("mhd", dual);
}

TEST(March, GivesTheBitsOfTheSweepForHeat) {
  expect_the_bits_of_the_sweep<Heat<double>, 3>("heat");
}

TEST(March, KeepsTheMassFluxesOfTheSweepForScalars) {
  const std::vector<std::string> dyed{"physics.scalars=[dye]", "initial.dye=x"};
  expect_the_bits_of_the_sweep<Hydro<double>, 1>("hydro", dyed);
  expect_the_bits_of_the_sweep<Hydro<double>, 2>("hydro", dyed);
  expect_the_bits_of_the_sweep<Hydro<double>, 3>("hydro", dyed);
  expect_the_bits_of_the_sweep<Mhd<double>, 2>("mhd", dyed);
  expect_the_bits_of_the_sweep<Mhd<double>, 3>("mhd", dyed);
}

TEST(March, CompactTilesFitTheSmallestCard) {
  using Largest = ShapeOf<Mhd<double>, 3>;
  constexpr TileLimits kCompact = tile_limits<Largest, true>();
  EXPECT_LE(kCompact.entries * entry_bytes<Largest>() + sizeof(BlockHeader<Largest>), 64 * 1024);
  for (const int edge : {16, 24, 32, 40}) {
    const Tile tile = choose_tile(3, edge, true, kCompact, [](int) { return 1; });
    EXPECT_LE(tile.plane_size(), kCompact.entries);
    EXPECT_EQ(tile.per_patch(edge) * tile.nx * tile.ny, edge * edge);
    EXPECT_LE(tile.rim_size(), tile.threads());
  }
}

TEST(March, OneWarpCanLoadTheRimOfAnyTileThatNeedsIt) {
  using Crowded = ShapeOf<Mhd<double>, 3>;
  constexpr TileLimits kRoomy = tile_limits<Crowded, false>();
  for (const int edge : {16, 24, 32, 40}) {
    for (int most = 64; most <= kRoomy.threads; most += kWarp) {
      const Tile tile =
          choose_tile(3, edge, true, kRoomy, [&](int threads) { return threads <= most; });
      EXPECT_LE(tile.rim_size(), (RimLoader<Crowded, kRoomy.entries>::kMostCells));
    }
  }
}

}  // namespace
}  // namespace dispatch
