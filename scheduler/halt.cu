#include "patches/platform/launch.hpp"
#include "scheduler/halt.hpp"

namespace dispatch {
namespace {

struct HaltIfTooFast {
  static constexpr int kRatesPerItem = 512;

  PatchTable table;
  double limit;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int end = std::min(table.own_patches, (item + 1) * kRatesPerItem);
    for (int n = item * kRatesPerItem + team.lane; n < end; n += team.size) {
      if (is_too_fast(table.rates[n], table.dt(table.records[n]), limit)) {
        count_up(&table.tick->halted, 1);
      }
    }
  }
};

}  // namespace

void halt_if_too_fast(const Stream& stream, const PatchTable& table, double limit) {
  launch(stream, 1 + table.own_patches / HaltIfTooFast::kRatesPerItem, HaltIfTooFast{table, limit});
}

}  // namespace dispatch
