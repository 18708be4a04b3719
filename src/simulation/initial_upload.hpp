#pragma once

#include "io/initial/initial_file.hpp"
#include "patches/platform/ranks.hpp"
#include "src/simulation/engine.hpp"

namespace dispatch {

/// Collective. Gives each patch the file's primitive variables, for Engine::initialise to take up.
inline void upload_initial_file(const InitialFileReader& file, const Fields& fields) {
  std::vector<PatchKey> keys(fields.mesh().own_count());
  for (int patch = 0; patch < std::ssize(keys); ++patch) keys[patch] = fields.mesh().key(patch);
  ranks::together([&] {
    file.read(keys, [&](int patch, std::span<const std::byte> state) {
      fields.stream().copy(fields.state_address(patch), state.data(), state.size());
    });
  });
}

}  // namespace dispatch
