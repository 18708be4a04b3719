#include "src/simulation/driver.hpp"

#include <algorithm>
#include <cmath>

namespace dispatch {
namespace {

bool is_adiabatic(const Problem& problem) { return problem.solver.parameters.contains("gamma"); }

/// The scalar product of the vectors that start at values[i] and values[j].
double dot(std::span<const double> values, int i, int j) {
  return values[i] * values[j] + values[i + 1] * values[j + 1] + values[i + 2] * values[j + 2];
}

double shortest_side(const Domain& domain) {
  double shortest = domain.upper[0] - domain.lower[0];
  for (int axis = 1; axis < domain.dimensions; ++axis) {
    shortest = std::min(shortest, domain.upper[axis] - domain.lower[axis]);
  }
  return shortest;
}

}  // namespace

Driver::Driver(const Problem& problem, Engine& engine)
    : problem_(problem),
      settings_(problem.driving.value()),
      engine_(engine),
      force_(settings_, problem.domain),
      stirrer_(engine.fields.device(), problem.domain, engine.fields.storage().layout,
               is_adiabatic(problem), most_waves(problem.domain, settings_.band)),
      responses_(engine.fields.device(), engine.fields.stream(), kResponses),
      added_(engine.fields.device(), engine.fields.stream(), 1) {}

double Driver::kick(const Clock& clock) {
  const Fields& fields = engine_.fields;
  const Job job = engine_.job_for_all();
  if (mesh_version_ != fields.version()) {
    ranks::together([&] {
      stirrer_.set_patches(fields.records().first(fields.mesh().own_count()), job.stream);
    });
    mesh_version_ = fields.version();
  }
  stirrer_.set_force(force_.at(clock.time - clock.dt / 2), job.stream);
  stirrer_.measure(job, responses_.data());
  const std::vector<double> response = responses_.collect();

  // An impulse s (a - mean) adds the energy b s + c s^2 / 2.
  const double mass = response[kMass];
  const double energy = mass * wanted_energy(response, clock.dt);
  const double b = response[kWork] - dot(response, kMomentumX, kForceX) / mass;
  const double c = response[kForceSquared] - dot(response, kForceX, kForceX) / mass;
  if (!(energy > 0 && c > 0)) return 0;
  // The smaller root: the other would turn round the flow that is along the force.
  const double strength = 2 * energy / (b + std::copysign(std::sqrt(b * b + 2 * c * energy), b));
  const Double3 mean{response[kForceX] / mass, response[kForceX + 1] / mass,
                     response[kForceX + 2] / mass};
  stirrer_.kick(job, strength, mean, added_.data());
  return added_.collect()[0];
}

double Driver::wanted_energy(std::span<const double> response, double dt) const {
  if (!settings_.mach) return settings_.power * dt;
  const auto& parameters = problem_.solver.parameters;
  const double mass = response[kMass];
  const double gamma = is_adiabatic(problem_) ? parameters.at("gamma") : 0;
  const double sound_speed = is_adiabatic(problem_)
                                 ? std::sqrt(gamma * (gamma - 1) * response[kThermalEnergy] / mass)
                                 : parameters.at("sound_speed");
  const double speed = *settings_.mach * sound_speed;
  const double present =
      (response[kKineticEnergy] - dot(response, kMomentumX, kMomentumX) / (2 * mass)) / mass;
  // Turbulence dissipates about half of speed^3 / wavelength. Four times that holds the speed, and
  // reaches it from rest in a fraction of a turnover rather than in one jolt.
  const double wavelength =
      2 * shortest_side(problem_.domain) / (settings_.band[0] + settings_.band[1]);
  return std::min(speed * speed / 2 - present, 2 * std::pow(speed, 3) / wavelength * dt);
}

}  // namespace dispatch
