// The input is a problem file, and then any overrides.
#include "io/problem.hpp"

#include "patches/platform/error.hpp"
#include "tests/fuzz/target.hpp"

void dispatch::fuzz::read(const std::string& input) {
  const std::vector<std::string> parts = parts_of(input);
  std::string resolved;
  try {
    resolved = parse_problem(parts[0], "case.yaml", std::span(parts).subspan(1)).resolved_yaml;
  } catch (const Error& error) {
    require(error.status() == Status::bad_input, "a refusal is for bad input");
    return;
  }
  require(parse_problem(resolved, "case.yaml").resolved_yaml == resolved,
          "a resolved problem resolves to itself");
}
