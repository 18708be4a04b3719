#include "src/commands/keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "io/log.hpp"
#include "io/problem/keys.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch::input {
namespace {

std::string type_text(Type type, const Key& key) {
  switch (type) {
    case Type::section: return "a section";
    case Type::word: return fmt::format("{}", fmt::join(key.choices, "|"));
    case Type::word_or_section: return type_text(Type::word, key) + " or a section";
    case Type::boolean: return "true|false";
    case Type::count: return "a whole number";
    case Type::number: return "a number";
    case Type::pair: return "a pair of numbers";
    case Type::formula: return "a formula";
    case Type::name: return "a name";
    case Type::path: return "a path";
    case Type::text: break;
  }
  return "text";
}

std::string form_text(const Form& form, const Key& key) {
  if (form.shape == Form::Shape::one) return type_text(form.type, key);
  std::string count = fmt::format(" of {} to {}", form.least, form.most);
  if (form.least == form.most) count = fmt::format(" of {}", form.most);
  if (form.most == Form::kUnlimited) count = "";
  return fmt::format("a {}{}, each {}", form.shape == Form::Shape::list ? "list" : "map of names",
                     count, type_text(form.type, key));
}

// Each of these is empty where there is nothing to say.

std::string help_text(const Key& key) { return key.help; }

std::string forms_text(const Key& key) {
  std::vector<std::string> forms;
  for (const Form& form : key.forms) forms.push_back(form_text(form, key));
  return fmt::format("{}", fmt::join(forms, "; or "));
}

std::string dimension_text(const Key& key) {
  return key.dimension && *key.dimension != dimension::kNone ? key.dimension->describe() : "";
}

std::string default_text(const Key& key) {
  if (key.example) return "none, it is required";
  if (!key.fallback) return key.derived_default;
  return *key.fallback + (key.forms.front().shape == Form::Shape::list ? " for each entry" : "");
}

std::string needs_text(const Key& key) {
  switch (key.needs) {
    case Capability::gas: return "a gas";
    case Capability::adiabatic_gas: return "a gas that is not isothermal";
    case Capability::magnetic_field: return "a magnetic field";
    case Capability::riemann_solver: return "equations with a Riemann solver";
    case Capability::known_variables: return "built-in equations";
    case Capability::none: break;
  }
  return "";
}

std::string restart_text(const Key& key) {
  switch (key.restart) {
    case RestartRule::no_less: return "may change, but not to less than the checkpoint's";
    case RestartRule::fixed: return "fixed";
    case RestartRule::fixed_names: return "its names are fixed";
    case RestartRule::fixed_presence: return "may be neither added nor removed";
    case RestartRule::may_change: break;
  }
  return key.forms.front().type == Type::section ? "" : "may change";
}

/// A key's entry for one set of equations.
struct Variant {
  std::string equations;
  Key key;
};

/// Equations that share a name are told apart by the parameter that selects them.
std::string equations_text(const Model& model) {
  const bool is_first = &*std::ranges::find(models(), model.name, &Model::name) == &model;
  return is_first ? model.name
                  : fmt::format("{} with {}", model.name, model.parameters.front().name);
}

void log_fact(std::string_view label, std::string_view text) {
  if (!text.empty()) log::line(fmt::format("  {:<11}{}", label, text));
}

/// One line, or where the equations differ in it, one for each answer.
void log_fact(std::string_view label, const std::vector<Variant>& variants,
              std::string (*text_of)(const Key&)) {
  std::map<std::string, std::vector<std::string>> equations_by_text;
  for (const Variant& variant : variants)
    equations_by_text[text_of(variant.key)].push_back(variant.equations);
  for (const auto& [text, equations] : equations_by_text) {
    const bool is_shared = equations_by_text.size() == 1 || text.empty();
    log_fact(label, is_shared ? text : fmt::format("{} ({})", text, fmt::join(equations, ", ")));
  }
}

void log_key(const std::string& path, const std::vector<Variant>& variants) {
  log::line(path);
  log_fact("meaning:", variants, help_text);
  log_fact("takes:", variants, forms_text);
  log_fact("in units:", variants, dimension_text);
  log_fact("default:", variants, default_text);
  log_fact("needs:", variants, needs_text);
  if (variants.front().key.needs == Capability::none && variants.size() < models().size()) {
    std::vector<std::string> takers(variants.size());
    std::ranges::transform(variants, takers.begin(), &Variant::equations);
    log_fact("equations:", fmt::format("{}", fmt::join(takers, ", ")));
  }
  log_fact("restart:", variants, restart_text);
}

[[noreturn]] void refuse_prefix(const std::string& prefix) {
  std::vector<std::string> paths, sections;
  for (const Key& key : all_keys()) {
    paths.push_back(key.path);
    if (key.path.find('.') == std::string::npos) sections.push_back(key.path);
  }
  const std::optional<std::string> nearest = nearest_name(prefix, paths);
  throw SharedError(
      Status::bad_input,
      fmt::format("no key begins with `{}`. {}At the top level are {}.", excerpt(prefix),
                  nearest ? fmt::format("Did you mean `{}`? ", *nearest) : "",
                  fmt::join(sections, ", ")));
}

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

Status keys_command(const std::string& prefix) {
  std::map<std::string, std::vector<input::Variant>> chosen;
  for (const Model& model : models()) {
    for (const input::Key& key : input::keys_of(model)) {
      if (key.path.starts_with(prefix))
        chosen[key.path].push_back({input::equations_text(model), key});
    }
  }
  if (chosen.empty()) input::refuse_prefix(prefix);
  for (const auto& [path, variants] : chosen) input::log_key(path, variants);
  return Status::finished;
}

}  // namespace dispatch
