// `physics.scalars` and `physics.fractions`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "physics/formula/spelling.hpp"
#include "physics/input/package_input.hpp"
#include "physics/scalars/settings.hpp"

namespace dispatch::input {
namespace {

std::vector<Key> scalar_keys() {
  return all_needing(Capability::gas,
                     {
                         Key("physics.scalars", list_of(Type::name, 0, kMaxScalars),
                             "Passive mass fractions, to be set under `initial` and inflows.")
                             .on_restart(RestartRule::fixed),
                         Key("physics.fractions", list_of(Type::name, 2, kMaxScalars),
                             "Those of the scalars that sum to 1, and keep that sum.")
                             .on_restart(RestartRule::fixed),
                     });
}

std::string mass_column(const std::string& scalar) { return scalar + "_mass"; }

std::vector<std::string> mass_columns(std::vector<std::string> scalars) {
  std::ranges::transform(scalars, scalars.begin(), mass_column);
  return scalars;
}

std::vector<std::string> read_scalar_names(const Section& root, const TakenNames& taken) {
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
    if (std::ranges::count(taken.of_variables, name) > 0 ||
        std::ranges::count(taken.of_columns, mass_column(name)) > 0) {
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

/// A bit for each of `scalars` that the key names.
unsigned read_fractions(const Section& physics, const std::vector<std::string>& scalars) {
  const Node* list = physics.find("fractions");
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

std::shared_ptr<const PackageSettings> read_scalars(const PackageInput& input) {
  SolverSettings& solver = input.solver;
  solver.fractions = read_fractions(input.physics_section, solver.scalars);
  if (solver.scalars.empty()) return nullptr;
  auto settings = std::make_shared<ScalarSettings>();
  settings->names = solver.scalars;
  for (unsigned rest = solver.fractions; rest != 0; rest &= rest - 1) {
    settings->fractions.push_back(solver.scalars[lowest_bit(rest)]);
  }
  return settings;
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

std::vector<std::string> ScalarSettings::history_columns() const {
  return input::mass_columns(names);
}

std::map<std::string, std::string> ScalarSettings::fixed_values() const {
  return {{"physics.scalars", fmt::format("[{}]", fmt::join(names, ", "))},
          {"physics.fractions", fmt::format("[{}]", fmt::join(fractions, ", "))}};
}

template <>
PackageKind kind_of<ScalarSettings>() {
  return {.name = ScalarSettings::kName,
          .keys = input::scalar_keys(),
          .read = input::read_scalars,
          .read_scalar_names = input::read_scalar_names,
          .reserved_columns = [](const SolverSettings& solver) {
            return input::mass_columns(solver.scalars);
          }};
}

}  // namespace dispatch
