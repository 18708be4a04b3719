#include "io/problem/overrides.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <sstream>
#include <vector>

#include "io/problem/pitfalls.hpp"
#include "io/problem/yaml.hpp"
#include "physics/formula/spelling.hpp"

namespace dispatch::input {
namespace {

/// `a.b[0].c` and `a.b.0.c` both give a, b, 0 and c.
std::vector<std::string> split_path(std::string path) {
  std::ranges::replace(path, '[', '.');
  std::erase(path, ']');
  std::vector<std::string> steps;
  std::istringstream stream(path + '.');
  for (std::string step; std::getline(stream, step, '.');) steps.push_back(step);
  return steps;
}

std::optional<std::size_t> as_index(const std::string& step) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(step.data(), step.data() + step.size(), index);
  if (error != std::errc{} || end != step.data() + step.size()) return std::nullopt;
  return index;
}

/// The entry of a list. One past the end adds an entry.
Node& enter_list(Node& list, const std::string& step, const Node& blank) {
  const auto index = as_index(step);
  const std::size_t size = list.children.size();
  if (!index || *index > size) {
    fail(blank.place, fmt::format("{} is a list, so it has no entry `{}`. Give an index from 0, as "
                                  "in {}[0]; index {} adds an entry.",
                                  describe(list), excerpt(step), list.path, size));
  }
  return *index == size ? adopt(list, blank) : *std::next(list.children.begin(), *index);
}

/// The child that `step` names. A missing one is added as a copy of `blank`.
Node& enter(Node& parent, const std::string& step, const Node& blank) {
  if (parent.kind == Node::Kind::list) return enter_list(parent, step, blank);
  if (as_index(step)) {
    fail(blank.place, fmt::format("{} is not a list, so it has no entry {}. Set it as a whole.",
                                  describe(parent), step));
  }
  // Replacing any other word would silently drop what it said about the remaining keys.
  if (parent.kind == Node::Kind::scalar && !same_word(parent.text, "none")) {
    fail(blank.place, fmt::format("{} is a single value, so it has no key `{}`. Set it as a whole.",
                                  describe(parent), excerpt(step)));
  }
  parent.kind = Node::Kind::map;
  Node* child = parent.find(step);
  return child != nullptr ? *child : adopt(parent, blank, step);
}

void erase(Node& parent, const Node& target, const std::string& place) {
  if (target.kind == Node::Kind::empty && target.from_override) {
    fail(place,
         fmt::format("{} = null would delete a key that the file does not have.", target.path));
  }
  parent.children.remove_if([&](const Node& child) { return &child == &target; });
}

void replace(Node& target, const Node& value) {
  target.kind = value.kind;
  target.place = value.place;
  target.text = value.text;
  target.quoted = value.quoted;
  target.from_override = true;
  target.children.clear();
  for (const Node& child : value.children) adopt(target, child, child.key);
  check_pitfalls(target);
}

}  // namespace

void apply_override(Node& root, const std::string& assignment, const std::string& file) {
  constexpr std::size_t kLongestPath = 16;
  const Node blank{.place = file + " (--set)", .from_override = true};
  const std::size_t equals = assignment.find('=');
  const std::vector<std::string> steps = split_path(assignment.substr(0, equals));
  if (equals == std::string::npos || std::ranges::count(steps, "") > 0 ||
      steps.size() > kLongestPath) {
    fail(blank.place,
         fmt::format("`{}` is not KEY=VALUE, as in --set time.end=0.5.", excerpt(assignment)));
  }
  Node* parent = nullptr;
  Node* target = &root;
  for (const std::string& step : steps) {
    parent = target;
    target = &enter(*parent, step, blank);
  }
  const std::string value = assignment.substr(equals + 1);
  if (value == "null") {
    erase(*parent, *target, blank.place);
  } else {
    replace(*target, load_override(value, blank.place));
  }
}

}  // namespace dispatch::input
