#include "physics/model.hpp"

namespace dispatch {

std::span<const Model> models() {
  static const std::vector<Model> registered = [] {
    const std::vector<Parameter> gamma{
        {"gamma", 5.0 / 3, 1, "An ideal gas needs gamma > 1; for a monatomic gas, use 5/3."}};
    std::vector<Variable> gas{{"density", "density", -1, "dens", "density", true},
                              {"velocity_x", "velocity", 0, "velx", "velocity_x"},
                              {"velocity_y", "velocity", 1, "vely", "velocity_y"},
                              {"velocity_z", "velocity", 2, "velz", "velocity_z"},
                              {"pressure", "pressure", -1, "pres", "pressure", true}};
    std::vector<Model> all{{"hydro", gamma, gas, {"hllc", "hll"}}};
    gas.push_back({"magnetic_x", "magnetic", 0, "magx", "magnetic_field_x"});
    gas.push_back({"magnetic_y", "magnetic", 1, "magy", "magnetic_field_y"});
    gas.push_back({"magnetic_z", "magnetic", 2, "magz", "magnetic_field_z"});
    all.push_back({"mhd", gamma, gas, {"hlld", "hll"}, true});
    all.push_back({"heat",
                   {{"diffusivity", {}, 0, "Heat needs a positive diffusivity, such as 0.01."}},
                   {{"temperature", "temperature", -1, "temp", "temperature", true}},
                   {}});
    return all;
  }();
  return registered;
}

}  // namespace dispatch
