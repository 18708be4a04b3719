#include "src/commands/version.hpp"

#include "physics/cpu/instruction_set.hpp"

namespace dispatch {

std::string version_text() {
  return "dispatch " DISPATCH_VERSION " (CPU with " + std::string(chosen_sweep_copy().name) +
         (DISPATCH_CUDA ? ", CUDA)" : ")");
}

}  // namespace dispatch
