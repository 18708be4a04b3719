// All that an outside project needs to define a conservation law or a source term. This is the only
// public header; docs/adding-a-solver.md shows it in use.
//
// Both kinds are class templates on the type of a real number, for which dispatch puts float and
// double. Their objects are copied to the GPU, so they hold only plain values. Both have
//
//   static constexpr const char* kName;      the value of `physics.equations` that selects them
//   static constexpr std::array kConstants;  of Constant; may be left out
//   a constructor from `const Constants&`;   may be left out with kConstants
//   using State = std::array<Real, N>;
//
// A conservation law, u_t + div F(u) = 0, also has these, where w are the primitive variables:
//
//   static constexpr std::array kFields;     of Field, in the order of the state
//   DISPATCH_FUNCTION State conserved(const State& w) const;
//   DISPATCH_FUNCTION State primitive(const State& u) const;
//   DISPATCH_FUNCTION State flux(const State& w) const;            along x
//   DISPATCH_FUNCTION Speeds<Real> speeds(const State& w) const;   along x
//
// For y and z, dispatch cycles the components of each vector, so the law must be isotropic.
//
// A source term also has:
//
//   static constexpr const char* kEquations;  the name of those that it is added to
//   DISPATCH_FUNCTION State advanced(const State& u, const Event& event, Real dt) const;
//
// Its state is the first N conserved variables of those equations.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <string>

/// Marks a function that runs on both the CPU and the GPU.
#ifdef __CUDACC__
#define DISPATCH_FUNCTION __host__ __device__
#else
#define DISPATCH_FUNCTION
#endif

namespace dispatch::extension {

/// A primitive variable: a key under `initial`, a name in formulas and a dataset in snapshots.
struct Field {
  enum class Kind {
    scalar,    ///< Starts at 0 unless it is set.
    positive,  ///< Must be set, and is kept above 0.
    vector,    ///< Three entries of the state, called <name>_x, _y and _z. Walls reflect it.
  };

  const char* name;  ///< Up to 29 letters, digits and _.
  Kind kind = Kind::scalar;
};

/// A number under `physics` in the problem file.
struct Constant {
  const char* name;
  std::optional<double> fallback = {};  ///< The default; without one the key is required.
  double above = -std::numeric_limits<double>::infinity();  ///< Anything else is refused.
};

/// The values of the constants, by name. A source term also sees those of its equations.
using Constants = std::map<std::string, double>;

/// Bounds on the signed speeds of all waves.
template <class Real>
struct Speeds {
  Real least, largest;
};

/// The centre of a cell, and the time at which a substep began.
struct Event {
  std::array<double, 3> position;  ///< 0 on unused axes.
  double time;
};

}  // namespace dispatch::extension
