#include "src/simulation/readout.hpp"

#include <numeric>

#include "physics/kernels/integrals.hpp"

namespace dispatch {
namespace {

/// Enough for a copy to the host to run at full speed.
constexpr std::size_t kStagingBytes = std::size_t{16} << 20;

std::size_t staging_bytes(const Layout& layout, std::int64_t patches, bool on_gpu) {
  return on_gpu ? std::min(kStagingBytes, layout.bytes(patches * layout.cells().count())) : 0;
}

/// The values of a snapshot's formula that the device holds at once.
std::size_t evaluated_count(const Problem& problem, bool on_gpu) {
  if (!problem.output.snapshots || problem.output.snapshot_formulas.empty()) return 0;
  const std::size_t cells = problem.domain.cells_per_patch();
  return ((on_gpu ? kStagingBytes : kStagingBytes / 16) / sizeof(double) / cells + 1) * cells;
}

/// The solver's, then the masses of the scalars, then the user's.
std::size_t sum_count(const Problem& problem) {
  return kIntegrands + problem.solver.scalars.size() + problem.output.history_sums.size();
}

}  // namespace

Readout::Readout(const Problem& problem, Engine& engine)
    : problem_(problem),
      engine_(engine),
      counting_(engine.fields.device()),
      sums_(engine.fields.device(), sum_count(problem)),
      extremes_(engine.fields.device(), 1),
      maxima_(engine.fields.device(), problem.output.history_extremes.size()),
      staging_(engine.fields.device()),
      evaluated_(engine.fields.device(),
                 evaluated_count(problem, engine.fields.device().is_gpu())) {
  engine.fields.on_reserve([this](const Mesh& next) { reserve(next.own_count()); });
}

std::size_t Readout::bytes_needed(const Problem& problem, const Layout& layout,
                                  std::int64_t patches, bool on_gpu) {
  return patches * sizeof(int) + sum_count(problem) * sizeof(ExactSum) +
         staging_bytes(layout, patches, on_gpu) + evaluated_count(problem, on_gpu) * sizeof(double);
}

void Readout::reserve(int patches) {
  const Fields& fields = engine_.fields;
  if (patches > static_cast<int>(counting_.size())) {
    counting_.reserve(patches, fields.stream());
    std::vector<int> numbers(counting_.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    counting_.upload(numbers, fields.stream());
  }
  staging_.reserve(staging_bytes(fields.storage().layout, patches, fields.stream().is_gpu()),
                   fields.stream());
}

Totals Readout::totals(Poll poll) {
  const Job job = engine_.job({counting_.data(), engine_.fields.mesh().own_count()});
  engine_.prepare_for(problem_.output.history_sums, &HistorySum::integrand);
  job.stream.clear(extremes_.data(), sizeof(FieldExtremes));
  engine_.solver->integrate(job, sums_.data(), extremes_.data());
  add_further_sums(job);
  FieldExtremes extremes;
  extremes_.download({&extremes, 1}, job.stream);
  const std::vector<double> sums = sums_.collect(
      job.stream, SIZE_MAX, poll.largest(extremes.divergence).largest(extremes.field));
  largest_field_ = extremes.field;

  Totals totals{.mass = sums[0],
                .momentum = {sums[1], sums[2], sums[3]},
                .energy = sums[4],
                .kinetic_energy = sums[5],
                .magnetic_energy = sums[6],
                .div_b = extremes.divergence == 0 ? 0 : extremes.divergence / extremes.field,
                .sums = {}};
  auto next = sums.begin() + kIntegrands;
  for (const std::string& name : problem_.solver.scalars)
    totals.sums.push_back({name + "_mass", *next++});
  for (const HistorySum& sum : problem_.output.history_sums)
    totals.sums.push_back({sum.name, *next++});
  if (maxima_.size() > 0) totals.extremes = this->extremes(job);
  return totals;
}

std::vector<HistoryColumn> Readout::extremes(const Job& all) {
  const std::vector<HistoryExtreme>& wanted = problem_.output.history_extremes;
  engine_.prepare_for(wanted, &HistoryExtreme::maximised);
  std::vector<SharedMaximum> found(wanted.size());
  all.stream.clear(maxima_.data(), found.size() * sizeof(SharedMaximum));
  engine_.solver->maximise_formulas(all, maxima_.data());
  maxima_.download(found, all.stream);
  // Each value, and whether it is NaN, which MPI's maximum might lose.
  std::vector<double> values;
  for (const SharedMaximum& one : found) {
    const bool is_nan = std::isnan(one.value());
    values.insert(values.end(), {is_nan ? 0 : one.value(), is_nan ? 1.0 : 0.0});
  }
  ranks::reduce(std::span(values), ranks::Reduction::max);
  std::vector<HistoryColumn> columns;
  for (std::size_t n = 0; n < wanted.size(); ++n) {
    const double largest = values[2 * n + 1] > 0 ? NAN : values[2 * n];
    columns.push_back({wanted[n].name, wanted[n].is_minimum ? 0 - largest : largest + 0});
  }
  return columns;
}

double Readout::stopping_volume() {
  const Job job = engine_.job({counting_.data(), engine_.fields.mesh().own_count()});
  engine_.prepare_for(problem_.stop->condition);
  engine_.solver->integrate_stop(job, sums_.data());
  return sums_.collect(job.stream, 1)[0];
}

void Readout::add_further_sums(const Job& all) {
  ExactSum* sum = sums_.data() + kIntegrands;
  for (int n = 0; n < std::ssize(problem_.solver.scalars); ++n) {
    integrate_variable(all, all.table.layout.scalars.first + n, sum++);
  }
  engine_.solver->integrate_formulas(all, sum);
}

void Readout::read_formula(const Formula& formula, int first, int count, std::span<std::byte> out) {
  const std::size_t cells = problem_.domain.cells_per_patch();
  const int room = static_cast<int>(evaluated_.size() / cells);
  std::vector<double> values;
  for (int done = 0; done < count; done += room) {
    const int patches = std::min(room, count - done);
    engine_.evaluate(formula, {counting_.data() + first + done, patches}, evaluated_.data());
    values.resize(patches * cells);
    evaluated_.download(values, engine_.fields.stream());
    with_real(problem_.solver.precision, [&]<class Real>(Real) {
      std::ranges::copy(values, reinterpret_cast<Real*>(out.data()) + done * cells);
    });
  }
}

void Readout::read_variable(int variable, int first, int count, std::span<std::byte> out) {
  const Stream& stream = engine_.fields.stream();
  const auto extract = [&](int from, int patches, std::byte* to) {
    engine_.solver->extract(engine_.job({counting_.data() + from, patches}), variable, to);
  };
  if (!stream.is_gpu()) return extract(first, count, out.data());

  const Layout& layout = engine_.fields.storage().layout;
  const std::size_t patch_bytes = layout.bytes(layout.cells().count());
  const int room = static_cast<int>(staging_.size() / patch_bytes);
  for (int done = 0; done < count; done += room) {
    const int patches = std::min(room, count - done);
    extract(first + done, patches, staging_.data());
    stream.copy(out.data() + done * patch_bytes, staging_.data(), patches * patch_bytes);
  }
  stream.synchronise();
}

}  // namespace dispatch
