#include "src/simulation/readout.hpp"

#include <numeric>

#include "patches/platform/exact_sum.hpp"
#include "physics/sources/integrals.hpp"

namespace dispatch {
namespace {

/// Enough for a copy to the host to run at full speed.
constexpr std::size_t kStagingBytes = std::size_t{16} << 20;

std::size_t staging_bytes(const Layout& layout, std::int64_t patches, bool on_gpu) {
  return on_gpu ? std::min(kStagingBytes, layout.bytes(patches * layout.cells().count())) : 0;
}

}  // namespace

Readout::Readout(const Problem& problem, Engine& engine)
    : problem_(problem),
      engine_(engine),
      counting_(engine.fields.device()),
      sums_(engine.fields.device()),
      host_sums_(engine.fields.device(), 0, Memory::pinned),
      staging_(engine.fields.device()),
      load_(engine.fields.device()),
      values_(engine.fields.device()),
      integrals_(engine.fields.device()) {
  for (const HistorySum& sum : problem.output.history_sums)
    integrands_.push_back(load_(sum.integrand));
}

std::size_t Readout::bytes_needed(const Layout& layout, std::int64_t patches, bool on_gpu) {
  return patches * (sizeof(int) + sizeof(PatchSums)) + staging_bytes(layout, patches, on_gpu);
}

void Readout::fit_mesh() {
  const Fields& fields = engine_.fields;
  const int patches = fields.mesh().own_count();
  if (ranks::reduced(int{patches > capacity_}, ranks::Reduction::max) == 0) return;
  ranks::together([&] {
    if (patches <= capacity_) return;
    counting_.reserve(patches, fields.stream());
    std::vector<int> numbers(counting_.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    counting_.upload(numbers, fields.stream());
    sums_.reserve(patches, fields.stream());
    host_sums_.reserve(patches, fields.stream());
    staging_.reserve(staging_bytes(fields.storage().layout, patches, fields.stream().is_gpu()),
                     fields.stream());
    if (!integrands_.empty() || !problem_.solver.scalars.empty()) {
      integrals_.reserve(patches, fields.stream());
    }
    if (!integrands_.empty()) {
      const std::size_t cells = problem_.domain.cells_per_patch();
      values_.reserve(std::min(patches * cells, kStagingBytes / sizeof(double)), fields.stream());
    }
    capacity_ = patches;
  });
}

Totals Readout::totals() {
  fit_mesh();
  const int patches = engine_.fields.mesh().own_count();
  engine_.solver->integrate(engine_.job({counting_.data(), patches}), sums_.data());
  const std::span<PatchSums> sums(host_sums_.data(), patches);
  sums_.download(sums, engine_.fields.stream());

  std::array<ExactSum, kIntegrands> integrals;
#pragma omp parallel for if (patches > kPatchesWorthThreads)
  for (int n = 0; n < kIntegrands; ++n) {
    for (const PatchSums& patch : sums) integrals[n].add(patch.integrals[n]);
  }
  for (ExactSum& integral : integrals) integral.combine_ranks();
  std::array<double, 2> largest{};
  for (const PatchSums& patch : sums) {
    largest = {std::max(largest[0], patch.divergence), std::max(largest[1], patch.field)};
  }
  ranks::reduce<double>(largest, ranks::Reduction::max);
  const auto& [divergence, field] = largest;
  return {.mass = integrals[0].value(),
          .momentum = {integrals[1].value(), integrals[2].value(), integrals[3].value()},
          .energy = integrals[4].value(),
          .kinetic_energy = integrals[5].value(),
          .magnetic_energy = integrals[6].value(),
          .div_b = divergence == 0 ? 0 : divergence / field,
          .sums = further_sums()};
}

std::vector<HistoryColumn> Readout::further_sums() {
  const int patches = engine_.fields.mesh().own_count();
  std::vector<HistoryColumn> columns;
  int variable = engine_.fields.storage().layout.first_scalar();
  for (const std::string& name : problem_.solver.scalars) {
    integrate_variable(engine_.job({counting_.data(), patches}), variable++, integrals_.data());
    columns.push_back({name + "_mass", sum_of_integrals()});
  }
  const auto room = static_cast<int>(values_.size() / problem_.domain.cells_per_patch());
  for (std::size_t n = 0; n < integrands_.size(); ++n) {
    for (int first = 0; first < patches; first += room) {
      const Job job = engine_.job({counting_.data() + first, std::min(room, patches - first)});
      engine_.solver->evaluate(job, integrands_[n], values_.data());
      integrate_values(job, values_.data(), integrals_.data());
    }
    columns.push_back({problem_.output.history_sums[n].name, sum_of_integrals()});
  }
  return columns;
}

double Readout::sum_of_integrals() {
  std::vector<double> integrals(engine_.fields.mesh().own_count());
  integrals_.download(integrals, engine_.fields.stream());
  ExactSum sum;
  for (const double integral : integrals) sum.add(integral);
  sum.combine_ranks();
  return sum.value();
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
