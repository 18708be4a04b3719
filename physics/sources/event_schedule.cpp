#include "physics/sources/event_schedule.hpp"

#include <algorithm>
#include <cmath>

#include "physics/sources/event_list.hpp"

namespace dispatch {
namespace {

/// An event within this share of the time counts as due, so that it leaves no sliver of a step.
constexpr double kSameTime = 1e-12;

double widest_cell(const Domain& domain, int level) {
  double widest = 0;
  for (int axis = 0; axis < domain.dimensions; ++axis)
    widest = std::max(widest, domain.cell_size(axis, level));
  return widest;
}

struct PeriodicImage {
  Double3 position;
  int event;
};

/// Each event, and its images beyond periodic sides as far as they reach into the box. By x.
std::vector<PeriodicImage> images_of(std::span<const TimedEvent> events, const Domain& domain,
                                     double reach) {
  std::vector<PeriodicImage> images;
  images.reserve(events.size());
  for (int n = 0; n < std::ssize(events); ++n) images.push_back({events[n].position, n});
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    if (domain.boundary[axis][0] != Boundary::periodic) continue;
    const double lower = domain.lower[axis], upper = domain.upper[axis];
    for (std::size_t n = 0, count = images.size(); n < count; ++n) {
      for (const double shift : {lower - upper, upper - lower}) {
        PeriodicImage image = images[n];
        const double at = image.position[axis] += shift;
        if (at + reach > lower && at - reach < upper) images.push_back(image);
      }
    }
  }
  std::ranges::stable_sort(images, {},
                           [](const PeriodicImage& image) { return image.position[0]; });
  return images;
}

}  // namespace

EventSchedule::EventSchedule(const Source& source, const Domain& domain, int levels)
    : domain_(domain),
      events_(input::events_of(source, domain)),
      level_(std::min(levels, source.finest_level)) {
  constexpr double kUsualCells = 3, kEnoughCells = 32;  // Along the radius.
  radius_ = source.radius.value_or(kUsualCells * widest_cell(domain, level_));
  while (level_ > 0 && radius_ >= kEnoughCells * widest_cell(domain, level_ - 1)) --level_;
  // A sphere of just over half a cell's diagonal holds a centre wherever it lies.
  double diagonal = 0;
  for (int axis = 0; axis < domain.dimensions; ++axis)
    diagonal = std::hypot(diagonal, domain.cell_size(axis, level_));
  radius_ = std::max(radius_, 0.501 * diagonal);
}

std::vector<TimedEvent>::const_iterator EventSchedule::first_after(double time) const {
  return std::ranges::upper_bound(events_, time * (1 + kSameTime), {}, &TimedEvent::time);
}

std::span<const TimedEvent> EventSchedule::due(double time) const {
  return {first_after(memory.passed), first_after(std::max(time, memory.passed))};
}

void EventSchedule::pass(double time) {
  const std::span<const TimedEvent> events = due(time);
  memory = {time, std::ranges::max(events, {}, &TimedEvent::energy).energy,
            std::max(memory.longest_delay, time - events.front().time)};
}

double EventSchedule::next_stop(double time, double length) const {
  // A step for each of many events would cost the whole mesh each time. So after one has just
  // shortened the step, those that crowd the next wait for its end, unless they are far stronger.
  constexpr int kCrowd = 3;
  constexpr double kFarStronger = 8;
  const auto first = first_after(time), end = first_after(time + length);
  int times = 0;
  for (auto event = first; event != end && times < kCrowd; event = first_after(event->time))
    ++times;
  const bool waits = memory.passed == time && times == kCrowd;
  const auto stop = std::find_if(first, end, [&](const TimedEvent& event) {
    return !waits || event.energy > kFarStronger * memory.strongest;
  });
  const bool is_free = stop == events_.end() || (waits && stop == end);
  return is_free ? std::numeric_limits<double>::infinity() : stop->time;
}

void EventSchedule::flag(const Mesh& mesh, double time, std::span<Flags> flags) const {
  constexpr double kMarginInCells = 4;  // Which the blast cannot cross before the next regrid.
  const double reach = radius_ + kMarginInCells * widest_cell(domain_, level_);
  for (const Contact& contact : contacts(mesh, time, reach)) {
    if (mesh.level(contact.patch) < level_) flags[contact.patch].finer |= 1U << kSelf;
  }
}

std::vector<EventSchedule::Contact> EventSchedule::contacts(const Mesh& mesh, double time,
                                                            double reach) const {
  const std::vector<PeriodicImage> images = images_of(due(time), domain_, reach);
  std::vector<Contact> found;
  for (int patch = 0; patch < mesh.own_count() && !images.empty(); ++patch) {
    const PatchKey& key = mesh.key(patch);
    Double3 corner{}, dx{};
    for (int axis = 0; axis < domain_.dimensions; ++axis) {
      corner[axis] = domain_.coordinate(key, axis, 0);
      dx[axis] = domain_.cell_size(axis, key.level);
    }
    const std::ptrdiff_t first = std::ssize(found);
    auto image = std::ranges::lower_bound(images, corner[0] - reach, {},
                                          [](const PeriodicImage& one) { return one.position[0]; });
    for (; image != images.end() && image->position[0] < corner[0] + domain_.patch * dx[0] + reach;
         ++image) {
      Contact contact{patch, image->event, {0.5, 0.5, 0.5}};
      bool is_near = true;
      for (int axis = 0; axis < domain_.dimensions && is_near; ++axis) {
        const double offset = image->position[axis] - corner[axis];
        is_near = offset > -reach && offset < domain_.patch * dx[axis] + reach;
        contact.centre[axis] = offset / dx[axis];
      }
      if (is_near) found.push_back(contact);
    }
    std::ranges::stable_sort(found.begin() + first, found.end(), {}, &Contact::event);
  }
  return found;
}

}  // namespace dispatch
