#pragma once

#include "physics/diffusion/march.hpp"

namespace dispatch::diffusion {

/// Writes `value(n)` to each place of a variable. A thread finds several before it writes any, so
/// that a GPU waits for them together.
template <class Real, class Value>
HOST_DEVICE void fill_variable(const PatchTable& table, Real* to, const Team& team,
                               const Value& value) {
  const int count = table.state_stride;
#ifdef __CUDA_ARCH__
  constexpr int kTogether = 6;
  for (int first = team.lane; first < count; first += kTogether * team.size) {
    const auto values = State<Real, kTogether>::from(
        [&](int n) { return value(std::min(first + n * team.size, count - 1)); });
    UNROLL
    for (int n = 0; n < kTogether; ++n) {
      if (first + n * team.size < count) to[first + n * team.size] = values[n];
    }
  }
#else
  static_cast<void>(team);
#pragma omp simd
  for (int n = 0; n < count; ++n) to[n] = value(n);
#endif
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

  FLATTEN HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item], scratch = bunch.first_scratch + item;
    const PatchRecord& record = table.records[patch];
    if (stage.is_first) copy_state(record, team);
#ifdef DISPATCH_RESIDENT_TEAMS
    extern __shared__ __align__(16) std::byte shared_values[];
    Real* values = reinterpret_cast<Real*>(shared_values);
#else
    Real* values = table.scratch_at<Real>(scratch, law.workspace.first);
#endif
    const PatchStage<Real> here{table,
                                record,
                                law,
                                stage,
                                {table.layout, law.processes},
                                inverse_dx_of<Real>(table, record)};
    TEAM_SHARED Neighbourhood<Real, Dimensions> around;
    around.find(here, patch, scratch, team);
    March<V, Dimensions> march(here, around, team);
    team.synchronise();
    const int rows = table.layout.cells().size[1];
    NO_UNROLL
    for (int row = 0; row < rows; row += here.work.rows)
      march.run({here.work, values, table.layout.patch, row, team});
    march.add_to(*tally);
  }

 private:
  /// What does not change must be in both states. What does is kept for the end of the superstep.
  HOST_DEVICE void copy_state(const PatchRecord& record, const Team& team) const {
    const Block<Real> start = table.start<Real>(record), end = table.end<Real>(record);
    const Block<Real> origins = law.copy<Real>(table, record, law.origins);
    for (int n = 0; n < table.layout.variables; ++n) {
      const bool changes = (law.processes.variables(table.layout) >> n & 1) != 0;
      if (changes && !stage.has_others) continue;
      const Real* from = &start.at(n, {});
      fill_variable(table,
                    changes ? &origins.at(law.place_of(table.layout, n), {}) : &end.at(n, {}), team,
                    [&](int at) { return from[at]; });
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
      const auto kept = static_cast<Real>(share);
      fill_variable(table, now, team, [&](int n) {
        return kept == 0 ? origin[n] : multiply_add(kept, now[n] - origin[n], origin[n]);
      });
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
