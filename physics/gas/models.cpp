#include "physics/gas/models.hpp"

#include "physics/gas/equations.hpp"
#include "physics/solver.hpp"

namespace dispatch {

Model hydro_model() {
  return {
      .name = "hydro",
      .parameters = {{"gamma", 5.0 / 3, 1,
                      "An ideal gas needs gamma > 1; for a monatomic gas, use 5/3."}},
      .variables = {{"density", "density", -1, "dens", "density", true, true},
                    {"velocity_x", "velocity", 0, "velx", "velocity_x"},
                    {"velocity_y", "velocity", 1, "vely", "velocity_y"},
                    {"velocity_z", "velocity", 2, "velz", "velocity_z"},
                    {"pressure", "pressure", -1, "pres", "pressure", true, true}},
      .riemann_solvers = {"hllc", "hll"},
      .make_solver = make_solver_for<Hydro<float>, Hydro<double>>,
  };
}

Model mhd_model() {
  Model model = hydro_model();
  model.name = "mhd";
  model.variables.push_back({"magnetic_x", "magnetic", 0, "magx", "magnetic_field_x"});
  model.variables.push_back({"magnetic_y", "magnetic", 1, "magy", "magnetic_field_y"});
  model.variables.push_back({"magnetic_z", "magnetic", 2, "magz", "magnetic_field_z"});
  model.riemann_solvers = {"hlld", "hll"};
  model.magnetic = true;
  model.make_solver = make_solver_for<Mhd<float>, Mhd<double>>;
  return model;
}

namespace {

Model made_isothermal(Model model) {
  model.parameters = {{"sound_speed", {}, 0, "An isothermal gas needs one, such as 1."}};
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
