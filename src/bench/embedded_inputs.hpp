// The jobs of inputs/jobs and the table that they read. cmake/bench_inputs.cmake compiles them in.
#pragma once

#include <string_view>
#include <vector>

namespace dispatch::bench {

struct EmbeddedInput {
  std::string_view path;  ///< From inputs/.
  std::string_view text;
};

std::vector<EmbeddedInput> embedded_inputs();

}  // namespace dispatch::bench
