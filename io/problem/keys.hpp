// The table of every key that a problem file may hold, gathered from the readers.
#pragma once

#include <string>
#include <vector>

#include "io/problem/problem_key.hpp"
#include "physics/input/node.hpp"

namespace dispatch::input {

/// Stands for every side of every axis.
inline const std::string kInflow = "mesh.boundary.x[]";
inline const std::string kVectorPotential = "vector_potential";

/// Those that `model` takes, in the order in which messages list them and restarts compare them.
ProblemKeys keys_of(const Model& model, const std::vector<std::string>& scalars = {});

/// Those of all models. Where several take a key, it has the entry of the first.
std::vector<Key> all_keys(const std::vector<std::string>& scalars = {});

/// Refuses a key that `all` lacks, and names the one that was probably meant.
void check_keys_are_known(const Node& root, std::span<const Key> all);

/// Refuses a key that only other models take. `own` are those of `model`.
void check_keys_have_effect(const Node& root, const Model& model, std::span<const Key> own);

}  // namespace dispatch::input
