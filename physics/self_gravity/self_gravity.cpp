// The gas's own gravity. The potential and its rate are kept, each substep reads them extrapolated
// to its middle, and a cycle now and then corrects both.
#include <fmt/format.h>

#include <numbers>

#include "patches/platform/error.hpp"
#include "patches/platform/ranks.hpp"
#include "physics/gravity/fields.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/self_gravity/accelerations.hpp"
#include "physics/self_gravity/binding.hpp"
#include "physics/self_gravity/kernels.hpp"
#include "physics/self_gravity/measures.hpp"
#include "physics/self_gravity/multigrid.hpp"
#include "physics/self_gravity/regrid.hpp"
#include "physics/self_gravity/schedule.hpp"

namespace dispatch::poisson {
namespace {

class SelfGravity final : public Package {
 public:
  SelfGravity(const SelfGravitySettings& settings, const PackageSetup& setup)
      : settings_(settings.on_mesh(setup.domain)),
        requests_(setup.requests),
        levels_(setup.levels),
        patch_cells_(setup.domain.cells_per_patch()),
        multigrid_(settings_, setup, kernels_),
        binding_(settings_, setup, kernels_),
        accelerations_(setup.fields.declare(acceleration_field(setup.domain))) {
    setup.requests.attracts = true;
  }

  void before_fluxes(const Job& job, const Fused& /*fused*/) const override {
    with_shape(job.table.layout, [&]<class One>(One) {
      using Kernel = FillAttraction<typename One::Real, One::kDimensions>;
      kernels_.launch(job.stream, job.bunch.count,
                      Kernel{job.table, job.bunch, accelerations_, multigrid_.isolated_axes()});
    });
  }
  void after_prolongation(const Job& job, std::byte* const* child_slots) const override {
    with_real(job.table.layout.precision, [&]<class Real>(Real) {
      kernels_.launch(job.stream, job.bunch.count << job.table.layout.dimensions,
                      RefinePotential<Real>{job.table, job.bunch, child_slots});
    });
  }
  void after_restriction(const Job& job, std::span<const Merger> children) const override {
    with_real(job.table.layout.precision, [&]<class Real>(Real) {
      kernels_.launch(job.stream, static_cast<int>(children.size()),
                      MergePotential<Real>{job.table, children.data()});
    });
  }

  Foresight foresight() const override { return Foresight::pull; }
  bool follows_gas() const override { return true; }
  void foresee(const Job& job, const Solver& /*solver*/, double /*span*/) const override {
    write_rates(job, {1, 0});
  }
  /// Gas that is cold and nearly uniform has neither signals nor a pull to warn of its collapse.
  bool has_least_rates() const override { return true; }
  void write_least_rates(const Job& job, double cfl) const override {
    constexpr double kLongestPhase = 0.04;  // Of a substep, at the Jeans frequency.
    write_rates(job, {0, frequency_squared(square(cfl / kLongestPhase)), true});
  }
  /// So that the mesh can follow a collapse: where it can still refine, a step may about double the
  /// densest cell. Sinks take over on the finest level.
  double longest_step(const WholeMesh& mesh, double time) override {
    constexpr double kLongestPhase = 0.4, kLongestPhaseAtPeak = 0.25;
    if (schedule_.last_change > settings_.tolerance) {
      throw SavableFailure(shortfall(time), "a larger physics.self_gravity.tolerance");
    }
    if (!mesh.job.table.multirate) return std::numeric_limits<double>::infinity();
    const bool has_sinks = requests_.point_masses != nullptr;
    return kLongestPhase / mesh.largest_rate([&](const Job& job) {
      write_rates(job, {0, frequency_squared(1), true, has_sinks ? levels_ - 1 : levels_});
      if (levels_ == 0) return;
      const double at_peak = frequency_squared(square(kLongestPhase / kLongestPhaseAtPeak));
      with_real(job.table.layout.precision, [&]<class Real>(Real) {
        kernels_.launch(job.stream, job.table.own_patches,
                        MeasurePeakFrequency<Real>{job.table, at_peak, levels_});
      });
    });
  }

  void before_step(const WholeMesh& mesh, double /*time*/, double /*dt*/) override {
    multigrid_.refresh(mesh);
    ticks_since_solve_ = 1;
  }
  void between_ticks(const WholeMesh& mesh, int /*ticks*/) override {
    if (ticks_since_solve_++ < schedule_.interval) return;
    ticks_since_solve_ = 1;
    Multigrid::Advance advance = begin_solve(mesh);
    for (int n = 0; n < schedule_.cycles; ++n, advance.ahead = 0) multigrid_.cycle(mesh, advance);
    schedule_.all_cycles += schedule_.cycles;
  }
  void settle(const WholeMesh& mesh, Occasion occasion) override {
    multigrid_.refresh(mesh);
    if (occasion == Occasion::resume && is_solved_) return;
    const bool from_nothing = occasion == Occasion::start || occasion == Occasion::resume;
    if (from_nothing) {
      schedule_ = {.time = mesh.fields.time()};
      multigrid_.clear(mesh, schedule_.time);
    }
    const bool single = mesh.job.table.layout.precision == Precision::float32;
    const double rounding = single ? 1e-6 : 1e-10;
    const Solve solve = converge(
        mesh, from_nothing ? std::min(rounding, settings_.tolerance) : settings_.tolerance);
    if (occasion == Occasion::step) {
      schedule_.adapt(solve.first_change, ticks_since_solve_, solve.cycles, settings_.tolerance);
    }
  }

  void measure_history(const WholeMesh& mesh) override {
    binding_.measure(mesh, multigrid_.background(), requests_.point_masses == nullptr);
  }
  void inspect(const WholeMesh& mesh, const Inspection& run) override {
    binding_.inspect(mesh, run);
    // The next step would fail, but there may be none.
    if (schedule_.last_change > settings_.tolerance) run.warn("multigrid", shortfall(run.time));
    run.note_size("self-gravity",
                  fmt::format("self-gravity has taken {} cycles in {} solves, and the last cycle "
                              "of a solve has changed the force by at most {:.2g}",
                              schedule_.all_cycles, schedule_.solves, schedule_.largest_change));
  }
  void preview(const WholeMesh& mesh, const Inspection& run) override {
    measure_history(mesh);
    binding_.inspect(mesh, {0, run.mass, run.internal_energy, run.warn, run.note_size});
  }
  std::vector<double> history(const Unconserved<double>& /*added*/) const override {
    return {binding_.energy()};
  }
  /// Two arrays for each ancestor.
  std::size_t further_patch_bytes() const override {
    return 2 * sizeof(float) * patch_cells_ / ((1 << settings_.domain.dimensions) - 1);
  }

  SavedValues saved() const override {
    SavedValues values{{"mass", {multigrid_.mass}}};
    Schedule::for_each_value(schedule_, [&](const char* name, double value) {
      values[name] = {std::min(value, std::numeric_limits<double>::max())};
    });
    return values;
  }
  bool resume(const SavedValues& values, bool same_physics) override {
    is_solved_ = same_physics && read_saved(values, "mass", multigrid_.mass);
    if (!is_solved_) return true;
    Schedule::for_each_value(
        schedule_, [&](const char* name, double& value) { read_saved(values, name, value); });
    return schedule_.is_possible();
  }

 private:
  struct Solve {
    double first_change = 0;
    int cycles = 0;
  };

  /// At a density.
  double frequency_squared(double density) const {
    return 4 * std::numbers::pi * settings_.constant * density;
  }

  void write_rates(const Job& job, const WriteHeaderRate& action) const {
    with_real(job.table.layout.precision, [&]<class Real>(Real) {
      const ForHeaders<Real, WriteHeaderRate> kernel{job.table, job.table.own_patches, action};
      kernels_.launch(job.stream, kernel.items(), kernel);
    });
  }

  Multigrid::Advance begin_solve(const WholeMesh& mesh) {
    const double time = mesh.fields.time(), ahead = time - schedule_.time;
    ++schedule_.solves;
    return {time, ahead, schedule_.advance_to(time)};
  }

  /// Cycles until one changes the force by under `goal`, or rounding keeps them from it.
  Solve converge(const WholeMesh& mesh, double goal) {
    constexpr double kStalled = 0.8;
    constexpr int kLeastToStall = 4;  // The first ones measure against a force that is far off.
    Multigrid::Advance advance = begin_solve(mesh);
    Solve solve;
    double change = std::numeric_limits<double>::infinity();
    for (bool stalls = false; change > goal && !stalls && solve.cycles < Schedule::kMostCycles;) {
      const double before = std::exchange(change, multigrid_.measured_cycle(mesh, advance));
      advance.ahead = 0;
      if (solve.cycles++ == 0) solve.first_change = change;
      stalls = solve.cycles >= kLeastToStall && change > kStalled * before &&
               change <= settings_.tolerance;
    }
    schedule_.all_cycles += solve.cycles;
    schedule_.last_change = change;
    schedule_.largest_change = std::max(schedule_.largest_change, change);
    return solve;
  }

  std::string shortfall(double time) const {
    return fmt::format(
        "{} has not converged at t = {:.9g}: after {} cycles, the last still changed "
        "the force by {:.2g}, which is over the tolerance of {:.2g}.",
        settings_.source, time, Schedule::kMostCycles, schedule_.last_change, settings_.tolerance);
  }

  SelfGravitySettings settings_;
  const SolverRequests& requests_;
  int levels_, patch_cells_;
  CompiledKernels kernels_ = compile_kernels();
  Multigrid multigrid_;
  Binding binding_;
  FieldPlace accelerations_;
  Schedule schedule_;
  int ticks_since_solve_ = 1;  ///< At the end of the tick in progress.
  bool is_solved_ = false;     ///< In the checkpoint that is resumed.
};

}  // namespace
}  // namespace dispatch::poisson

namespace dispatch {

std::unique_ptr<Package> SelfGravitySettings::make(const PackageSetup& setup) const {
  return std::make_unique<poisson::SelfGravity>(*this, setup);
}

}  // namespace dispatch
