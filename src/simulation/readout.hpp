#pragma once

#include "io/field_source.hpp"
#include "patches/platform/device_sums.hpp"
#include "patches/platform/shared_maximum.hpp"
#include "src/simulation/engine.hpp"

namespace dispatch {

/// Brings values from the device to the host.
class Readout {
 public:
  Readout(const Problem& problem, Engine& engine);

  /// What it takes on the device, for a rank with this many patches.
  static std::size_t bytes_needed(const Problem& problem, const Layout& layout,
                                  std::int64_t patches, bool on_gpu);

  /// Collective. All but the fallbacks, floors and sources. `poll` is taken with them.
  Totals totals(Poll poll = {});
  /// Collective. The volume in which `time.stop_when` holds.
  double stopping_volume();
  /// As the last call of `totals` found it.
  double largest_field() const { return largest_field_; }
  /// One primitive variable of `count` own patches.
  void read_variable(int variable, int first, int count, std::span<std::byte> out);
  /// The same for a formula.
  void read_formula(const Formula& formula, int first, int count, std::span<std::byte> out);

 private:
  /// Collective.
  std::vector<HistoryColumn> extremes(const Job& all);
  /// The masses of the scalars, then the user's sums.
  void add_further_sums(const Job& all);
  void reserve(int patches);

  const Problem& problem_;
  Engine& engine_;
  double largest_field_ = 0;
  Buffer<int> counting_;  ///< 0, 1, 2 and so on.
  DeviceSums sums_;
  Buffer<FieldExtremes> extremes_;
  Buffer<SharedMaximum> maxima_;
  Buffer<std::byte> staging_;
  Buffer<double> evaluated_;
};

}  // namespace dispatch
