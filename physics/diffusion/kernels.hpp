#pragma once

#include "physics/diffusion/stage.hpp"

namespace dispatch::diffusion {

template <class Real>
HOST_DEVICE void copy_variable(const PatchTable& table, const Real* from, Real* to,
                               const Team& team) {
  for (int n = team.lane; n < table.state_stride; n += team.size) to[n] = from[n];
}

/// V is a number on the GPU, and a SIMD pack on the CPU.
template <class V, int Dimensions>
struct Diffuse {
  using Real = RealOf<V>;
#ifdef DISPATCH_RESIDENT_TEAMS
  static constexpr TeamPolicy kTeams{Workspace::kMostEntries, DISPATCH_RESIDENT_TEAMS};
#else
  static constexpr TeamPolicy kTeams{Workspace::kMostEntries};
#endif

  PatchTable table;
  Bunch bunch;
  Law law;
  Stage stage;
  StageTally* tally;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item], scratch = bunch.first_scratch + item;
    const PatchRecord& record = table.records[patch];
    TEAM_SHARED Views<Shape<Real, 1, Dimensions, false>> views;
    views.find(table, patch, scratch, team);
    if (stage.is_first) copy_state(record, team);
#ifdef DISPATCH_RESIDENT_TEAMS
    extern __shared__ __align__(16) std::byte shared_values[];
    Real* values = reinterpret_cast<Real*>(shared_values);
#else
    Real* values = table.scratch_at<Real>(scratch, law.workspace.first);
#endif
    const Workspace work(table.layout, law.processes);
    PatchDiffusion<V, Dimensions> diffusion(table, record, law, stage, views, team);
    const int rows = table.layout.cells().size[1];
    NO_UNROLL
    for (int row = 0; row < rows; row += work.rows) {
      team.synchronise();
      diffusion.march({work, values, table.layout.patch, row, team});
    }
    diffusion.add_to(*tally);
  }

 private:
  /// What does not change must be in both states. What does is kept for the end of the superstep.
  HOST_DEVICE void copy_state(const PatchRecord& record, const Team& team) const {
    const Block<Real> start = table.start<Real>(record), end = table.end<Real>(record);
    const Block<Real> origins = law.copy<Real>(table, record, law.origins);
    for (int n = 0; n < table.layout.variables; ++n) {
      const bool changes = (law.processes.variables(table.layout) >> n & 1) != 0;
      if (changes && !stage.has_others) continue;
      copy_variable(table, &start.at(n, {}),
                    changes ? &origins.at(law.place_of(table.layout, n), {}) : &end.at(n, {}),
                    team);
    }
  }
};

/// Keeps `share` of the change since a superstep began. After a lone stage, its origin is still in
/// the other state.
template <class Real>
struct KeepShareOfChange {
  PatchTable table;
  Bunch bunch;
  Law law;
  bool had_stages;
  double share;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const Block<Real> origins = law.copy<Real>(table, record, law.origins);
    for (unsigned rest = law.processes.variables(table.layout); rest != 0; rest &= rest - 1) {
      const int variable = lowest_bit(rest);
      Real* now = &table.start<Real>(record).at(variable, {});
      const Real* origin = had_stages ? &origins.at(law.place_of(table.layout, variable), {})
                                      : &table.end<Real>(record).at(variable, {});
      for (int n = team.lane; n < table.state_stride; n += team.size) {
        now[n] = share == 0 ? origin[n]
                            : multiply_add(static_cast<Real>(share), now[n] - origin[n], origin[n]);
      }
    }
  }
};

}  // namespace dispatch::diffusion

namespace dispatch {
struct Job;
/// Launches Diffuse with packs.
void diffuse_on_cpu(const Job& job, const diffusion::Law& law, const diffusion::Stage& stage,
                    diffusion::StageTally* tally);
}  // namespace dispatch
