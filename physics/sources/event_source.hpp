#pragma once

#include "physics/package.hpp"
#include "physics/sources/event_schedule.hpp"
#include "physics/sources/tally.hpp"

namespace dispatch {

/// A source of events. Each spreads its totals evenly over the cells whose centres its sphere
/// holds.
class EventSource {
 public:
  EventSource(const Source& source, const PackageSetup& setup, SourceTally* tally);

  /// Collective. Applies those that are due, and raises the table's rates where they act.
  void apply(const WholeMesh& mesh, double time);

  const Source& source() const { return source_; }
  EventSchedule schedule;

 private:
  const Source& source_;
  GasLaw law_;
  SourceTally* tally_;
  Buffer<int> patches_, first_contacts_;
  Buffer<EventSchedule::Contact> contacts_;
  Buffer<std::int64_t> volumes_;
  Buffer<Delivery> deliveries_;
};

}  // namespace dispatch
