// What a run says about its sources.
#pragma once

#include <string>

#include "physics/input/cited_formula.hpp"

namespace dispatch {

// These throw bad_input on every rank.
[[noreturn]] void refuse_undefined_region(const CitedFormula& where, double time);
[[noreturn]] void refuse_empty_region(const CitedFormula& where, double time);

std::string doubt_undelivered_total(const CitedFormula& where, double time);
std::string doubt_limited_source(const std::string& name, double time);
std::string describe_limited_cells(const std::string& name, double cells);
std::string describe_delay(const std::string& name, double delay);

}  // namespace dispatch
