#include "physics/input/key.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace dispatch::input {

Form list_of(Type type, int least, int most) {
  Form form(type);
  form.shape = Form::Shape::list;
  form.least = least;
  form.most = most;
  return form;
}

Form map_of(Type type, int most) {
  Form form = list_of(type, 0, most);
  form.shape = Form::Shape::map;
  return form;
}

Key::Key(std::string key_path, Form form, std::string help_line)
    : path(std::move(key_path)),
      forms{form},
      help(std::move(help_line)),
      members(path + (form.shape == Form::Shape::list ? "[]." : ".")) {}

Key Key::or_else(Form form) const {
  Key key = *this;
  key.forms.push_back(form);
  return key;
}

Key Key::one_of(std::vector<std::string> words) const {
  Key key = *this;
  key.choices = std::move(words);
  return key;
}

Key Key::in(const std::optional<Dimension>& units) const {
  Key key = *this;
  key.dimension = units;
  return key;
}

Key Key::by_default(std::string text) const {
  Key key = *this;
  key.fallback = std::move(text);
  return key;
}

Key Key::by_default(double number) const { return by_default(fmt::format("{}", number)); }

Key Key::by_default_derived(std::string words) const {
  Key key = *this;
  key.derived_default = std::move(words);
  return key;
}

Key Key::required(std::string as_in) const {
  Key key = *this;
  key.example = std::move(as_in);
  return key;
}

Key Key::needing(Capability capability) const {
  Key key = *this;
  key.needs = capability;
  return key;
}

Key Key::needing_temperature() const {
  Key key = *this;
  key.needs_temperature = true;
  return key;
}

Key Key::on_restart(RestartRule rule) const {
  Key key = *this;
  key.restart = rule;
  return key;
}

Key Key::with_keys_of(const std::string& section) const {
  Key key = *this;
  key.members = section + '.';
  return key;
}

const Key* find_key(std::span<const Key> table, std::string_view path) {
  const auto found = std::ranges::find(table, path, &Key::path);
  return found == table.end() ? nullptr : &*found;
}

std::vector<Key> all_needing(Capability capability, std::vector<Key> keys) {
  for (Key& key : keys) key.needs = capability;
  return keys;
}

}  // namespace dispatch::input
