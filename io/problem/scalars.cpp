// `physics.scalars`.
#include <fmt/format.h>

#include <algorithm>

#include "io/history.hpp"
#include "io/problem/keys.hpp"
#include "io/problem/sections.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch::input {
namespace {

/// A scalar's name is also a name in formulas, a key under `initial` and a dataset in snapshots.
bool is_taken(const std::string& name) {
  std::vector<std::string> taken{"x",  "y",   "z",  "r",   "t",           "dx",  "level",
                                 "pi", "and", "or", "not", "coordinates", "gid", "VTKHDF"};
  for (const Model& model : models()) {
    for (const Variable& variable : model.variables) {
      taken.insert(taken.end(), {variable.name, variable.dataset, variable.vtk_name});
    }
  }
  for (const std::string& key : all_keys()) {
    const bool of_a_state = key.starts_with("initial.") || key.starts_with("mesh.boundary.x[].");
    if (of_a_state) taken.push_back(key.substr(key.rfind('.') + 1));
  }
  return std::ranges::count(taken, name) + std::ranges::count(built_in_columns(), name + "_mass") >
         0;
}

}  // namespace

std::vector<std::string> read_scalars(const Section& root) {
  constexpr std::size_t kLongestName = 31;  // Snapshots list their datasets in 32 bytes each.
  Node* physics = root.find("physics");
  const Node* list = physics != nullptr ? Section(*physics).find("scalars") : nullptr;
  if (list == nullptr) return {};
  if (list->kind != Node::Kind::list || list->children.size() > kMaxScalars) {
    refuse(*list, fmt::format("it must list up to {} names, as in [cloud, metals].", kMaxScalars));
  }
  Node* constants = root.find("constants");
  std::vector<std::string> names;
  for (const Node& entry : list->children) {
    const std::string& name = read_text(entry, "a name, such as cloud");
    if (!is_name(name) || name.size() > kLongestName) {
      refuse(entry, fmt::format("a scalar's name has up to {} letters, digits and _, with no digit "
                                "first.",
                                kLongestName));
    }
    if (std::ranges::count(names, name) > 0) refuse(entry, "that is in the list twice.");
    if (is_taken(name)) {
      refuse(entry,
             "that name is taken by a variable, key, dataset or history column. Choose another.");
    }
    if (const Node* constant = constants != nullptr ? constants->find(name) : nullptr) {
      refuse(entry, fmt::format("a constant has that name ({}). Rename one.", cite(*constant)));
    }
    names.push_back(name);
  }
  return names;
}

unsigned read_fractions(const Section& root, const std::vector<std::string>& scalars) {
  const Node* list = root.section("physics").find("fractions");
  if (list == nullptr) return 0;
  if (list->kind != Node::Kind::list || list->children.size() < 2) {
    refuse(*list, "it must list two or more of physics.scalars, as in [hydrogen, helium].");
  }
  unsigned bits = 0;
  for (const Node& entry : list->children) {
    const std::string& name = read_text(entry, "the name of a scalar");
    const auto found = std::ranges::find(scalars, name);
    if (found == scalars.end()) {
      refuse(entry, "physics.scalars has no such name. " +
                        (scalars.empty() ? "List it there too." : suggest(name, scalars)));
    }
    const unsigned bit = 1U << (found - scalars.begin());
    if ((bits & bit) != 0) refuse(entry, "that is in the list twice.");
    bits |= bit;
  }
  return bits;
}

}  // namespace dispatch::input
