#include "scheduler/fofc_rounds.hpp"

#include <cmath>

namespace dispatch {
namespace {

/// A correction changes a failed cell's neighbours, which may then fail in turn.
constexpr int kRounds = 3;

}  // namespace

FofcRounds::FofcRounds(Fields& fields, Channel& channel, Scheduler& scheduler,
                       const Kernels& kernels)
    : fields_(fields),
      channel_(channel),
      scheduler_(scheduler),
      kernels_(kernels),
      failing_(fields.device()),
      affected_(fields.device()),
      end_states_(fields) {}

void FofcRounds::reserve(const Mesh& next, const Route& largest) {
  scheduler_.reserve(failing_, next.count());
  scheduler_.reserve(affected_, next.own_count());
  end_states_.reserve(largest);
}

void FofcRounds::run() {
  const Mesh& mesh = fields_.mesh();
  const auto any_failed = [&] { return std::ranges::count(failed_, 1) > 0; };
  ever_failed_.assign(mesh.count(), 0);
  for (int round = 1; round <= kRounds; ++round) {
    find_failures();
    mesh.share(failed_);
    std::ranges::transform(failed_, ever_failed_, ever_failed_.begin(), std::bit_or{});
    if (any_failed()) correct(round);
  }
  find_failures();
  if (any_failed()) {
    scheduler_.gather(failing_, mesh.own_count(), [&](int patch) { return failed_[patch] != 0; });
    kernels_.apply_floors(fields_.stream(), failing_.whole());
    fields_.request_rates();
  }
  scheduler_.gather(failing_, mesh.count(), [&](int patch) { return ever_failed_[patch] != 0; });
  kernels_.mark_failures(fields_.stream(), failing_.whole(), 0);
}

void FofcRounds::find_failures() {
  const std::span<const double> rates = fields_.await_rates();
  failed_.resize(rates.size());
  std::ranges::transform(rates, failed_.begin(), [](double rate) { return std::isinf(rate); });
}

void FofcRounds::correct(int round) {
  const Mesh& mesh = fields_.mesh();
  const auto has_failed = [&](int patch) { return failed_[patch] != 0; };
  // Each rank marks its ghost patches itself, from the same bits as their owners.
  end_states_.load(
      halo_route(mesh, fields_.storage().layout, Moment::end, [&](const Contact& contact) {
        return Parts{has_failed(contact.patch) ? contact.borders : 0};
      }));
  channel_.run(end_states_);
  scheduler_.gather(failing_, mesh.count(), has_failed);
  kernels_.mark_failures(fields_.stream(), failing_.whole(), round);

  std::vector<std::int8_t> near_failure = failed_;
  for (int patch = 0; patch < mesh.count(); ++patch) {
    if (has_failed(patch)) mesh.for_neighbours(patch, [&](int other) { near_failure[other] = 1; });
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
