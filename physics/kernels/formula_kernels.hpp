// The solver's launches that evaluate the user's formulas in every step, each kind with a module of
// its own, so that they are compiled side by side. Include it from .cu files only.
#pragma once

#include "physics/jit/runtime_compiler.hpp"
#include "physics/kernels/criteria.hpp"
#include "physics/kernels/diagnostics.hpp"
#include "physics/kernels/flag_patches.hpp"
#include "physics/kernels/inflow.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/solver.hpp"

namespace dispatch {

/// Only equations that name their header can be compiled at run time.
template <class Equations>
concept Compilable = requires {
  Equations::kHeader;
};

/// A module for `Kernels`, which are compiled if that is `wanted` and possible.
template <class Equations, class... Kernels>
KernelModule& module_of(const SolverSetup& setup, const std::string& header, bool wanted) {
  if constexpr (Compilable<Equations>) {
    KernelModule& module = setup.compiler.module({Equations::kHeader, header});
    if (wanted) (module.add<Kernels>(), ...);
    return module;
  }
  return setup.compiler.module({});
}

template <class Equations>
class InflowKernels {
  using Fill = FillInflows<Equations>;
  using Measure = MeasureInflows<Equations>;

 public:
  explicit InflowKernels(const SolverSetup& setup)
      : any_(setup.surroundings.has_inflows()),
        module_(module_of<Equations, Fill, Measure>(setup, "physics/kernels/inflow.hpp", any_)) {
    inflows_.frame_velocity = setup.requests.frame_velocity;
    for (int side = 0; side < 6; ++side) {
      const std::optional<Inflow>& inflow = setup.surroundings.inflows[side / 2][side % 2];
      if (!inflow) continue;
      std::vector<Formula> formulas = inflow->variables;
      formulas.insert(formulas.begin() + kWhere, inflow->where);
      inflows_.sides[side] = module_.load(formulas);
    }
  }

  void fill(const Job& job, const Equations& equations) const {
    if (any_ && job.bunch.at_walls) launch<Fill>(module_, spread_halos(job), equations, inflows_);
  }
  void measure(const Job& job, const Equations& equations, Moment moment) const {
    if (any_ && job.bunch.at_walls) launch<Measure>(module_, job, equations, inflows_, moment);
  }

 private:
  bool any_;
  KernelModule& module_;
  LoadedInflows inflows_{};
};

template <class Equations>
class IntegrandKernels {
  using Kernel = IntegrateFormulas<Equations>;

 public:
  IntegrandKernels(const SolverSetup& setup, std::span<const Formula> integrands)
      : module_(module_of<Equations, Kernel>(setup, "physics/kernels/diagnostics.hpp",
                                             !integrands.empty())) {
    for (auto rest = integrands; !rest.empty(); rest = rest.subspan(sets_.back().count)) {
      sets_.push_back(
          module_.load(rest.first(std::min<std::size_t>(rest.size(), Kernel::kMostFormulas))));
    }
  }

  void integrate(const Job& job, const Equations& equations, ExactSum* sums) const {
    for (const LoadedFormulas& set : sets_) {
      launch<Kernel>(module_, job, equations, set, std::exchange(sums, sums + set.count), nullptr);
    }
  }
  void maximise(const Job& job, const Equations& equations, SharedMaximum* maxima) const {
    for (const LoadedFormulas& set : sets_) {
      launch<Kernel>(module_, job, equations, set, nullptr,
                     std::exchange(maxima, maxima + set.count));
    }
  }

 private:
  KernelModule& module_;
  std::vector<LoadedFormulas> sets_;
};

template <class Equations, int Dimensions>
class CriterionKernels {
  using Kernel = FlagPatches<Equations, Dimensions>;

 public:
  explicit CriterionKernels(const SolverSetup& setup)
      : module_(module_of<Equations, Kernel>(setup, "physics/kernels/flag_patches.hpp",
                                             has_formulas(setup.criteria))),
        criteria_(load_criteria(setup.criteria, module_, setup.device)) {}

  void flag(const Job& job, const Equations& equations, double horizon, Flags* flags) const {
    launch<Kernel>(module_, job, equations, criteria_.data(), static_cast<int>(criteria_.size()),
                   horizon, flags);
  }

 private:
  KernelModule& module_;
  Buffer<LoadedCriterion> criteria_;
};

}  // namespace dispatch
