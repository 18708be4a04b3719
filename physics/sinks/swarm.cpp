#include "physics/sinks/swarm.hpp"

#include <algorithm>
#include <cmath>

namespace dispatch::sinks {
namespace {

Vector sides_of_box(const Domain& domain) { return Vector{domain.upper} - Vector{domain.lower}; }

/// With the Coriolis force by the Crank-Nicolson rule, which does no work.
void kick(Vector& velocity, const Vector& acceleration, const Double3& rotation, double dt) {
  const Vector angle = dt * Vector{rotation};
  velocity = turned_implicitly(velocity + dt * acceleration + cross(velocity, angle), angle);
}

}  // namespace

Swarm::Swarm(const SinkSettings& settings, double radius)
    : settings_(settings),
      radius_(radius),
      periods_(Vector::from([&](int axis) {
        return settings.gravity.is_periodic(axis) ? sides_of_box(settings.gravity.domain)[axis] : 0;
      })),
      ewald_(sides_of_box(settings.gravity.domain), periods_) {
  for (const Particle& given : settings.initial) {
    bodies.push_back({next_id++, given.mass, 0, wrapped({given.position}), {given.velocity}});
  }
}

bool Swarm::advance(double end, const OuterForces& outer, std::span<const Report> reports) {
  const double dt = end - time;
  std::vector<Vector> seen;
  seen.reserve(bodies.size());
  for (const Body& body : bodies) seen.push_back(body.position + dt * body.velocity);
  orbit(end, outer);

  const auto fed = std::ranges::find(reports, Report::kNewSink, &Report::sink);
  for (const Report& report : std::span(reports.begin(), fed))
    absorb(bodies[report.sink], report, seen[report.sink]);
  std::erase_if(bodies, [](const Body& body) { return body.mass <= 0; });
  for (Body& body : bodies) {
    body.position = wrapped(body.position);
    if (body.id != 0) continue;
    body.id = next_id++;
    body.birth_time = time;
  }
  for (const Report& report : std::span(fed, reports.end())) {
    const Vector position = wrapped(report.offset + dt * report.momentum);
    if (!is_clear(position)) continue;
    if (bodies.size() == kMostSinks) return false;
    bodies.push_back({.position = position, .velocity = report.momentum});
  }
  return true;
}

double Swarm::find_accelerations(double when, const OuterForces& outer,
                                 std::vector<Vector>& found) const {
  constexpr std::size_t kWorthThreads = 32;
  const double constant = settings_.gravity.constant;
  double fastest = 0;
  found.resize(bodies.size());
#pragma omp parallel for reduction(max : fastest) if (bodies.size() > kWorthThreads)
  for (std::size_t n = 0; n < bodies.size(); ++n) {
    const Body& body = bodies[n];
    Vector sum{};
    for (std::size_t m = 0; m < bodies.size(); ++m) {
      if (m == n) continue;
      // Both of a pair take it from the same side, so that their forces are opposite.
      const Vector way = nearest_image(
          bodies[std::max(m, n)].position - bodies[std::min(m, n)].position, periods_);
      const double inverse_cube = softened_inverse_cube(dot(way, way), square(radius_));
      const double strength = constant * bodies[m].mass;
      sum = sum + (m > n ? strength : -strength) * (inverse_cube * way + ewald_.correction(way));
      fastest = std::max(fastest, (strength + constant * body.mass) * inverse_cube);
    }
    for (const Vector& pull : body.pulls) sum = sum + pull;
    for (std::size_t axis = 0; axis < outer.acceleration.size(); ++axis) {
      sum[static_cast<int>(axis)] +=
          outer.acceleration[axis]({wrapped(body.position).values, when});
    }
    found[n] = sum;
  }
  return fastest;
}

void Swarm::orbit(double end, const OuterForces& outer) {
  constexpr double kLongestPhase = 0.01, kMostSteps = 1000;
  std::vector<Vector> accelerations;
  const double frequency = std::sqrt(find_accelerations(time, outer, accelerations));
  const int steps = static_cast<int>(
      std::clamp(std::ceil(frequency * (end - time) / kLongestPhase), 1.0, kMostSteps));
  const double dt = (end - time) / steps;
  const auto kick_all = [&] {
    for (std::size_t n = 0; n < bodies.size(); ++n)
      kick(bodies[n].velocity, accelerations[n], outer.rotation, dt / 2);
  };
  for (int step = 1; step <= steps; ++step) {
    kick_all();
    for (Body& body : bodies) body.position = body.position + dt * body.velocity;
    find_accelerations(time + step * dt, outer, accelerations);
    kick_all();
  }
  time = end;
}

// The mass, the momentum, the centre of mass and the angular momentum all stay.
void Swarm::absorb(Body& body, const Report& report, const Vector& seen) {
  const double mass = body.mass + report.mass;
  const Vector offset = body.position - seen, own = body.mass * body.velocity;
  const Vector centre = 1 / mass * (body.mass * offset + report.offset),
               momentum = own + report.momentum;
  body.spin = body.spin + report.spin + cross(offset, own) - cross(centre, momentum);
  body.position = seen + centre;
  body.velocity = 1 / mass * momentum;
  // The force that the gas has felt from it stays, too.
  for (Vector& pull : body.pulls) pull = body.mass / mass * pull;
  body.mass = mass;
}

bool Swarm::is_clear(const Vector& position) const {
  return std::ranges::none_of(bodies, [&](const Body& body) {
    const Vector way = nearest_image(body.position - position, periods_);
    return dot(way, way) < square(2 * radius_);
  });
}

Vector Swarm::wrapped(const Vector& position) const {
  return Vector::from([&](int axis) {
    const double period = periods_[axis],
                 from_lower = position[axis] - settings_.gravity.domain.lower[axis];
    return period == 0 ? position[axis] : position[axis] - period * std::floor(from_lower / period);
  });
}

}  // namespace dispatch::sinks
