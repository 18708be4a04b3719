// When the events of one source happen, and which patches they touch.
#pragma once

#include "patches/mesh/flags.hpp"
#include "patches/mesh/mesh.hpp"
#include "physics/sources/settings.hpp"

namespace dispatch {

class EventSchedule {
 public:
  /// Reads the source's file, if it has one.
  EventSchedule(const Source& source, const Domain& domain, int levels);

  double radius() const { return radius_; }
  /// Those that have not happened, and are due by `time`.
  std::span<const TimedEvent> due(double time) const;
  /// Marks those as past.
  void pass(double time);
  /// As in Package.
  double next_stop(double time, double length) const;

  /// Asks for finer patches around the events that are due.
  void flag(const Mesh& mesh, double time, std::span<Flags> flags) const;

  /// An event, or one of its periodic images, near an own patch.
  struct Contact {
    int patch, event;  ///< Among those that are due.
    Double3 centre;    ///< In cells from the corner of the patch.
  };
  /// Of those that come within `reach` of a patch along each axis. By patch, then by event.
  std::vector<Contact> contacts(const Mesh& mesh, double time, double reach) const;

  /// What a checkpoint must hold.
  struct Memory {
    double passed = -1;    ///< Events up to this time have happened.
    double strongest = 0;  ///< The largest energy among the last ones to happen.
    double longest_delay = 0;
  };
  Memory memory;

 private:
  std::vector<TimedEvent>::const_iterator first_after(double time) const;

  Domain domain_;
  std::vector<TimedEvent> events_;
  int level_;  ///< To which an event refines its place.
  double radius_;
};

}  // namespace dispatch
