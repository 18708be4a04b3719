// Every key that a problem file may hold.
#pragma once

#include <string>
#include <vector>

#include "io/problem/node.hpp"
#include "physics/model.hpp"

namespace dispatch::input {

inline const std::string kVectorPotential = "vector_potential", kTemperatureKey = "temperature";

bool has_variable(const Model& model, std::string_view name);

/// Paths such as `time.end`, for all models. `[]` stands for each entry of a list, and
/// `mesh.boundary.x[]` for any side of the box.
std::vector<std::string> all_keys(const std::vector<std::string>& scalars = {});

/// The keys of `output` and of each section within it.
std::vector<std::pair<std::string, std::vector<std::string>>> output_keys();

/// Refuses a key that no model takes, and names the one that was probably meant.
void check_keys_are_known(const Node& root, const std::vector<std::string>& scalars);

/// Refuses a key that only other models take.
void check_keys_have_effect(const Node& root, const Model& model,
                            const std::vector<std::string>& scalars);

}  // namespace dispatch::input
