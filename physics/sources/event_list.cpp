#include "physics/sources/event_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "physics/formula/spelling.hpp"
#include "physics/input/text_table.hpp"

namespace dispatch::input {
namespace {

enum Unit { kTimeUnit, kLengthUnit, kMassUnit, kEnergyUnit };
const std::array<std::string, 4> kUnitKeys{"time", "length", "mass", "energy"};

enum Column { kTimeColumn, kXColumn, kMassColumn = 4, kEnergyColumn };
const std::vector<std::string> kColumnNames{"time", "x", "y", "z", "mass", "energy"};
constexpr std::array kUnitOfColumn{kTimeUnit,   kLengthUnit, kLengthUnit,
                                   kLengthUnit, kMassUnit,   kEnergyUnit};

/// With the source's totals.
TimedEvent usual_event(const Source& source) {
  return {.mass = source.terms[source_term::kMass].formula({}),
          .energy = source.terms[source_term::kEnergy].formula({})};
}

void check_event(const TimedEvent& event, const std::string& place, const Source& source,
                 const Domain& domain) {
  for (const auto& [value, name] :
       {std::pair{event.time, "time"}, {event.mass, "mass"}, {event.energy, "energy"}}) {
    if (value >= 0 && std::isfinite(value)) continue;
    fail(place, fmt::format("an event's {} must be finite and 0 or more, not {}.", name, value));
  }
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const double at = event.position[axis];
    // A place on a side may have been rounded on its way through the units.
    const double slack = 1e-12 * (domain.upper[axis] - domain.lower[axis]);
    if (at >= domain.lower[axis] - slack && at <= domain.upper[axis] + slack) continue;
    fail(place,
         fmt::format("this event of `{0}` lies outside the box: it has {1} = {2}, and {1} "
                     "runs from {3} to {4}.",
                     source.name, kAxisNames[axis], at, domain.lower[axis], domain.upper[axis]));
  }
}

TimedEvent read_event(const Section& entry, const PackageInput& input, const Source& source) {
  TimedEvent event = usual_event(source);
  event.time = read_non_negative(entry.require("time"), input.constants);
  const Node& position = entry.require("position");
  const int count = position.children.size() == 3 ? 3 : input.domain.dimensions;
  for (int axis = 0; const Node* node : read_list(position, count, "one for each axis")) {
    event.position[axis++] = read_number(*node, input.constants);
  }
  if (const Node* mass = entry.find("mass")) event.mass = read_non_negative(*mass, input.constants);
  if (const Node* energy = entry.find("energy"))
    event.energy = read_non_negative(*energy, input.constants);
  check_event(event, position.place, source, input.domain);
  return event;
}

EventFile name_file(Node& node, const Section& entry, const PackageInput& input) {
  EventFile file{std::filesystem::absolute(read_path(node, input.problem_file)).lexically_normal(),
                 {.kind = node.kind, .path = node.path, .place = node.place, .text = node.text},
                 {}};
  node.text = file.path;  // So that problem.yaml finds it from its own folder.
  node.quoted = true;
  Node* units = entry.find("units");
  for (std::size_t n = 0; n < kUnitKeys.size(); ++n) {
    if (!input.constants.base_sizes || input.units_are_given) file.units[n] = 1;
    const Node* given = units != nullptr ? Section(*units).find(kUnitKeys[n]) : nullptr;
    if (given != nullptr) file.units[n] = read_positive(*given, input.constants);
  }
  return file;
}

/// What each column of the file holds.
std::vector<int> read_header(const TextTable& table, const EventFile& file, int dimensions) {
  const std::size_t width = table.rows[0].values.size();
  std::vector<std::string> header = table.header;
  if (header.empty() && (width == 4 || width == dimensions + 1U)) {
    header.assign(kColumnNames.begin(), kColumnNames.begin() + static_cast<int>(width));
  }
  const std::string place = file.path.string() + ":1";
  const char* advice = "The line above the rows must name them, as in `time,x,y,z,energy`.";
  if (header.size() != width) fail(place, fmt::format("there are {} columns. {}", width, advice));
  std::vector<int> columns;
  for (const std::string& word : header) {
    const auto found = std::ranges::find_if(
        kColumnNames, [&](const std::string& name) { return same_word(name, word); });
    if (found == kColumnNames.end()) {
      fail(place, fmt::format("`{}` is no column of an event. {}", excerpt(word),
                              suggest(word, kColumnNames)));
    }
    const auto column = static_cast<int>(found - kColumnNames.begin());
    if (std::ranges::count(columns, column) > 0)
      fail(place, fmt::format("the column `{}` is there twice.", *found));
    if (const Unit unit = kUnitOfColumn[column]; !file.units[unit]) {
      refuse(file.named_by,
             fmt::format("the unit of its `{}` is not known. Give the source `units`, as in "
                         "{{time: 1 Myr, length: 1 pc, mass: 1 Msun, energy: 1 erg}}.",
                         *found));
    }
    columns.push_back(column);
  }
  for (int column = kTimeColumn; column < kXColumn + dimensions; ++column) {
    if (std::ranges::count(columns, column) > 0) continue;
    fail(place, fmt::format("the column `{}` is missing. {}", kColumnNames[column], advice));
  }
  return columns;
}

std::vector<TimedEvent> read_file(const Source& source, const EventFile& file,
                                  const Domain& domain) {
  const TextTable table =
      read_text_table(file.path, file.named_by, {.most_rows = SourceSettings::kMostEvents});
  if (table.rows.empty()) refuse(file.named_by, "it holds no event.");
  if (table.doubtful_header) fail(*table.doubtful_header, "this row does not begin with a number.");
  const std::vector<int> columns = read_header(table, file, domain.dimensions);
  std::vector<TimedEvent> events;
  for (const auto& [place, values] : table.rows) {
    TimedEvent& event = events.emplace_back(usual_event(source));
    auto& [x, y, z] = event.position;
    const std::array targets{&event.time, &x, &y, &z, &event.mass, &event.energy};
    for (std::size_t n = 0; n < columns.size(); ++n) {
      *targets[columns[n]] = values[n] * file.units[kUnitOfColumn[columns[n]]].value_or(1);
    }
    check_event(event, place, source, domain);
  }
  return events;
}

}  // namespace

void read_events(const Section& entry, const PackageInput& input, Source& source) {
  if (const Node* radius = entry.find("radius"))
    source.radius = read_positive(*radius, input.constants);
  if (const Node* level = entry.find("max_level"))
    source.finest_level = static_cast<int>(read_count(*level, input.constants, 0, kMaxLevels));
  Node& node = *entry.find("events");
  if (node.kind == Node::Kind::scalar) {
    source.file = name_file(node, entry, input);
    return;
  }
  for (const Section& event : entry.sections("events")) {
    source.events.push_back(read_event(event, input, source));
  }
  if (source.events.empty()) refuse(node, "it must list events, or name a file of them.");
  if (const Node* idle = entry.find("units"))
    refuse(*idle, "it has no effect unless `events` names a file.");
}

std::vector<TimedEvent> events_of(const Source& source, const Domain& domain) {
  std::vector<TimedEvent> events =
      source.file ? read_file(source, *source.file, domain) : source.events;
  const auto brings_something = [](const TimedEvent& event) {
    return event.mass + event.energy > 0;
  };
  if (!source.given.momentum && std::ranges::none_of(events, brings_something)) {
    fail(source.place, fmt::format("the events of `{}` bring nothing. Give it a `total`, as in "
                                   "{{energy: 1}}.",
                                   source.name));
  }
  std::ranges::stable_sort(events, {}, &TimedEvent::time);
  return events;
}

}  // namespace dispatch::input
