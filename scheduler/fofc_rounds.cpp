#include "scheduler/fofc_rounds.hpp"

#include <cmath>

namespace dispatch {
namespace {

/// A correction changes a failed cell's neighbours, which may then fail in turn.
constexpr int kRounds = 3;

}  // namespace

FofcRounds::FofcRounds(Fields& fields, Exchange& exchange, Scheduler& scheduler,
                       const Kernels& kernels)
    : fields_(fields),
      exchange_(exchange),
      scheduler_(scheduler),
      kernels_(kernels),
      failing_(fields.device()),
      affected_(fields.device()),
      end_states_(fields.device()) {}

void FofcRounds::reserve() {
  const Mesh& mesh = fields_.mesh();
  failed_.reserve(mesh.tree().size());
  ever_failed_.reserve(mesh.tree().size());
  scheduler_.reserve(failing_, mesh.count());
  scheduler_.reserve(affected_, mesh.count());
  // Loading the largest route makes room for those of fewer patches.
  exchange_.load(fields_route(fields_, Payload::end_state, fields_.longest_bin()), end_states_);
}

void FofcRounds::run(int longest_due_bin) {
  const Mesh& mesh = fields_.mesh();
  const Stream& stream = fields_.stream();
  exchange_.load(fields_route(fields_, Payload::end_state, longest_due_bin), end_states_);
  ever_failed_.assign(mesh.tree().size(), 0);
  for (int round = 1; find_failures(); ++round) {
    if (round <= kRounds) {
      correct(round);
      continue;
    }
    scheduler_.gather(failing_, mesh.own_count(),
                      [&](int patch) { return failed_[mesh.leaf(patch)] != 0; });
    kernels_.apply_floors(stream, failing_.whole());
    fields_.request_rates();
    break;
  }
  scheduler_.gather(failing_, mesh.count(),
                    [&](int patch) { return ever_failed_[mesh.leaf(patch)] != 0; });
  kernels_.mark_failures(stream, failing_.whole(), 0);
}

bool FofcRounds::find_failures() {
  const Mesh& mesh = fields_.mesh();
  const std::span<const double> rates = fields_.await_rates();
  failed_.assign(mesh.tree().size(), 0);
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    failed_[mesh.leaf(patch)] = std::isinf(rates[patch]) ? 1 : 0;
  }
  ranks::reduce<std::int8_t>(failed_, ranks::Reduction::max);
  std::ranges::transform(failed_, ever_failed_, ever_failed_.begin(), std::bit_or{});
  return std::ranges::max(failed_) != 0;
}

void FofcRounds::correct(int round) {
  const Mesh& mesh = fields_.mesh();
  const auto has_failed = [&](int patch) { return patch >= 0 && failed_[mesh.leaf(patch)] != 0; };
  // Each rank marks its ghost patches itself, from the same bits as their owners.
  exchange_.run(end_states_);
  scheduler_.gather(failing_, mesh.count(), has_failed);
  kernels_.mark_failures(fields_.stream(), failing_.whole(), round);

  std::vector<std::int8_t> near_failure(mesh.count());
  for (int patch = 0; patch < mesh.count(); ++patch) {
    if (!has_failed(patch)) continue;
    for (const int other : mesh.around(patch)) {
      if (other >= 0) near_failure[other] = 1;
    }
  }
  scheduler_.gather(affected_, mesh.own_count(), [&](int patch) {
    return near_failure[patch] != 0 && fields_.records()[patch].is_due(fields_.tick());
  });
  scheduler_.run(affected_, [&](const Stream& stream, const Bunch& bunch) {
    kernels_.fill_halos(stream, bunch);
    kernels_.correct_fluxes(stream, bunch, round);
  });
  fields_.request_rates();
}

}  // namespace dispatch
