#pragma once

#include "patches/domain.hpp"
#include "patches/field_list.hpp"

namespace dispatch {

/// What the solver's kernel reads. The first package that attracts fills it, and the others add.
inline Field acceleration_field(const Domain& domain) {
  return {"acceleration", domain.dimensions, Field::Kind::scratch, Field::Centring::cells_and_halo};
}

}  // namespace dispatch
