// What laws and source terms of outside projects have in common.
#pragma once

#include <algorithm>
#include <dispatch/extension.hpp>
#include <string>

#include "patches/platform/error.hpp"
#include "physics/model.hpp"

namespace dispatch {

template <class Extension>
Extension constructed(const SolverSettings& settings) {
  static_assert(std::is_trivially_copyable_v<Extension>, "it is copied to the GPU byte by byte");
  if constexpr (std::is_constructible_v<Extension, const extension::Constants&>) {
    return Extension(settings.parameters);
  } else {
    return Extension{};
  }
}

/// Gives `model` the extension's name and constants.
template <class Extension>
void name_after(Model& model) {
  model.name = Extension::kName;
  if (std::ranges::count(models(), model.name, &Model::name) > 0) {
    throw Error(Status::bad_input, "two sets of equations are called " + model.name +
                                       ". Give one of them another kName.");
  }
  if constexpr (requires { Extension::kConstants; }) {
    for (const extension::Constant& constant : Extension::kConstants) {
      model.parameters.push_back({constant.name, constant.fallback, constant.above,
                                  "It is a constant of the " + model.name + " equations."});
    }
  }
}

}  // namespace dispatch
