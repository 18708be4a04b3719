// Gas that is added, removed or held inside the box. The sources act in the order of their list.
#include <deque>

#include "physics/sources/event_source.hpp"
#include "physics/sources/messages.hpp"
#include "physics/sources/region_source.hpp"

namespace dispatch {
namespace {

class Sources final : public Package {
 public:
  Sources(const SourceSettings& settings, const PackageSetup& setup)
      : sources_(settings.sources),
        tallies_(setup.device, sources_.size()),
        books_(sources_.size()) {
    KernelModule& module = setup.compiler.module({"physics/sources/region_kernels.hpp"});
    for (SourceTally* tally = tallies_.data(); const Source& source : sources_) {
      if (source.kind == Source::Kind::events) {
        events_.emplace_back(source, setup, tally++);
      } else {
        regions_.emplace_back(source, setup, module, tally++);
      }
    }
    if (!regions_.empty())
      RegionSource::add_kernels(module, setup.solver.precision, has_least_rates());
    const Stream stream(setup.device);
    clear_tallies(stream);
    stream.synchronise();
  }

  void check_start(const WholeMesh& mesh) override { before_step(mesh, 0, 0); }
  /// `foresee` follows, and needs the regions on this mesh.
  double longest_step(const WholeMesh& mesh, double time) override {
    for (RegionSource& region : regions_) region.search(mesh, time);
    return std::numeric_limits<double>::infinity();
  }
  void before_step(const WholeMesh& mesh, double time, double dt) override {
    for (RegionSource& region : regions_) {
      region.search(mesh, time + dt / 2);
      region.require_cells(time);
    }
  }
  Effect after_substep(const Job& job, bool ends_step) const override {
    for (const RegionSource& region : regions_) region.apply(job, ends_step);
    return regions_.empty() ? Effect::none : Effect::changed_and_measured_in_part;
  }
  Effect after_step(const WholeMesh& mesh, double /*time*/, double /*dt*/) override {
    if (regions_.empty()) return Effect::none;
    const double growth = collect(mesh.job.stream);
    if (!varies_in_time()) growth_ = growth;
    return Effect::none;
  }

  Foresight foresight() const override {
    return regions_.empty() ? Foresight::none : Foresight::gains;
  }
  bool varies_in_time() const override {
    return std::ranges::any_of(regions_, &RegionSource::varies_in_time);
  }
  void foresee(const Job& job, const Solver& /*solver*/, double span) const override {
    for (const RegionSource& region : regions_) region.foresee(job, span);
  }
  bool has_least_rates() const override {
    return std::ranges::any_of(regions_, &RegionSource::is_stiff);
  }
  void write_least_rates(const Job& job, double /*cfl*/) const override {
    for (const RegionSource& region : regions_) region.write_least_rates(job);
  }
  double fastest_growth() const override { return growth_; }
  double sudden_speed() const override { return made_speed_; }

  double next_stop(double time, double length) const override {
    double stop = std::numeric_limits<double>::infinity();
    for (const EventSource& one : events_)
      stop = std::min(stop, one.schedule.next_stop(time, length));
    return stop;
  }
  bool has_events(double time) override {
    // A source that a restart has brought in leaves out those before it.
    for (EventSource* late : std::exchange(newcomers_, {}))
      late->schedule.memory.passed = time * (1 - 1e-9) - 1e-300;
    return std::ranges::any_of(
        events_, [&](const EventSource& one) { return !one.schedule.due(time).empty(); });
  }
  void flag(const Mesh& mesh, double time, std::span<Flags> flags) const override {
    for (const EventSource& one : events_) one.schedule.flag(mesh, time, flags);
  }
  Effect apply_events(const WholeMesh& mesh, double time) override {
    for (EventSource& one : events_) one.apply(mesh, time);
    collect(mesh.job.stream);
    growth_ = std::numeric_limits<double>::infinity();
    return Effect::changed_and_measured_in_part;
  }

  void inspect(const WholeMesh& mesh, const Inspection& run) override;
  std::vector<double> history(const Unconserved<double>& /*added*/) const override {
    std::vector<double> values;
    for (const Books& books : books_) values.insert(values.end(), {books[kMass], books[kEnergy]});
    return values;
  }
  SavedValues saved() const override;
  bool resume(const SavedValues& values, bool same_physics) override;

 private:
  /// The totals of a source so far.
  enum Entry { kMass, kEnergy, kLimitedCells };
  using Books = std::array<double, 3>;

  void clear_tallies(const Stream& stream) {
    stream.clear(tallies_.data(), tallies_.size() * sizeof(SourceTally));
  }
  /// Collective. Empties the tallies, and returns the fastest growth of a rate.
  double collect(const Stream& stream);

  const std::vector<Source>& sources_;
  Buffer<SourceTally> tallies_;
  std::vector<Books> books_;
  std::deque<RegionSource> regions_;
  std::deque<EventSource> events_;
  std::vector<EventSource*> newcomers_;
  double growth_ = std::numeric_limits<double>::infinity();
  double made_speed_ = 0;
};

double Sources::collect(const Stream& stream) {
  std::vector<SourceTally> tallies(sources_.size());
  tallies_.download(tallies, stream);
  clear_tallies(stream);
  Poll poll;
  for (SourceTally& tally : tallies) {
    poll.sum(tally.added[0]).sum(tally.added[1]).sum(tally.limited_cells);
    poll.largest(tally.made_speed).largest(tally.fastest_growth);
  }
  poll.take();
  double growth = 0;
  for (std::size_t n = 0; const SourceTally& tally : tallies) {
    Books& books = books_[n++];
    books[kMass] += tally.added[0].value();
    books[kEnergy] += tally.added[1].value();
    books[kLimitedCells] += static_cast<double>(tally.limited_cells);
    made_speed_ = std::max(made_speed_, tally.made_speed);
    growth += tally.fastest_growth;
  }
  return growth;
}

void Sources::inspect(const WholeMesh& /*mesh*/, const Inspection& run) {
  for (std::size_t n = 0; n < sources_.size(); ++n) {
    if (books_[n][kLimitedCells] == 0) continue;
    const std::string& name = sources_[n].name;
    run.warn("limited " + name, doubt_limited_source(name, run.time));
    run.note_size("limited " + name, describe_limited_cells(name, books_[n][kLimitedCells]));
  }
  for (const RegionSource& region : regions_) {
    if (const auto doubt = region.doubt()) run.warn("undelivered " + region.source().name, *doubt);
  }
  for (const EventSource& one : events_) {
    const std::string& name = one.source().name;
    const double delay = one.schedule.memory.longest_delay;
    if (delay > 1e-9 * run.time) run.note_size("delay " + name, describe_delay(name, delay));
  }
}

SavedValues Sources::saved() const {
  SavedValues values{{"made_speed", {made_speed_}}};
  if (std::isfinite(growth_)) values["fastest_growth"] = {growth_};
  for (std::size_t n = 0; n < sources_.size(); ++n) {
    values["totals of " + sources_[n].name] = {books_[n].begin(), books_[n].end()};
  }
  for (const EventSource& one : events_) {
    const auto& [passed, strongest, longest_delay] = one.schedule.memory;
    values["events of " + one.source().name] = {passed, strongest, longest_delay};
  }
  return values;
}

bool Sources::resume(const SavedValues& values, bool same_physics) {
  read_saved(values, "made_speed", made_speed_);
  if (same_physics) read_saved(values, "fastest_growth", growth_);
  for (std::size_t n = 0; n < sources_.size(); ++n) {
    read_saved(values, "totals of " + sources_[n].name, books_[n]);
  }
  for (EventSource& one : events_) {
    std::array<double, 3> memory{};
    if (!read_saved(values, "events of " + one.source().name, memory)) newcomers_.push_back(&one);
    one.schedule.memory = {memory[0], memory[1], memory[2]};
  }
  return growth_ >= 0 && made_speed_ >= 0;
}

}  // namespace

std::unique_ptr<Package> SourceSettings::make(const PackageSetup& setup) const {
  return std::make_unique<Sources>(*this, setup);
}

}  // namespace dispatch
