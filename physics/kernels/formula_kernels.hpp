// The solver's launches that evaluate the user's formulas in every step, each kind with a module of
// its own, so that they are compiled side by side. Include it from .cu files only.
#pragma once

#include "physics/jit/runtime_compiler.hpp"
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

template <class Equations, int Dimensions>
class InflowKernels {
  using Fill = FillInflows<Equations, Dimensions>;
  using Measure = MeasureInflows<Equations, Dimensions>;

 public:
  explicit InflowKernels(const SolverSetup& setup)
      : any_(setup.surroundings.has_inflows()),
        module_(module_of<Equations, Fill, Measure>(setup, "physics/kernels/inflow.hpp", any_)) {
    for (int side = 0; side < 6; ++side) {
      const std::optional<Inflow>& inflow = setup.surroundings.inflows[side / 2][side % 2];
      if (!inflow) continue;
      std::vector<Formula> formulas = inflow->variables;
      formulas.insert(formulas.begin() + kWhere, inflow->where);
      inflows_[side] = module_.load(formulas);
    }
  }

  void fill(const Job& job, const Equations& equations) const {
    if (any_ && job.bunch.at_walls) launch<Fill>(module_, spread(job), equations, inflows_);
  }
  void measure(const Job& job, const Equations& equations, Moment moment) const {
    if (any_ && job.bunch.at_walls) launch<Measure>(module_, job, equations, inflows_, moment);
  }

 private:
  bool any_;
  KernelModule& module_;
  LoadedInflows inflows_{};
};

template <class Equations, int Dimensions>
class IntegrandKernels {
  using Kernel = IntegrateFormulas<Equations, Dimensions>;

 public:
  explicit IntegrandKernels(const SolverSetup& setup)
      : module_(module_of<Equations, Kernel>(setup, "physics/kernels/diagnostics.hpp",
                                             !setup.integrands.empty())) {
    for (auto rest = setup.integrands; !rest.empty(); rest = rest.subspan(sets_.back().count)) {
      sets_.push_back(
          module_.load(rest.first(std::min<std::size_t>(rest.size(), Kernel::kMostFormulas))));
    }
  }

  void integrate(const Job& job, const Equations& equations, ExactSum* sums) const {
    for (const LoadedFormulas& set : sets_) {
      launch<Kernel>(module_, job, equations, set, std::exchange(sums, sums + set.count));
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
      : module_(module_of<Equations, Kernel>(
            setup, "physics/kernels/flag_patches.hpp",
            std::ranges::any_of(setup.criteria,
                                [](const Criterion& one) { return variable_of(one.value) < 0; }))),
        criteria_(setup.device) {
    std::vector<LoadedCriterion> criteria;
    for (const Criterion& one : setup.criteria) {
      criteria.push_back({module_.load({&one.value, 1}), variable_of(one.value), one.jump,
                          one.scale, one.refine_above, one.coarsen_below, one.max_level});
    }
    const Stream stream(setup.device);
    criteria_.upload(criteria, stream);
    stream.synchronise();
  }

  void flag(const Job& job, const Equations& equations, double horizon, Flags* flags) const {
    launch<Kernel>(module_, job, equations, criteria_.data(), static_cast<int>(criteria_.size()),
                   horizon, flags);
  }

 private:
  /// -1 if the formula is more than a variable's name.
  static int variable_of(const Formula& formula) {
    const bool plain = formula.code.size() == 1 && formula.uses(Operation::state);
    return plain ? static_cast<int>(formula.code[0].value) : -1;
  }

  KernelModule& module_;
  Buffer<LoadedCriterion> criteria_;
};

}  // namespace dispatch
