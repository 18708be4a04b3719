#include "physics/self_gravity/binding.hpp"

#include <fmt/format.h>

#include <numbers>

#include "patches/platform/ranks.hpp"
#include "physics/input/samples.hpp"
#include "physics/kernels/loaded_formula.hpp"
#include "physics/self_gravity/measures.hpp"

namespace dispatch::poisson {

Binding::Binding(const SelfGravitySettings& settings, const PackageSetup& setup,
                 const CompiledKernels& kernels)
    : settings_(settings),
      kernels_(kernels),
      law_(GasLaw::of(setup.solver)),
      sum_(setup.device, 1),
      crowding_(setup.device, 1) {}

void Binding::measure(const WholeMesh& mesh, double background, bool watches_jeans_length) {
  const Job& job = mesh.job;
  job.stream.clear(crowding_.data(), sizeof(LargestPatch));
  with_real(job.table.layout.precision, [&]<class Real>(Real) {
    kernels_.launch(
        job.stream, job.table.own_patches,
        MeasureBinding<Real>{job.table, law_, background, sum_.data(),
                             watches_jeans_length && !has_warned_ ? crowding_.data() : nullptr});
  });
  crowding_.download({&own_worst_, 1}, job.stream);
  worst_ = own_worst_.amount();
  energy_ = sum_.collect(job.stream, 1, Poll().largest(worst_))[0];
}

void Binding::inspect(const WholeMesh& mesh, const Inspection& run) {
  constexpr double kLeastCells = 4;  // Truelove et al. (1997).
  const double cells = std::sqrt(std::numbers::pi / (settings_.constant * worst_));
  if (!(cells < kLeastCells)) return;
  has_warned_ = true;
  const Domain& domain = settings_.domain;
  std::vector<PatchKey> own;
  if (own_worst_.amount() == worst_) own.push_back(mesh.fields.mesh().key(own_worst_.patch()));
  const PatchKey key = ranks::concatenate<PatchKey>(own).front();
  const double middle = 0.5 * domain.patch;
  run.warn(
      "jeans",
      fmt::format("the Jeans length has only {:.2g} cells at t = {:.6g}, in the patch of level "
                  "{} around {}. With under {}, gas fragments where it should not. Add levels "
                  "and a criterion such as {{jeans: 16}}, or physics.sinks.",
                  cells, run.time, key.level,
                  input::describe_point(point_in(domain, key, {middle, middle, middle}), domain),
                  kLeastCells));
}

}  // namespace dispatch::poisson
