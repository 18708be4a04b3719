// Points at which the reader tries a problem's formulas, before there is a mesh.
#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "patches/domain.hpp"
#include "physics/input/cited_formula.hpp"

namespace dispatch::input {

/// The centres of a few thousand of the root grid's cells, spread evenly from corner to corner.
std::vector<FormulaPoint> box_samples(const Domain& domain);

constexpr std::int64_t kSideSamples = 64;

/// The centres of up to that many cells along each axis, just beyond the lower (0) or upper (1)
/// side. The first axis runs fastest.
std::vector<FormulaPoint> side_samples(const Domain& domain, int axis, int side);

/// 0, and if one of `formulas` depends on t, a few more times up to `end`.
std::vector<double> time_samples(std::span<const CitedFormula> formulas, double end);

/// For a message, in which the sign of a NaN would only mislead.
inline double shown(double value) { return std::isnan(value) ? std::abs(value) : value; }

/// "(x, y)", for a message.
std::string describe_point(const FormulaPoint& at, const Domain& domain);

}  // namespace dispatch::input
