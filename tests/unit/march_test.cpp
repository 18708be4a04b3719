// The GPU kernel's own code, run thread by thread on the CPU, so that its logic is tested where
// there is no GPU. Without contraction it must give the bits of the CPU sweep.
#include "physics/gpu/march.hpp"
#include "patches/mesh/first_mesh.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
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

using march::kGeneral;

/// Returns the patch's rate, and adds to `added` what fused packages have, per unit volume.
template <unsigned Options, int Scalars, class Scheme>
double march_on_host(const Scheme& scheme, const PatchTable& table, const MarchInputs& inputs,
                     int patch, bool compact, Unconserved<double>& added) {
  using Shape = typename Scheme::Shape;
  using Traits = MarchTraits<Scheme>;
  constexpr int kEntries = tile_limits<Scheme>().entries;
  using Plan = MarchPlan<Scheme, 0, 0, kEntries, Options, Scalars>;
  using Thread = Column<Plan>;
  using Loader = RimLoader<Plan>;
  const int edge = table.layout.patch;
  const Tile tile = choose_tile(
      table.layout, compact ? tile_limits<Scheme, kLeastSharedMemory>() : tile_limits<Scheme>(),
      [](int) { return 1; });
  // Opposite orders of threads would disagree if a barrier were missing.
  const bool backwards = compact;
  const int bytes =
      Traits::kEntryBytes + kKeptStates * Traits::kStateBytes +
      Traits::kStoredBytes *
          FusedCounts(Options, Scalars).in_planes(kSidesOf<Shape>, Traits::kShownPlanes);
  BlockHeader<Plan> header{};
  header.fill(table, inputs, patch, 0, Team{});
  double rate = 0;
  for (int number = 0; number < tile.per_patch(edge); ++number) {
    std::vector planes(static_cast<std::size_t>(kEntries) * bytes, std::byte{0xff});  // NaN.
    const Site<Plan> site{
        table, inputs, header, Planes<Plan>(planes.data()), tile, tile.corner(edge, number)};
    std::vector<Loader> loaders;
    loaders.reserve(Traits::kRimThreads);
    for (int lane = 0; lane < Traits::kRimThreads; ++lane) loaders.emplace_back(site, lane);
    const auto load_rim = [&](int phase) {
      for (Loader& loader : loaders) loader.keep_pace(phase, edge, scheme);
    };
    ThreadsInTurn<Thread> threads{{}, load_rim, backwards};
    for (int thread = 0; thread < tile.threads(); ++thread) {
      threads.columns.emplace_back(
          (Options & march::kDefaultChoices) != 0 ? scheme.with_default_choices() : scheme, site,
          thread);
    }
    advance_tile<Thread>(threads, edge);
    EXPECT_TRUE(loaders.empty() || threads.phases == Loader::phase_count(edge));
    for (const Thread& column : threads.columns) {
      rate = std::max<double>(rate, column.rate());
      const Unconserved<double> own = column.added();
      added.pair_with(own, [](double& sum, double amount) { sum += amount; });
    }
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

/// The coarse patch of a rough problem, with its halos filled.
struct RoughPatch {
  Problem problem;
  Device device{DeviceChoice::cpu};
  Engine engine{problem, device};
  int patch = 0;

  explicit RoughPatch(Problem rough) : problem(std::move(rough)) {
    lay_out(engine.fields, share_of_roots(problem.domain));
    engine.initialise();
    Doubts doubts(problem);
    EXPECT_TRUE(Regridder(problem, engine, doubts).deepen_initial_mesh());
    engine.initialise();
    engine.fields.set_tick({0, 0.8 / engine.fastest_rate()});
    patch = engine.fields.mesh().own_count() - 1;
    engine.stages.kernels().fill_halos(engine.fields.stream(), bunch());
  }

  Bunch bunch() const { return {&patch, 1}; }
  const PatchTable& table() const { return engine.fields.table(); }
  /// The end state and the flux registers.
  template <class Real>
  std::span<Real> results() const {
    std::byte* slot = table().records[patch].slot;
    return {reinterpret_cast<Real*>(slot) + table().state_values,
            reinterpret_cast<Real*>(slot + table().first_addition)};
  }
  /// The scratch fields.
  template <class Real>
  std::span<Real> scratch() const {
    return {table().scratch_at<Real>(0, 0), static_cast<std::size_t>(table().slab_starts[0])};
  }
};

template <class Scheme>
std::vector<std::string> with_scheme_of(std::vector<std::string> overrides) {
  if (sizeof(typename Scheme::Flux) == sizeof(float)) {
    overrides.emplace_back(Scheme::kMixed ? "solver.precision=mixed" : "solver.precision=single");
  }
  if (Scheme::kReach > 1) overrides.emplace_back("solver.reconstruction=parabolic");
  return overrides;
}

template <class Scheme, unsigned Options = kGeneral>
void expect_the_bits_of_the_sweep(const std::string& equations,
                                  const std::vector<std::string>& overrides = {}) {
  using Real = typename Scheme::Real;
  constexpr int kDimensions = Scheme::Shape::kDimensions;
  for (const int edge : {16, 24, 40}) {
    RoughPatch rough(
        rough_problem(equations, kDimensions, edge, with_scheme_of<Scheme>(overrides)));
    const PatchTable& table = rough.table();
    const auto outcome = [&](const auto& advance) {
      const auto bits = [](std::span<Real> values) {
        return std::string(reinterpret_cast<const char*>(values.data()), values.size_bytes());
      };
      std::ranges::fill(rough.results<Real>(), 0);
      std::ranges::fill(rough.scratch<Real>(), 0);
      rough.engine.fields.clear_tally();
      const double rate = advance();
      return std::tuple(rate, table.tally->fallbacks, bits(rough.results<Real>()),
                        bits(rough.scratch<Real>()));
    };
    const auto swept = outcome([&] {
      rough.engine.solver->integrator().advance(rough.engine.job(rough.bunch()));
      return table.rates[rough.patch];
    });
    for (const bool compact : {false, true}) {
      Unconserved<double> added;
      const auto marched = outcome([&] {
        return march_on_host<Options, 0>(Scheme::of(rough.problem.solver), table,
                                         {rough.engine.requests.fields, {}}, rough.patch, compact,
                                         added);
      });
      EXPECT_TRUE(marched == swept) << equations << " in " << kDimensions << "D, patch " << edge
                                    << (compact ? ", compact" : "");
    }
  }
}

/// Gravity, three scalars of which two sum to 1, and dual energy, in gas that is cold in places.
template <class Scheme, unsigned Options>
void expect_what_the_packages_give_apart(const std::string& equations, int edge) {
  using Real = typename Scheme::Real;
  constexpr int kDimensions = Scheme::Shape::kDimensions;
  RoughPatch rough(rough_problem(
      equations, kDimensions, edge,
      with_scheme_of<Scheme>(
          {"physics.scalars=[a, b, c]", "physics.fractions=[b, c]", "initial.a=noise(6)^2",
           "initial.b=noise(7)^2", "initial.c=1 - noise(7)^2", "solver.dual_energy=true",
           "initial.pressure=0.3*1000^noise(2)", "mesh.boundary={x: [outflow, reflect]}",
           kDimensions == 1 ? "physics.gravity=[-9*x^2, 0, 0]"
                            : "physics.gravity=[-9*x*y, 7 + t - x, 0]"})));
  Engine& engine = rough.engine;
  const PatchTable& table = rough.table();
  const std::span<Real> results = rough.results<Real>();
  const std::span warm(
      table.cached<std::uint8_t>(table.records[rough.patch], engine.requests.fields.warm),
      table.layout.cells().count());
  engine.stages.kernels().advance(engine.fields.stream(), rough.bunch());
  const std::vector expected(results.begin(), results.end());
  const std::vector expected_warm(warm.begin(), warm.end());
  const Unconserved<double> expected_added = table.additions(table.records[rough.patch], 0).added;
  std::ranges::fill(results, 0);
  std::ranges::fill(warm, 2);

  KernelModule module(rough.device, {});
  const MarchInputs inputs{engine.requests.fields, module.load(engine.requests.acceleration)};
  Unconserved<double> added;
  const double rate = march_on_host<Options | march::kDualEnergy, 3>(
      Scheme::of(rough.problem.solver), table, inputs, rough.patch, edge > 16, added);

  const double rounding = 1e3 * std::numeric_limits<typename Scheme::Flux>::epsilon();
  std::size_t wrong = 0;
  for (std::size_t n = 0; n < results.size(); ++n) {
    wrong += !(std::abs(results[n] - expected[n]) <= rounding * (1 + std::abs(expected[n])));
  }
  const double volume = table.cell_volume(table.records[rough.patch]);
  EXPECT_EQ(wrong, 0) << equations << " in " << kDimensions << "D";
  EXPECT_TRUE(std::ranges::equal(warm, expected_warm));
  EXPECT_GT(std::ranges::count(warm, 0), 0);
  EXPECT_GT(std::ranges::count(warm, 1), 0);
  EXPECT_NEAR(rate / table.rates[rough.patch], 1, rounding);
  EXPECT_NEAR(volume * added.floor_energy / expected_added.floor_energy, 1, 100 * rounding);
  EXPECT_NEAR(volume * added.gravity_energy_error / expected_added.gravity_energy_error, 1,
              100 * rounding);
}

TEST(March, FusedPackagesGiveWhatTheyGiveApart) {
  expect_what_the_packages_give_apart<Godunov<Hydro<double>, 1>, march::kFormulaFeed>("hydro", 40);
  expect_what_the_packages_give_apart<Godunov<Hydro<double>, 3>,
                                      march::kFormulaFeed | march::kSparesRegisters>("hydro", 24);
  expect_what_the_packages_give_apart<Godunov<Mhd<double>, 2>, march::kStoredFeed>("mhd", 32);
  expect_what_the_packages_give_apart<Godunov<Mhd<float>, 3>, march::kFormulaFeed>("mhd", 16);
}

TEST(March, FusedPackagesGiveWhatTheyGiveApartInTheOtherSchemes) {
  expect_what_the_packages_give_apart<Godunov<Hydro<float>, 3, Parabolic>, march::kStoredFeed>(
      "hydro", 16);
  expect_what_the_packages_give_apart<Godunov<Mhd<double>, 3, Parabolic, Mhd<float>>,
                                      march::kFormulaFeed>("mhd", 16);
}

TEST(March, GivesTheBitsOfTheParabolicSweep) {
  expect_the_bits_of_the_sweep<Godunov<Mhd<double>, 1, Parabolic>>("mhd");
  expect_the_bits_of_the_sweep<Godunov<Hydro<float>, 2, Parabolic>>("hydro");
  expect_the_bits_of_the_sweep<Godunov<Hydro<float>, 3, Parabolic>>("hydro",
                                                                    {"physics.gravity=[x, z, -1]"});
  expect_the_bits_of_the_sweep<Godunov<Mhd<float>, 3, Parabolic>>("mhd");
}

TEST(March, GivesTheBitsOfTheSweepInMixedPrecision) {
  expect_the_bits_of_the_sweep<Godunov<Hydro<double>, 3, MusclHancock, Hydro<float>>>(
      "hydro", {"solver.dual_energy=true"});
  expect_the_bits_of_the_sweep<Godunov<Mhd<double>, 2, Parabolic, Mhd<float>>>("mhd");
  expect_the_bits_of_the_sweep<Godunov<Mhd<double>, 3, MusclHancock, Mhd<float>>>("mhd");
}

TEST(March, GivesTheBitsOfTheSweepForHydro) {
  expect_the_bits_of_the_sweep<Godunov<Hydro<double>, 1>>("hydro");
  expect_the_bits_of_the_sweep<Godunov<Hydro<double>, 2>>("hydro");
  expect_the_bits_of_the_sweep<Godunov<Hydro<double>, 3>>("hydro");
}

TEST(March, GivesTheBitsOfTheSweepForMhd) {
  expect_the_bits_of_the_sweep<Godunov<Mhd<double>, 1>>("mhd");
  expect_the_bits_of_the_sweep<Godunov<Mhd<double>, 2>>("mhd");
  expect_the_bits_of_the_sweep<Godunov<Mhd<double>, 3>>("mhd");
}

TEST(March, GivesTheBitsOfTheSweepInSinglePrecisionWithTheDefaultChoices) {
  expect_the_bits_of_the_sweep<Godunov<Hydro<float>, 3>, march::kDefaultChoices>("hydro");
  expect_the_bits_of_the_sweep<Godunov<Mhd<float>, 3>, march::kDefaultChoices>("mhd");
}

TEST(March, KeepsTheGasOnTheFacesOfTheSweepForDualEnergy) {
  const std::vector<std::string> dual{"solver.dual_energy=true"};
  expect_the_bits_of_the_sweep<Godunov<Hydro<double>, 1>>("hydro", dual);
  expect_the_bits_of_the_sweep<Godunov<Hydro<double>, 3>>("hydro", dual);
  expect_the_bits_of_the_sweep<Godunov<Mhd<double>, 2>>("mhd", dual);
  expect_the_bits_of_the_sweep<Godunov<Mhd<double>, 3>>("mhd", dual);
}

TEST(March, GivesTheBitsOfTheSweepForHeat) {
  expect_the_bits_of_the_sweep<Godunov<Heat<double>, 3>>("heat");
}

TEST(March, KeepsTheMassFluxesOfTheSweepForScalars) {
  const std::vector<std::string> dyed{"physics.scalars=[dye]", "initial.dye=x"};
  expect_the_bits_of_the_sweep<Godunov<Hydro<double>, 1>>("hydro", dyed);
  expect_the_bits_of_the_sweep<Godunov<Hydro<double>, 2>>("hydro", dyed);
  expect_the_bits_of_the_sweep<Godunov<Hydro<double>, 3>>("hydro", dyed);
  expect_the_bits_of_the_sweep<Godunov<Mhd<double>, 2>>("mhd", dyed);
  expect_the_bits_of_the_sweep<Godunov<Mhd<double>, 3>>("mhd", dyed);
}

template <class Equations, unsigned Options>
using PlanOf = MarchPlan<Godunov<Equations, 3>, 0, 0, 4, Options>;

Layout magnetised_cube(int edge) { return {.dimensions = 3, .patch = edge, .staggered = true}; }

TEST(March, CompactTilesFitTheSmallestCard) {
  using Largest = Godunov<Mhd<double>, 3>;
  constexpr TileLimits kCompact = tile_limits<Largest, kLeastSharedMemory>();
  EXPECT_LE(kCompact.entries * MarchTraits<Largest>::kEntryBytes + kHeaderBytes, 64 * 1024);
  EXPECT_LE(sizeof(BlockHeader<PlanOf<Mhd<double>, kGeneral>>), kHeaderBytes);
  EXPECT_LE(sizeof(BlockHeader<PlanOf<Hydro<double>, march::kFormulaFeed>>), kFusedHeaderBytes);
  for (const int edge : {16, 24, 32, 40}) {
    const Tile tile = choose_tile(magnetised_cube(edge), kCompact, [](int) { return 1; });
    EXPECT_LE(tile.plane_size(), kCompact.entries);
    EXPECT_EQ(tile.per_patch(edge) * tile.nx * tile.ny, edge * edge);
    EXPECT_LE(tile.rim_size(), tile.threads());
  }
}

TEST(March, AnA100TakesHalfAPatchOfDoublePrecisionMhd) {
  using Largest = Godunov<Mhd<double>, 3>;
  constexpr TileLimits kMiddle = tile_limits<Largest, kMiddleSharedMemory>();
  EXPECT_LE(kMiddle.entries * MarchTraits<Largest>::kEntryBytes + kHeaderBytes, 166'912);
  EXPECT_EQ(choose_tile(magnetised_cube(16), kMiddle, [](int) { return 1; }).per_patch(16), 2);
}

TEST(March, OneWarpCanLoadTheRimOfAnyTileThatNeedsIt) {
  using RegisterLimited = Godunov<Mhd<double>, 3>;
  constexpr TileLimits kRoomy = tile_limits<RegisterLimited>();
  for (const int edge : {16, 24, 32, 40}) {
    for (int most = 64; most <= kRoomy.threads; most += kWarp) {
      const Tile tile =
          choose_tile(magnetised_cube(edge), kRoomy, [&](int threads) { return threads <= most; });
      EXPECT_LE(tile.rim_size(), (RimLoader<PlanOf<Mhd<double>, kGeneral>>::kMostCells));
    }
  }
}

}  // namespace
}  // namespace dispatch
