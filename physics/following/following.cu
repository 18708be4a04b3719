// After each step, a Galilean boost brings the weighted mean velocity of the gas back to 0.
#include "patches/platform/device_sums.hpp"
#include "patches/platform/error.hpp"
#include "physics/following/kernels.hpp"
#include "physics/following/settings.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/package.hpp"

namespace dispatch {
namespace {

class FollowingFrame final : public Package {
 public:
  FollowingFrame(const FollowingSettings& settings, const PackageSetup& setup)
      : settings_(settings),
        module_(setup.compiler.module({"physics/following/kernels.hpp"})),
        weight_(module_.load(std::array{settings.weight.formula})),
        law_(GasLaw::of(setup.solver)),
        stream_(setup.device),
        on_device_(setup.device, 1),
        sums_(setup.device, 4) {
    add_in_precision<WeighVelocity>(module_, setup.solver.precision);
    add_in_precision<Boost>(module_, setup.solver.precision);
    setup.requests.frame_velocity = on_device_.data();
    publish(stream_);
  }

  void check_start(const WholeMesh& mesh) override { weigh(mesh.job); }

  Effect after_step(const WholeMesh& mesh, double /*time*/, double /*dt*/) override {
    const std::vector<double> sums = weigh(mesh.job);
    // Once nothing is left to follow, the frame keeps its velocity.
    if (sums[0] == 0) return Effect::none;
    Double3 change{};
    for (int axis = 0; axis < 3; ++axis) {
      if (settings_.moves[axis]) change[axis] = sums[1 + axis] / sums[0];
      velocity_[axis] += change[axis];
    }
    publish(mesh.job.stream);
    launch_in_precision<Boost>(module_, mesh.job, law_, change, sums_.data());
    energy_ += sums_.collect(mesh.job.stream, 1)[0];
    return Effect::changed_and_measured;
  }

  double explained_speed(double /*time*/) const override {
    return std::hypot(velocity_[0], velocity_[1], velocity_[2]);
  }
  std::vector<double> history(const Unconserved<double>& /*added*/) const override {
    return {velocity_[0], velocity_[1], velocity_[2], energy_};
  }
  SavedValues saved() const override {
    return {{"velocity", {velocity_.begin(), velocity_.end()}}, {"energy", {energy_}}};
  }
  bool resume(const SavedValues& values, bool /*same_physics*/) override {
    if (!read_saved(values, "velocity", velocity_)) return false;
    publish(stream_);
    return read_saved(values, "energy", energy_);
  }

 private:
  std::vector<double> weigh(const Job& job) {
    launch_in_precision<WeighVelocity>(module_, job, law_, weight_, sums_.data());
    std::vector<double> sums = sums_.collect(job.stream);
    if (std::isfinite(sums[0])) return sums;
    throw SharedError(Status::bad_input, settings_.weight.source +
                                             " is not finite in some cell. Guard the formula with "
                                             "`max` or `if`.");
  }

  void publish(const Stream& stream) {
    on_device_.upload({&velocity_, 1}, stream);
    stream.synchronise();
  }

  const FollowingSettings& settings_;
  KernelModule& module_;
  LoadedFormulas weight_;
  GasLaw law_;
  Stream stream_;
  Buffer<Double3> on_device_;
  DeviceSums sums_;
  Double3 velocity_{};
  double energy_ = 0;  ///< That the boosts have added.
};

}  // namespace

std::unique_ptr<Package> FollowingSettings::make(const PackageSetup& setup) const {
  return std::make_unique<FollowingFrame>(*this, setup);
}

}  // namespace dispatch
