#pragma once

#include "physics/model.hpp"

namespace dispatch {

Model hydro_model();
Model mhd_model();
Model isothermal_hydro_model();
Model isothermal_mhd_model();

}  // namespace dispatch
