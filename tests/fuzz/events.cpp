// The input is a file of events, and then any overrides of the problem that names it.
#include <algorithm>
#include <fstream>

#include "io/problem.hpp"
#include "patches/platform/error.hpp"
#include "physics/sources/event_list.hpp"
#include "tests/fuzz/target.hpp"

void dispatch::fuzz::read(const std::string& input) {
  const std::string problem = R"(
physics: {sources: [{name: blasts, events: events.csv, radius: 0.1, total: {energy: 1}}]}
mesh: {cells: [16, 16]}
initial: {density: 1, pressure: 1}
time: {end: 1})";
  const std::vector<std::string> parts = parts_of(input);
  std::ofstream("events.csv", std::ios::binary) << parts[0];
  try {
    const Problem parsed = parse_problem(problem, "case.yaml", std::span(parts).subspan(1));
    const auto* settings = parsed.find<SourceSettings>();
    if (settings == nullptr) return;
    for (const Source& source : settings->sources) {
      const std::vector<TimedEvent> events = dispatch::input::events_of(source, parsed.domain);
      require(std::ranges::is_sorted(events, {}, &TimedEvent::time), "events are in order");
    }
  } catch (const Error& error) {
    require(error.status() == Status::bad_input, "a refusal is for bad input");
  }
}
