#include "physics/gas/models.hpp"

#include "physics/gas/equations.hpp"
#include "physics/solver.hpp"

namespace dispatch {

namespace {

/// The components of a vector that starts at 0 unless it is set.
void add_vector(Model& model, const Variable& vector) {
  for (int axis = 0; axis < 3; ++axis) {
    Variable& component = model.variables.emplace_back(vector);
    const char letter = "xyz"[axis];
    component.component = axis;
    component.name += {'_', letter};
    component.dataset += letter;
    component.vtk_name += {'_', letter};
  }
}

}  // namespace

Model hydro_model() {
  using namespace dimension;
  Model model{
      .name = "hydro",
      .parameters = {{"gamma", 5.0 / 3, 1,
                      "An ideal gas needs gamma > 1; for a monatomic gas, use 5/3.", kNone,
                      "The ratio of specific heats, above 1."}},
      .variables = {{"density", "density", -1, "dens", "density", true, true, kDensity}},
      .riemann_solvers = {"hllc", "hll"},
      .make_solver = make_solver_for<Hydro<float>, Hydro<double>>,
      .gas = true,
      .adiabatic_gas = true,
      .known_variables = true,
  };
  add_vector(model, {"velocity", "velocity", 0, "vel", "velocity", false, false, kSpeed});
  model.variables.push_back(
      {"pressure", "pressure", -1, "pres", "pressure", true, true, kPressure});
  return model;
}

Model mhd_model() {
  Model model = hydro_model();
  model.name = "mhd";
  add_vector(model, {"magnetic", "magnetic", 0, "mag", "magnetic_field", false, false,
                     dimension::kMagneticField, "magnetic field"});
  model.riemann_solvers = {"hlld", "hll"};
  model.magnetic = true;
  model.make_solver = make_solver_for<Mhd<float>, Mhd<double>>;
  return model;
}

namespace {

Model made_isothermal(Model model) {
  model.parameters = {{"sound_speed",
                       {},
                       0,
                       "An isothermal gas needs one, such as 1.",
                       dimension::kSpeed,
                       "In place of gamma, makes the gas isothermal."}};
  model.adiabatic_gas = false;
  std::erase_if(model.variables, [](const Variable& entry) { return entry.name == "pressure"; });
  return model;
}

}  // namespace

Model isothermal_hydro_model() {
  Model model = made_isothermal(hydro_model());
  model.make_solver = make_solver_for<IsothermalHydro<float>, IsothermalHydro<double>>;
  return model;
}

Model isothermal_mhd_model() {
  Model model = made_isothermal(mhd_model());
  model.make_solver = make_solver_for<IsothermalMhd<float>, IsothermalMhd<double>>;
  return model;
}

}  // namespace dispatch
