// The sinks on the host. Every rank holds them all, and moves them alike.
#pragma once

#include <span>

#include "physics/formula/formula.hpp"
#include "physics/sinks/ewald.hpp"
#include "physics/sinks/intake.hpp"
#include "physics/sinks/settings.hpp"

namespace dispatch::sinks {

struct Body {
  /// 0 for a seed: a place for a sink that has not taken in any gas yet.
  std::int64_t id = 0;
  double mass = 0, birth_time = 0;
  Vector position{}, velocity{}, spin{};
  /// The acceleration by the gas in each time bin, over its latest substep.
  std::array<Vector, kTimeBins> pulls{};
};

/// What acts on sinks besides themselves and the gas.
struct OuterForces {
  std::span<const Formula> acceleration;
  Double3 rotation{};  ///< Of the frame.
};

class Swarm {
 public:
  /// `radius` is that of softening.
  Swarm(const SinkSettings& settings, double radius);

  std::vector<Body> bodies;  ///< In order of birth.
  std::int64_t next_id = 1;
  double time = 0;

  const Vector& periods() const { return periods_; }
  const EwaldTable& ewald() const { return ewald_; }

  /// To `end`, by a leapfrog with as many equal steps as the closest pair needs. `reports` must be
  /// in order: those of each sink in a row, then the new ones with the densest first. Returns false
  /// if there was no room for a new one.
  bool advance(double end, const OuterForces& outer, std::span<const Report> reports);

 private:
  /// Returns the largest square of any pair's orbital frequency.
  double find_accelerations(double when, const OuterForces& outer,
                            std::vector<Vector>& found) const;
  void orbit(double end, const OuterForces& outer);
  /// `seen` is where the report's offsets count from.
  static void absorb(Body& body, const Report& report, const Vector& seen);
  bool is_clear(const Vector& position) const;
  Vector wrapped(const Vector& position) const;

  const SinkSettings& settings_;
  double radius_;
  Vector periods_;
  EwaldTable ewald_;
};

}  // namespace dispatch::sinks
