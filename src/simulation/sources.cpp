#include "src/simulation/sources.hpp"

#include "io/history.hpp"
#include "physics/sources/cooling.hpp"
#include "src/simulation/driver.hpp"

namespace dispatch {

Sources::Sources(const Problem& problem, Engine& engine) {
  Device& device = engine.fields.device();
  if (problem.cooling) {
    cooled_.emplace(device, engine.fields.stream(), 1);
    engine.source_terms.push_back(
        make_cooling(*problem.cooling, solver_setup(problem, device), cooled_->data()));
  }
  if (problem.driving) driver_ = std::make_unique<Driver>(problem, engine);
}

Sources::~Sources() = default;

bool Sources::after_step(const Clock& clock) {
  // Rounded at every step, so that the total does not depend on where a run is restarted.
  if (cooled_) cooling_energy_ += cooled_->collect()[0];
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
  std::vector<double> values = driver_ ? driver_->force().memory() : std::vector<double>{};
  values.insert(values.begin(), {cooling_energy_, driving_energy_});
  return values;
}

void Sources::resume(std::span<const double> memory) {
  if (memory.size() != this->memory().size()) {
    throw SharedError(Status::bad_input,
                      "the checkpoint was written with other cooling or driving");
  }
  if (memory.empty()) return;
  cooling_energy_ = memory[0];
  driving_energy_ = memory[1];
  if (driver_) driver_->force().resume(memory.subspan(2));
}

}  // namespace dispatch
