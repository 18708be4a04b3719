#include "src/commands/version.hpp"

namespace dispatch {

std::string version_text() {
  return std::string("dispatch " DISPATCH_VERSION) + (DISPATCH_CUDA ? " (CPU, CUDA)" : " (CPU)");
}

}  // namespace dispatch
