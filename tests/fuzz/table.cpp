// The input is a cooling table, and then any overrides of the problem that names it.
#include <algorithm>
#include <cmath>
#include <fstream>

#include "io/problem.hpp"
#include "patches/platform/error.hpp"
#include "physics/cooling/settings.hpp"
#include "tests/fuzz/target.hpp"

void dispatch::fuzz::read(const std::string& input) {
  const std::string problem = R"(
units: {length: 1 pc, time: 1 kyr, mass: 1 Msun}
physics: {cooling: {table: table.csv}}
mesh: {cells: [16], upper: [1 pc]}
initial: {density: 1 mp/cm^3, temperature: 1e6 K}
time: {end: 1 kyr})";
  const std::vector<std::string> parts = parts_of(input);
  std::ofstream("table.csv", std::ios::binary) << parts[0];
  try {
    const Problem parsed = parse_problem(problem, "case.yaml", std::span(parts).subspan(1));
    const auto* cooling = parsed.find<CoolingSettings>();
    const auto usable = [](double loss) { return std::isfinite(loss) && loss >= 0; };
    require(cooling == nullptr || std::ranges::all_of(cooling->losses, usable),
            "losses are finite");
  } catch (const Error& error) {
    require(error.status() == Status::bad_input, "a refusal is for bad input");
  }
}
