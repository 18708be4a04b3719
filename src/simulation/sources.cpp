#include "src/simulation/sources.hpp"

#include <cmath>

#include "io/history.hpp"
#include "physics/sources/cooling.hpp"
#include "src/simulation/driver.hpp"

namespace dispatch {

Sources::Sources(const Problem& problem, Engine& engine) {
  Device& device = engine.fields.device();
  if (problem.cooling) {
    cooled_.emplace(device, engine.fields.stream(), kCoolingSums);
    engine.source_terms.push_back(
        make_cooling(*problem.cooling, solver_setup(problem, device), cooled_->data()));
  }
  if (problem.driving) driver_ = std::make_unique<Driver>(problem, engine);
}

Sources::~Sources() = default;

double Sources::longest_step(const Clock& clock) {
  return driver_ ? driver_->longest_step(clock) : std::numeric_limits<double>::infinity();
}

double Sources::driven_speed(double time) const {
  return driver_ ? std::sqrt(2 * driver_->largest_power() * time) : 0;
}

bool Sources::after_step(const Clock& clock) {
  // Rounded at every step, so that the total does not depend on where a run is restarted.
  if (cooled_) {
    const std::vector<double> sums = cooled_->collect();
    cooling_energy_ += sums[kEnergyAdded];
    lost_cooling_ += sums[kEnergyLostToRounding];
  }
  if (driver_) driving_energy_ += driver_->kick(clock);
  return driver_ != nullptr;
}

std::vector<HistoryColumn> Sources::budget() const {
  std::vector<HistoryColumn> columns;
  if (cooled_) columns.push_back({kCoolingColumn, cooling_energy_});
  if (driver_) columns.push_back({kDrivingColumn, driving_energy_});
  return columns;
}

std::vector<double> Sources::memory() const {
  if (!cooled_ && !driver_) return {};
  std::vector<double> values = driver_ ? driver_->memory() : std::vector<double>{};
  values.insert(values.begin(), {cooling_energy_, driving_energy_});
  return values;
}

void Sources::resume(std::span<const double> memory) {
  constexpr std::size_t kEnergies = 2;
  const bool fits = driver_
                        ? memory.size() > kEnergies && driver_->resume(memory.subspan(kEnergies))
                        : memory.size() == this->memory().size();
  if (!fits) {
    throw SharedError(Status::bad_input,
                      "the checkpoint was written with other cooling or driving");
  }
  if (memory.empty()) return;
  cooling_energy_ = memory[0];
  driving_energy_ = memory[1];
}

}  // namespace dispatch
