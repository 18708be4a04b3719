// Lets a .cpp file launch kernels on either processor. Their copies for the CPU then get the host
// compiler's SIMD instructions, and a .cu file need only list them for the GPU.
#pragma once

#include <typeindex>
#include <unordered_map>

#include "patches/platform/launch.hpp"

namespace dispatch {

/// A body may name a twin with the same members, which the GPU runs if the body `is_usual()`. With
/// constant bounds and strides, that needs a fraction of the instructions.
template <class Body>
concept HasUsualTwin = !std::is_same_v<typename Body::Usual, Body>;

class CompiledKernels {
 public:
  /// From a .cu file.
  template <class... Bodies>
  void add() {
    (add_one<Bodies>(), ...);
  }

  /// Calls `body(item, team)` for each item.
  template <class Body>
  void launch(const Stream& stream, int items, const Body& body) const {
    if (!stream.is_gpu()) return run_on_threads(items, run_flat<Body>, &body);
    const void* argument = &body;
    std::type_index kernel = typeid(Body);
    if constexpr (HasUsualTwin<Body>) {
      if (body.is_usual()) kernel = typeid(typename Body::Usual);
    }
    stream.launch(on_gpu_.at(kernel), items, kTeamsOf<Body>.size, 0, &argument);
  }

 private:
  template <class Body>
  void add_one() {
#ifdef __CUDACC__
    on_gpu_.emplace(typeid(Body), reinterpret_cast<const void*>(team_kernel<Body>));
#endif
    if constexpr (HasUsualTwin<Body>) add_one<typename Body::Usual>();
  }

  /// A call in a loop would keep it from SIMD.
  template <class Body>
  FLATTEN static void run_flat(const void* body, int item) {
    run_item(*static_cast<const Body*>(body), item, Team{});
  }

  std::unordered_map<std::type_index, const void*> on_gpu_;
};

}  // namespace dispatch
