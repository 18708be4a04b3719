#include "src/commands/schema.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/log.hpp"
#include "io/problem/keys.hpp"

namespace dispatch::input {
namespace {

using Json = nlohmann::ordered_json;

/// Stands for any name that the user may give to a passive scalar.
const std::string kAnyScalar = "any_scalar";

/// The words in any letter case.
std::string pattern_of(const std::vector<std::string>& words) {
  std::string pattern;
  for (const std::string& word : words) {
    if (!pattern.empty()) pattern += '|';
    for (const unsigned char letter : word) {
      pattern += std::isalpha(letter) != 0
                     ? fmt::format("[{:c}{:c}]", std::tolower(letter), std::toupper(letter))
                     : std::string(1, static_cast<char>(letter));
    }
  }
  return "^(" + pattern + ")$";
}

class SchemaWriter {
 public:
  /// With `scalars`, a map that may name one takes any further key.
  explicit SchemaWriter(bool scalars)
      : keys_(all_keys(scalars ? std::vector{kAnyScalar} : std::vector<std::string>{})) {
    // The Riemann solvers differ between equations.
    for (const Model& model : models()) {
      for (const Key& key : keys_of(model)) {
        std::vector<std::string>& choices = std::ranges::find(keys_, key.path, &Key::path)->choices;
        std::ranges::copy_if(
            key.choices, std::back_inserter(choices),
            [&](const std::string& word) { return std::ranges::count(choices, word) == 0; });
      }
    }
  }

  /// The map of the keys whose paths begin with `prefix`.
  Json section(const std::string& prefix) const {
    Json json{{"type", "object"}, {"properties", Json::object()}, {"additionalProperties", false}};
    for (const Key& key : keys_) {
      if (!key.path.starts_with(prefix) || key.path.find('.', prefix.size()) != std::string::npos)
        continue;
      const std::string name = key.path.substr(prefix.size());
      (name == "*" || name == kAnyScalar ? json["additionalProperties"]
                                         : json["properties"][name]) = value(key);
    }
    return json;
  }

 private:
  static Json any_of(Json forms) {
    return forms.size() == 1 ? forms[0] : Json{{"anyOf", std::move(forms)}};
  }

  Json value(const Key& key) const {
    Json forms = Json::array();
    for (const Form& form : key.forms) forms.push_back(shaped(form, key));
    Json json = any_of(forms);
    json["description"] = description(key);
    return json;
  }

  static std::string description(const Key& key) {
    std::string text = key.help;
    if (key.dimension && *key.dimension != dimension::kNone)
      text += fmt::format(" With units, {}.", key.dimension->describe());
    const std::string fallback = key.fallback.value_or(key.derived_default);
    if (key.example) return fmt::format("{} Required, as in {}.", text, *key.example);
    return fallback.empty() ? text : fmt::format("{} Default: {}.", text, fallback);
  }

  Json shaped(const Form& form, const Key& key) const {
    if (form.shape == Form::Shape::one) return single(form.type, key);
    if (form.shape == Form::Shape::map) {
      return form.type == Type::section
                 ? section(key.members)
                 : Json{{"type", "object"}, {"additionalProperties", single(form.type, key)}};
    }
    Json list{{"type", "array"}, {"items", single(form.type, key)}, {"minItems", form.least}};
    if (form.most != Form::kUnlimited) list["maxItems"] = form.most;
    return list;
  }

  Json single(Type type, const Key& key) const {
    // A number may be a formula, or have a unit.
    Json number{{"type", {"number", "string"}}};
    switch (type) {
      case Type::section: return section(key.members);
      case Type::word:
        return any_of(
            {{{"enum", key.choices}}, {{"type", "string"}, {"pattern", pattern_of(key.choices)}}});
      case Type::word_or_section: return any_of({single(Type::word, key), section(key.members)});
      case Type::boolean:
        return any_of({{{"type", "boolean"}},
                       {{"type", "string"}, {"pattern", pattern_of({"true", "false"})}}});
      case Type::pair:
        return {{"type", "array"}, {"items", number}, {"minItems", 2}, {"maxItems", 2}};
      case Type::name: return {{"type", "string"}};
      default: return number;
    }
  }

  std::vector<Key> keys_;
};

}  // namespace
}  // namespace dispatch::input

namespace dispatch {

Status schema_command() {
  using input::Json;
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
              {"title", "A problem file of dispatch"}};
  schema.update(input::SchemaWriter(true).section(""));
  // Without scalars, a misspelt variable can be told from one.
  schema["if"] = Json::parse(
      R"({"required": ["physics"], "properties": {"physics": {"required": ["scalars"]}}})");
  schema["else"] = input::SchemaWriter(false).section("");
  log::line(schema.dump(1));
  return Status::finished;
}

}  // namespace dispatch
