// Drives turbulence: after each step, an impulse along a random force that gives the gas the wanted
// energy and no momentum.
#include <algorithm>
#include <cmath>

#include "patches/platform/device_sums.hpp"
#include "patches/platform/ranks.hpp"
#include "physics/driving/stirrer.hpp"
#include "physics/package.hpp"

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

class TurbulenceForcing final : public Package {
 public:
  TurbulenceForcing(const DrivingSettings& settings, const PackageSetup& setup)
      : settings_(settings),
        domain_(setup.domain),
        gas_(GasLaw::of(setup.solver)),
        force_(settings, setup.domain),
        stirrer_(setup, gas_, most_waves(setup.domain, settings.band)),
        responses_(setup.device, kResponses),
        added_(setup.device, 1) {}

  double longest_step(const WholeMesh& mesh, double time) override;
  Effect after_step(const WholeMesh& mesh, double time, double dt) override;
  double explained_speed(double time) const override {
    return std::sqrt(2 * largest_power() * time);
  }
  std::vector<double> history(const Unconserved<double>& /*added*/) const override {
    return {energy_};
  }
  SavedValues saved() const override {
    return {{"energy", {energy_}}, {"force", force_.memory()}, {"sound_speed", {sound_speed_}}};
  }
  bool resume(const SavedValues& values, bool same_physics) override;

 private:
  /// Collective. Sets the force of `time`, and returns the integrals that Response names.
  std::vector<double> measure(const WholeMesh& mesh, double time);
  /// The most energy that it adds per unit mass and time.
  double largest_power() const;
  double wavelength() const;
  double sound_speed(std::span<const double> response) const;
  /// Per unit mass. `response` is indexed by Response.
  double wanted_energy(std::span<const double> response, double dt) const;

  const DrivingSettings& settings_;
  Domain domain_;
  GasLaw gas_;
  RandomForce force_;
  Stirrer stirrer_;
  DeviceSums responses_, added_;
  double energy_ = 0;       ///< All that it has added.
  double sound_speed_ = 0;  ///< The rms, at the last measurement.
  std::int64_t mesh_version_ = -1;
};

double TurbulenceForcing::longest_step(const WholeMesh& mesh, double time) {
  if (settings_.mach && sound_speed_ == 0) measure(mesh, time);
  // The gas feels nothing of the force until a step has ended, so that must be a small part of the
  // time in which the force stirs it up from rest.
  constexpr double kStepsPerTurnover = 32;
  return std::cbrt(wavelength() * wavelength() / largest_power()) / kStepsPerTurnover;
}

double TurbulenceForcing::largest_power() const {
  // Turbulence dissipates about half of speed^3 / wavelength. Four times that holds the speed, and
  // reaches it from rest in a fraction of a turnover rather than in one jolt.
  return settings_.mach ? 2 * std::pow(*settings_.mach * sound_speed_, 3) / wavelength()
                        : settings_.power;
}

double TurbulenceForcing::wavelength() const {
  return 2 * shortest_side(domain_) / (settings_.band[0] + settings_.band[1]);
}

std::vector<double> TurbulenceForcing::measure(const WholeMesh& mesh, double time) {
  const Fields& fields = mesh.fields;
  const Job& job = mesh.job;
  if (mesh_version_ != fields.mesh_version()) {
    ranks::together([&] {
      stirrer_.set_patches(fields.records().first(fields.mesh().own_count()), job.stream);
    });
    mesh_version_ = fields.mesh_version();
  }
  stirrer_.set_force(force_.at(time), job.stream);
  stirrer_.measure(job, responses_.data());
  std::vector<double> response = responses_.collect(job.stream);
  sound_speed_ = sound_speed(response);
  return response;
}

Effect TurbulenceForcing::after_step(const WholeMesh& mesh, double time, double dt) {
  const std::vector<double> response = measure(mesh, time - dt / 2);

  // An impulse s (a - mean) adds the energy b s + c s^2 / 2.
  const double mass = response[kGasMass];
  const double energy = mass * wanted_energy(response, dt);
  const double b = response[kWork] - dot(response, kMomentumX, kForceX) / mass;
  const double c = response[kForceSquared] - dot(response, kForceX, kForceX) / mass;
  if (!(energy > 0 && c > 0)) return Effect::none;
  // The smaller root: the other would turn round the flow that is along the force.
  const double strength = 2 * energy / (b + std::copysign(std::sqrt(b * b + 2 * c * energy), b));
  const Double3 mean{response[kForceX] / mass, response[kForceX + 1] / mass,
                     response[kForceX + 2] / mass};
  stirrer_.kick(mesh.job, strength, mean, added_.data());
  energy_ += added_.collect(mesh.job.stream)[0];
  return Effect::changed_and_measured;
}

double TurbulenceForcing::sound_speed(std::span<const double> response) const {
  if (gas_.sound_speed > 0) return gas_.sound_speed;
  const double gamma = gas_.gamma;
  return std::sqrt(gamma * (gamma - 1) * response[kThermalEnergy] / response[kGasMass]);
}

double TurbulenceForcing::wanted_energy(std::span<const double> response, double dt) const {
  if (!settings_.mach) return settings_.power * dt;
  const double speed = *settings_.mach * sound_speed_;
  const double mass = response[kGasMass];
  const double present =
      (response[kKineticEnergy] - dot(response, kMomentumX, kMomentumX) / (2 * mass)) / mass;
  return std::min(speed * speed / 2 - present, largest_power() * dt);
}

bool TurbulenceForcing::resume(const SavedValues& values, bool /*same_physics*/) {
  const auto force = values.find("force");
  const std::size_t size = force_.memory().size();
  if (force == values.end() || force->second.size() - size > 1) return false;
  force_.resume(std::span(force->second).first(size));
  // Checkpoint format 1 lacks the speed of sound, and format 2 has it after the force.
  if (force->second.size() > size) sound_speed_ = force->second.back();
  read_saved(values, "sound_speed", sound_speed_);
  return read_saved(values, "energy", energy_) && sound_speed_ >= 0;
}

}  // namespace

std::unique_ptr<Package> DrivingSettings::make(const PackageSetup& setup) const {
  return std::make_unique<TurbulenceForcing>(*this, setup);
}

}  // namespace dispatch
