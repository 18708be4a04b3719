#include "physics/gravity/intake.hpp"

#include <fmt/format.h>

#include <utility>

namespace dispatch {
namespace {

std::string kind_of_intake(int side) { return fmt::format("intake {}", side); }

void warn_of_intake(const Inspection& run, int side, const std::string& amount) {
  run.warn(kind_of_intake(side),
           fmt::format("gravity draws gas in through {}, an `outflow` side: {}. Such a side "
                       "holds no atmosphere up. Use `hydrostatic`, `diode` or `reflect`, or give "
                       "the gas beyond it as an inflow.",
                       describe_side(side), amount));
}

}  // namespace

void Intake::preview(const Job& job, const Inspection& run) {
  if (!any_open_) return;
  const std::vector<double> intake = measure(job);
  for (int side = 0; side < 6; ++side) {
    const double gained = (intake[2 * side] + intake[2 * side + 1] * run.time / 2) * run.time;
    if (!(gained > kNotableShare * run.mass)) continue;
    warn_of_intake(
        run, side,
        fmt::format("up to {:.2g} of the mass by time.end, if it falls freely", gained / run.mass));
  }
}

void Intake::inspect(const Job& job, const Inspection& run) {
  if (!any_open_) return;
  const std::vector<double> intake = measure(job);
  for (int side = 0; side < 6; ++side) {
    const double mean_rate = (std::exchange(rates_[side], intake[2 * side]) + intake[2 * side]) / 2;
    drawn_in_[side] += mean_rate * (run.time - time_.value_or(run.time));
    const double share = drawn_in_[side] / run.mass;
    if (!(share > kNotableShare)) continue;
    run.note_size(kind_of_intake(side), fmt::format("{:.2g} of the mass has come in through {}",
                                                    share, describe_side(side)));
    warn_of_intake(run, side,
                   fmt::format("about {:.2g} of the mass by t = {:.6g}", share, run.time));
  }
  time_ = run.time;
}

}  // namespace dispatch
