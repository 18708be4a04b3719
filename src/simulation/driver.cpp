#include "src/simulation/driver.hpp"

#include <algorithm>
#include <cmath>

namespace dispatch {
namespace {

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
               problem.is_adiabatic(), most_waves(problem.domain, settings_.band)),
      responses_(engine.fields.device(), engine.fields.stream(), kResponses),
      added_(engine.fields.device(), engine.fields.stream(), 1) {}

double Driver::longest_step(const Clock& clock) {
  if (settings_.mach && sound_speed_ == 0) measure(clock.time);
  // The gas feels nothing of the force until a step has ended, so that must be a small part of the
  // time in which the force stirs it up from rest.
  constexpr double kStepsPerTurnover = 32;
  return std::cbrt(wavelength() * wavelength() / largest_power()) / kStepsPerTurnover;
}

double Driver::largest_power() const {
  // Turbulence dissipates about half of speed^3 / wavelength. Four times that holds the speed, and
  // reaches it from rest in a fraction of a turnover rather than in one jolt.
  return settings_.mach ? 2 * std::pow(*settings_.mach * sound_speed_, 3) / wavelength()
                        : settings_.power;
}

double Driver::wavelength() const {
  return 2 * shortest_side(problem_.domain) / (settings_.band[0] + settings_.band[1]);
}

std::vector<double> Driver::measure(double time) {
  const Fields& fields = engine_.fields;
  const Job job = engine_.job_for_all();
  if (mesh_version_ != fields.version()) {
    ranks::together([&] {
      stirrer_.set_patches(fields.records().first(fields.mesh().own_count()), job.stream);
    });
    mesh_version_ = fields.version();
  }
  stirrer_.set_force(force_.at(time), job.stream);
  stirrer_.measure(job, responses_.data());
  std::vector<double> response = responses_.collect();
  sound_speed_ = sound_speed(response);
  return response;
}

double Driver::kick(const Clock& clock) {
  const std::vector<double> response = measure(clock.time - clock.dt / 2);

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
  stirrer_.kick(engine_.job_for_all(), strength, mean, added_.data());
  return added_.collect()[0];
}

double Driver::sound_speed(std::span<const double> response) const {
  const auto& parameters = problem_.solver.parameters;
  if (!problem_.is_adiabatic()) return parameters.at("sound_speed");
  const double gamma = parameters.at("gamma");
  return std::sqrt(gamma * (gamma - 1) * response[kThermalEnergy] / response[kMass]);
}

double Driver::wanted_energy(std::span<const double> response, double dt) const {
  if (!settings_.mach) return settings_.power * dt;
  const double speed = *settings_.mach * sound_speed_;
  const double mass = response[kMass];
  const double present =
      (response[kKineticEnergy] - dot(response, kMomentumX, kMomentumX) / (2 * mass)) / mass;
  return std::min(speed * speed / 2 - present, largest_power() * dt);
}

std::vector<double> Driver::memory() const {
  std::vector<double> values = force_.memory();
  values.push_back(sound_speed_);
  return values;
}

bool Driver::resume(std::span<const double> memory) {
  // Checkpoint format 1 lacks the speed of sound.
  const std::size_t of_force = force_.memory().size();
  if (memory.size() != of_force && memory.size() != of_force + 1) return false;
  force_.resume(memory.first(of_force));
  if (memory.size() > of_force) sound_speed_ = std::max(0.0, memory.back());
  return true;
}

}  // namespace dispatch
