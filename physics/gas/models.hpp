#pragma once

#include "physics/model.hpp"

namespace dispatch {

Model hydro_model();
Model mhd_model();

}  // namespace dispatch
