// Which copy of the CPU sweeps runs. Only a portable build for x86-64 has more than one.
#pragma once

#include <string_view>

namespace dispatch {

/// `common` is what the rest of the program is compiled for.
enum class InstructionSet { common, avx2, avx512 };

struct SweepCopy {
  InstructionSet set;
  std::string_view name;
};

/// The widest that this processor runs, or the one that DISPATCH_SIMD names. Throws bad_input.
SweepCopy chosen_sweep_copy();

}  // namespace dispatch
