#include "physics/input/node.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "patches/platform/error.hpp"

namespace dispatch::input {
namespace {

void set_path(Node& node, const Node& parent, std::size_t index) {
  if (parent.kind == Node::Kind::list) {
    node.path = fmt::format("{}[{}]", parent.path, index);
  } else {
    node.path = (parent.path.empty() ? "" : parent.path + ".") + excerpt(node.key);
  }
  std::size_t next = 0;
  for (Node& child : node.children) set_path(child, node, next++);
}

void inherit_table(Node& node, const Node& parent) {
  node.table = parent.table;
  node.entry = parent.kind == Node::Kind::list ? parent.entry : parent.entry_of(node.key);
  for (Node& child : node.children) inherit_table(child, node);
}

std::string on_one_line(const Node& node) {
  if (node.kind == Node::Kind::empty) return "(nothing)";
  if (node.kind == Node::Kind::scalar) return node.quoted ? '"' + node.text + '"' : node.text;
  const bool map = node.kind == Node::Kind::map;
  std::vector<std::string> parts;
  for (const Node& child : node.children) {
    parts.push_back((map ? child.key + ": " : "") + on_one_line(child));
  }
  return fmt::format("{}{}{}", map ? '{' : '[', fmt::join(parts, ", "), map ? '}' : ']');
}

}  // namespace

Node* Node::find(std::string_view name) {
  const auto found = std::ranges::find(children, name, &Node::key);
  return kind != Kind::map || found == children.end() ? nullptr : &*found;
}

const Key* Node::entry_of(std::string_view name) const {
  if (entry == nullptr) return path.empty() ? find_key(table, name) : nullptr;
  const Key* found = find_key(table, entry->members + std::string(name));
  return found != nullptr ? found : find_key(table, entry->members + "*");
}

void bind_keys(Node& root, std::span<const Key> table) {
  root.table = table;
  for (Node& child : root.children) inherit_table(child, root);
}

Node& adopt(Node& parent, Node child, std::string_view key) {
  child.key = key;
  set_path(child, parent, parent.children.size());
  inherit_table(child, parent);
  return parent.children.emplace_back(std::move(child));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 120;
  std::string line(text.substr(0, kLongest));
  const auto is_control = [](unsigned char letter) { return std::iscntrl(letter) != 0; };
  std::ranges::replace_if(line, is_control, ' ');
  constexpr std::string_view kInvisible = "\u00A0";
  for (auto at = line.find(kInvisible); at != std::string::npos; at = line.find(kInvisible, at)) {
    line.replace(at, kInvisible.size(), "<non-breaking space>");
  }
  return text.size() > kLongest ? line + "..." : line;
}

std::string describe(const Node& node) {
  return fmt::format("{} = {}", node.path.empty() ? "the file" : node.path,
                     excerpt(on_one_line(node)));
}

std::string cite(const Node& node) { return fmt::format("{} at {}", describe(node), node.place); }

std::string introduce(const Node& node) {
  return fmt::format("{}: {}", node.place, describe(node));
}

void fail(std::string_view place, std::string_view message) {
  throw Error(Status::bad_input, fmt::format("{}: {}", place, message));
}

void refuse(const Node& node, std::string_view reason) {
  fail(node.place, fmt::format("{}, but {}", describe(node), reason));
}

}  // namespace dispatch::input
