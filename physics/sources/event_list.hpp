// The events of a source, from a list or a file. All of this throws bad_input.
#pragma once

#include "physics/input/package_input.hpp"
#include "physics/sources/settings.hpp"

namespace dispatch::input {

/// Reads `events`, and the keys that go with it. The source must have its totals.
void read_events(const Section& entry, const PackageInput& input, Source& source);

/// Those of the list or of the file, in the order of time.
std::vector<TimedEvent> events_of(const Source& source, const Domain& domain);

}  // namespace dispatch::input
