// The formulas for inflows, copied to the device.
#pragma once

#include "physics/kernels/inflow.hpp"
#include "physics/surroundings.hpp"

namespace dispatch {

class LoadedInflows {
 public:
  LoadedInflows(Device& device, const Surroundings& surroundings)
      : load_(device), inflows_(device) {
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

  /// Null if there are none.
  const LoadedInflow* sides() const { return inflows_.data(); }

 private:
  FormulaLoader load_;
  std::vector<Buffer<LoadedFormula>> variables_;
  Buffer<LoadedInflow> inflows_;
};

}  // namespace dispatch
