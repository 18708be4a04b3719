#include "physics/gas/models.hpp"
#include "physics/heat/heat.hpp"

namespace dispatch {

std::span<const Model> models() {
  static const std::vector<Model> registered{hydro_model(), mhd_model(), heat_model()};
  return registered;
}

}  // namespace dispatch
