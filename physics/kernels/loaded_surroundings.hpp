// The formulas for gravity and inflows, copied to the device.
#pragma once

#include "physics/kernels/inflow.hpp"
#include "physics/surroundings.hpp"

namespace dispatch {

class LoadedSurroundings {
 public:
  LoadedSurroundings(Device& device, const Surroundings& surroundings)
      : load_(device), inflows_(device) {
    if (const auto& g = surroundings.gravity)
      gravity_ = {load_((*g)[0]), load_((*g)[1]), load_((*g)[2])};
    const Stream stream(device);
    std::vector<LoadedInflow> inflows(6);
    for (int face = 0; face < 6; ++face) {
      const std::optional<Inflow>& inflow = surroundings.inflows[face / 2][face % 2];
      if (!inflow) continue;
      std::vector<LoadedFormula> variables;
      for (const Formula& formula : inflow->variables) variables.push_back(load_(formula));
      variables_.emplace_back(device).upload(variables, stream);
      inflows[face] = {variables_.back().data(), load_(inflow->where)};
    }
    if (!variables_.empty()) inflows_.upload(inflows, stream);
    stream.synchronise();
  }

  const std::optional<std::array<LoadedFormula, 3>>& gravity() const { return gravity_; }
  /// Null if there are none.
  const LoadedInflow* inflows() const { return inflows_.data(); }

 private:
  FormulaLoader load_;
  std::optional<std::array<LoadedFormula, 3>> gravity_;
  std::vector<Buffer<LoadedFormula>> variables_;
  Buffer<LoadedInflow> inflows_;
};

}  // namespace dispatch
