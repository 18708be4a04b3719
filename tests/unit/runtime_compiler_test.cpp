// NVRTC needs no GPU, so every kernel that a run may ask of it is compiled here.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "physics/gas/equations.hpp"
#include "physics/gpu/fusion.hpp"
#include "src/simulation/engine.hpp"

namespace dispatch {
namespace {

/// Returns how many modules there are.
template <class Scheme>
int compile_all_modules(const std::vector<std::string>& overrides) {
  const Problem problem = parse_problem(R"(
physics: {scalars: [a], gravity: [-x/(r^2 + 1)^1.5, 0, 0]}
mesh: {cells: [16, 16, 16], boundary: {x: [{density: 1 + sin(t), where: x < 1}, outflow]}}
initial: {density: 1}
time: {end: 1}
refinement: {levels: 1, criteria: [{value: a*density, refine_above: 1, coarsen_below: 0.5}]}
output: {history: {sums: {logs: log(density) + vorticity_z}}})",
                                        "all.yaml", overrides);
  Device device(DeviceChoice::cpu);
  device.limit_shared_memory(std::size_t{99} << 10);
  Engine engine(problem, device);
  const Fusion fusion({device,
                       problem.domain,
                       engine.declared.layout(),
                       problem.solver,
                       engine.requests,
                       engine.compiler,
                       problem.initial,
                       problem.surroundings,
                       {},
                       {},
                       {},
                       {}},
                      kernel_facts(Scheme::of(problem.solver)));
  int count = 0;
  for (const KernelModule& module : engine.compiler.modules()) {
    if (!module.is_worth_compiling()) continue;
    EXPECT_FALSE(module.compile(engine.fields.table(), 86).binary.empty());
    ++count;
  }
  return count;
}

TEST(RuntimeCompiler, CompilesTheKernelsOfEveryPackage) {
  try {
    compile_with_nvrtc("", {}, 86);
  } catch (const std::runtime_error& error) {
    GTEST_SKIP() << error.what();
  }
  const std::string side =
      "mesh.boundary.x=[{density: 1, pressure: 1 + t, magnetic: [0, y, 0]}, outflow]";
  EXPECT_EQ((compile_all_modules<Godunov<Mhd<float>, 3>>(
                {"physics.equations=mhd", "initial.pressure=1", side, "solver.dual_energy=true",
                 "solver.precision=single",
                 "physics.cooling={rate: temperature, floor: 0.1, heating: a*exp(-z)}"})),
            6);
  EXPECT_EQ(
      (compile_all_modules<Godunov<Mhd<float>, 3>>(
          {"physics.equations=mhd", "initial.pressure=1", "solver.precision=single",
           "mesh.boundary={x: diode, y: hydrostatic}", "refinement=null", "output=null",
           "tables={f: {rows: [[0, 1], [1, 3]]}}", "physics.potential=f(r)",
           "physics.frame={follow: density*a}", "physics.limits={largest_speed: 9}",
           "physics.sources=[{name: s, where: r < t, total_rates: {mass: erf(density)}}]",
           "physics.viscosity=1", "physics.resistivity=1/density", "physics.scalar_diffusivity=1",
           "physics.conduction={conductivity: pressure, along_field: true, saturation: 1}"})),
      7);
  EXPECT_EQ((compile_all_modules<Godunov<IsothermalHydro<float>, 3>>(
                {"physics={sound_speed: 1, scalars: [a], self_gravity: {G: 1}, sinks: true}",
                 "mesh.boundary=hydrostatic", "solver.precision=single",
                 "time.stop_when=potential < -9"})),
            6);
  EXPECT_EQ(
      (compile_all_modules<Godunov<IsothermalHydro<double>, 1>>(
          {"physics.sound_speed=1", "mesh.cells=[16]", "solver.precision=double",
           "physics.scalars=[a, b, c]", "physics.fractions=[a, b]", "initial.b=1",
           "physics.gravity=[sin(x), 0, 0]", "mesh.boundary.x=[{density: 1, b: 1}, reflect]"})),
      5);
  EXPECT_EQ((compile_all_modules<Godunov<IsothermalHydro<float>, 2>>(
                {"physics={sound_speed: 1, scalars: [a], driving: {band: [1, 2], "
                 "correlation_time: 1, power: 1}}",
                 "mesh={cells: [16, 16]}", "solver.precision=single"})),
            4);
  EXPECT_EQ(
      (compile_all_modules<Godunov<Mhd<double>, 2, Parabolic, Mhd<float>>>(
          {"physics={equations: mhd, scalars: [a]}", "initial.pressure=1", "mesh={cells: [16, 16]}",
           "solver={precision: mixed, reconstruction: parabolic}"})),
      4);
}

}  // namespace
}  // namespace dispatch
