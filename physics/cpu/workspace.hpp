// The few planes of a patch, with their halo, that a CPU sweep keeps in cache.
#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "patches/layout.hpp"
#include "physics/numerics/pack.hpp"

namespace dispatch {

/// `Size` values for each cell of a plane.
template <class Real, int Size>
struct Layer {
  Real* data;
  std::ptrdiff_t stride;

  template <class V>
  HOST_DEVICE V get(int entry, int n) const {
    return load_as<V>(data + n * stride + entry);
  }
  template <class V>
  HOST_DEVICE State<V, Size> get(int entry) const {
    return State<V, Size>::from([&](int n) { return get<V>(entry, n); });
  }
  template <class V>
  HOST_DEVICE void put(int entry, const State<V, Size>& state) const {
    UNROLL
    for (int n = 0; n < Size; ++n) store_to(data + n * stride + entry, state[n]);
  }
};

/// The last `Depth` planes.
template <class Real, int Size, int Depth = 1>
class Layers {
 public:
  void resize(int entries) {
    // Packs may overhang either end. Ones are a harmless state for them to work on.
    stride_ = (entries + 2 * kMargin) / kMargin * kMargin;
    values_.assign(Depth * Size * stride_ + 2 * kMargin, Real(1));
  }
  HOST_DEVICE Layer<Real, Size> operator[](int k) {
    return {values_.data() + kMargin + (k + 2 * Depth) % Depth * Size * stride_, stride_};
  }

 private:
  static constexpr std::ptrdiff_t kMargin = 64 / sizeof(Real);
  std::vector<Real> values_;
  std::ptrdiff_t stride_ = 0;
};

template <class Shape>
struct Workspace {
  using Real = typename Shape::Real;
  static constexpr int kVariables = Shape::kVariables;
  static constexpr int kDimensions = Shape::kDimensions;

  int edge = 0, pitch = 0;
  Layers<Real, kVariables, 3> primitives;
  Layers<Real, 3, 2> normal_slopes;
  std::array<Layers<Real, kVariables>, kDimensions> lower_states;
  std::array<Layers<Real, kVariables>, std::min(kDimensions, 2)> upper_states;
  Layers<Real, kVariables, 2> ceiling_states;
  /// Fluxes and upwind weights are those of a cell's lower faces, edges of its lower corner.
  std::array<Layers<Real, kVariables, 2>, kDimensions> fluxes;
  std::array<Layers<Real, 1, 2>, 3> weights, edges;
  Layers<Real, 3, 2> electric_fields;

  /// Each thread has its own, allocated at its first patch.
  static Workspace& for_patch(int patch) {
    static thread_local Workspace workspace;
    if (workspace.edge != patch) workspace.resize(patch);
    return workspace;
  }

  HOST_DEVICE int entry(int i, int j) const {
    return i + kHalo + (kDimensions > 1 ? pitch * (j + kHalo) : 0);
  }

 private:
  void resize(int patch) {
    edge = patch;
    pitch = patch + 2 * kHalo;
    const auto fit = [&](auto&... layers) {
      (layers.resize(kDimensions > 1 ? pitch * pitch : pitch), ...);
    };
    fit(primitives, normal_slopes, ceiling_states, electric_fields);
    std::apply(fit, lower_states);
    std::apply(fit, upper_states);
    std::apply(fit, fluxes);
    std::apply(fit, weights);
    std::apply(fit, edges);
  }
};

}  // namespace dispatch
