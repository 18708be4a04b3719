#pragma once

#include "patches/platform/buffer.hpp"
#include "physics/formula/formula.hpp"
#include "physics/kernels/loaded_formula.hpp"

namespace dispatch {

/// Owns the code of the formulas that it has loaded.
class FormulaLoader {
 public:
  explicit FormulaLoader(Device& device) : device_(device), stream_(device) {}

  LoadedFormula operator()(const Formula& formula) {
    std::vector<Instruction> code = formula.code;
    for (const FormulaTable& table : formula.tables) {
      tables_.emplace_back(device_).upload(*table, stream_);
      for (Instruction& instruction : code) {
        if (instruction.table == table->data()) instruction.table = tables_.back().data();
      }
    }
    code_.emplace_back(device_).upload(code, stream_);
    stream_.synchronise();
    return {code_.back().data(), static_cast<int>(formula.code.size()), formula.code[0],
            formula.uses_derivatives()};
  }

 private:
  Device& device_;
  Stream stream_;
  std::vector<Buffer<Instruction>> code_;
  std::vector<Buffer<double>> tables_;
};

}  // namespace dispatch
