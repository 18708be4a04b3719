#include "patches/platform/launch.hpp"
#include "scheduler/halt.hpp"

namespace dispatch {
namespace {

/// It writes to the host itself, since a copy between two kernels would hold up the second.
struct HaltIfTooFast {
  static constexpr int kRatesPerItem = 256;

  PatchTable patches;  ///< Not `table`, or one item's halt would stop the others.
  double* host_rates;
  double limit;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int end = std::min(patches.own_patches, (item + 1) * kRatesPerItem);
    for (int n = item * kRatesPerItem + team.lane; n < end; n += team.size) {
      const double rate = patches.rates[n], dt = patches.dt(patches.records[n]);
      host_rates[n] = rate;
      if (is_too_fast(rate, dt, limit)) count_up(&patches.tick->halted, 1);
    }
  }
};

}  // namespace

void request_rates_and_halt_if_too_fast(const Fields& fields, double limit) {
  const PatchTable& table = fields.table();
  launch(fields.stream(), 1 + table.own_patches / HaltIfTooFast::kRatesPerItem,
         HaltIfTooFast{table, fields.host_rates(), limit});
  fields.stream().mark();
}

}  // namespace dispatch
