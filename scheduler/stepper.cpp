#include "scheduler/stepper.hpp"

#include <omp.h>

#include <cmath>

#include "patches/reflux.hpp"
#include "scheduler/halt.hpp"

namespace dispatch {

Stepper::Stepper(Fields& fields, Exchange& exchange, Scheduler& scheduler, Kernels kernels,
                 int depth)
    : fields_(fields),
      exchange_(exchange),
      scheduler_(scheduler),
      kernels_(std::move(kernels)),
      fill_and_advance_(after_halos(kernels_.advance)),
      first_wave_(exchange.open_channel()),
      second_wave_(exchange.open_channel()),
      outcomes_(exchange.open_channel()),
      fofc_(fields, outcomes_, scheduler, kernels_),
      plans_(fields, scheduler, depth),
      all_(fields.device()) {
  fields.on_reserve([this](const Mesh& next) { reserve(next); });
}

void Stepper::reserve(const Mesh& next) {
  const TickRoutes largest = largest_routes(next, fields_.storage());
  first_wave_.reserve(largest.first_wave);
  second_wave_.reserve(largest.second_wave);
  outcomes_.reserve(largest.outcomes);
  fofc_.reserve(next, largest.outcomes);
  plans_.reserve(next, largest);
  scheduler_.reserve(all_, next.own_count());
}

Stepper::Outcome Stepper::step(const StepPlan& plan, double limit, std::span<double> rates) {
  refresh();
  const bool multirate = fields_.storage().multirate;
  const unsigned first = fields_.tick();
  const double time = fields_.time();
  Outcome outcome{plan.ticks(), false, multirate};
  fields_.set_tick({first, plan.tick_dt, time});
  for (int tick = 0; tick < outcome.ticks; ++tick) {
    TickPlan& due = plans_.at(first + tick);
    const Tick next{first + tick + 1, plan.tick_dt, time + (tick + 1) * plan.tick_dt};
    const auto cuts_short = [&] {
      return tick + 1 == outcome.ticks &&
             plans_.longest_due_bin(next.index) < fields_.longest_bin();
    };
    if (tick > 0) kernels_.between_ticks(tick);
    advance(due, fill_and_advance_);
    // With no other rank to hear from, the device ends the tick while the host reviews the rates.
    const bool runs_ahead = multirate && exchange_.is_alone() && !cuts_short();
    if (runs_ahead) {
      request_rates_and_halt_if_too_fast(fields_, limit);
      end_tick(due, next, tick + 1 == outcome.ticks, false);
    } else {
      fields_.request_rates();
    }
    int end = review_rates(tick, plan, limit, rates);
    if (runs_ahead && end > plan.ticks()) continue;
    if (runs_ahead) fields_.resume_halted_tick();
    // Beyond the limit of stability, FOFC would only hide the failure.
    if (end < 0 && limit <= 1) {
      fofc_.run();
      outcomes_.begin(due.outcomes);
      end = review_rates(tick, plan, limit, rates);
      outcome.may_have_floored = true;
    }
    if (end < 0) {
      fields_.show_end_states();
      return {tick + 1, true};
    }
    outcome.ticks = std::min(outcome.ticks, end);
    outcome.cut_short = cuts_short();
    end_tick(due, next, tick + 1 == outcome.ticks, outcome.cut_short);
  }
  if (multirate) unify_shared_faces();
  return outcome;
}

Scheduler::Launch Stepper::after_halos(const Scheduler::Launch& launch) const {
  return [this, &launch](const Stream& stream, const Bunch& bunch) {
    kernels_.fill_halos(stream, bunch);
    launch(stream, bunch);
    if (omp_get_thread_num() == 0) exchange_.progress();
  };
}

void Stepper::advance(TickPlan& plan, const Scheduler::Launch& launch) {
  if (fields_.mesh().own_contacts().empty()) {
    PatchList& all = plan.due[TickPlan::kInterior];
    return &launch == &fill_and_advance_ ? scheduler_.repeat(all, launch)
                                         : scheduler_.run(all, launch);
  }
  const auto follow_main = [&](TickPlan::Group group) {
    if (plan.due[group].size() > 0) scheduler_.fork(fields_.mesh().own_count());
    scheduler_.queue(plan.due[group], launch);
  };
  first_wave_.begin(plan.first_wave);
  second_wave_.begin(plan.second_wave);
  scheduler_.fork(fields_.mesh().own_count());
  scheduler_.queue(plan.due[TickPlan::kInterior], launch);
  first_wave_.finish();
  follow_main(TickPlan::kFirstBorder);
  second_wave_.finish();
  follow_main(TickPlan::kSecondBorder);
  scheduler_.join();
  outcomes_.begin(plan.outcomes);
  scheduler_.queue(plan.due[TickPlan::kLastInterior], launch);
  if (plan.due[TickPlan::kLastInterior].size() > 0) scheduler_.join();
}

void Stepper::end_tick(const TickPlan& begun, const Tick& next, bool ends_step, bool cut_short) {
  const Stream& stream = fields_.stream();
  collect_mismatches(stream, fields_.table(), begun.collecting.whole());
  fields_.set_tick(next);
  if (cut_short) kernels_.cut_short(stream, all_patches().whole());
  const TickPlan& ended = plans_.at(cut_short ? 0 : next.index);
  kernels_.reflux(stream, ended.refluxing.whole(),
                  cut_short ? Coverage::whole : Coverage::corrected);
  for (const PatchList& list : ended.due) kernels_.end_substep(stream, list.whole(), ends_step);
  if (cut_short) fields_.restart_ticks();
}

int Stepper::review_rates(int tick, const StepPlan& plan, double limit, std::span<double> rates) {
  while (exchange_.progress() && !fields_.stream().has_reached_mark()) continue;
  const std::span<const double> fresh = fields_.await_rates();
  const PatchRecord* records = fields_.records().data();
  int end = plan.ticks() + 1;
#pragma omp parallel for reduction(min : end) if (fresh.size() > kRatesWorthThreads)
  for (std::size_t patch = 0; patch < fresh.size(); ++patch) {
    if (fresh[patch] == 0 && plan.depth > 0) continue;
    rates[patch] = fresh[patch];
    const int ticks = plan.depth == 0 ? 1 : 1 << records[patch].time_bin;
    if (is_too_fast(fresh[patch], plan.tick_dt * ticks, limit)) end = std::min(end, tick + ticks);
    if (std::isinf(fresh[patch])) end = -1;
  }
  Messages verdict;
  verdict.find_least(end);
  outcomes_.finish();
  exchange_.await(verdict);
  return end;
}

const PatchList& Stepper::all_patches() {
  const int count = fields_.mesh().own_count();
  if (all_.size() != count) scheduler_.gather(all_, count, [](int) { return true; });
  return all_;
}

void Stepper::share() {
  if (exchange_.is_alone()) return;
  refresh();
  first_wave_.begin(plans_.at(0).first_wave);
  second_wave_.run(plans_.at(0).second_wave);
  first_wave_.finish();
}

void Stepper::run_with_halos(const PatchList& list, const Scheduler::Launch& launch) const {
  scheduler_.run(list, after_halos(launch));
}

void Stepper::sweep(double time, const Scheduler::Launch& launch) {
  if (fields_.longest_bin() > 0) fields_.restart_ticks();
  refresh();
  TickPlan& plan = plans_.at(0);
  const Tick next{fields_.tick() + 1, 0, fields_.time()};
  // With a dt of 1, the registers count as they are.
  fields_.set_tick({fields_.tick(), 1, time});
  advance(plan, after_halos(launch));
  outcomes_.finish();
  collect_mismatches(fields_.stream(), fields_.table(), plan.collecting.whole());
  fields_.set_tick(next);
  reflux(fields_.stream(), fields_.table(), plan.refluxing.whole());
}

void Stepper::unify_shared_faces() {
  if (!fields_.storage().layout.staggered) return;
  share();
  unify_faces(fields_.stream(), fields_.table(), all_patches().whole());
}

}  // namespace dispatch
