#include "io/problem/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>
#include <vector>

namespace dispatch::input {
namespace {

struct Origin {
  std::string text;
  std::string name;
  bool is_override = false;

  /// The letter that a node begins with.
  char letter_at(const YAML::Mark& mark) const {
    const std::size_t offset = mark.pos + (text.starts_with("\uFEFF") ? 3 : 0);
    return offset < text.size() ? text[offset] : '\0';
  }

  std::string place(const YAML::Mark& mark) const {
    return is_override ? name : fmt::format("{}:{}", name, mark.line + 1);
  }
};

std::size_t weight(const Node& node) {
  std::size_t bytes = sizeof node + node.key.size() + node.text.size();
  for (const Node& child : node.children) bytes += weight(child);
  return bytes;
}

std::size_t height(const Node& node) {
  std::size_t below = 0;
  for (const Node& child : node.children) below = std::max(below, height(child));
  return below + 1;
}

/// Puts in place of `<<` the keys of the maps that it names. Those of the map itself win, and then
/// the earlier ones.
void merge_keys(Node& map) {
  const auto is_merge = [](const Node& child) { return child.key == "<<"; };
  if (std::ranges::none_of(map.children, is_merge)) return;
  Node given = std::exchange(
      map, Node{.kind = map.kind, .place = map.place, .from_override = map.from_override});
  for (const Node& child : given.children) {
    if (!is_merge(child)) {
      adopt(map, child, child.key);
      continue;
    }
    for (const Node& other : child.kind == Node::Kind::list ? child.children : std::list{child}) {
      if (other.kind != Node::Kind::map)
        fail(child.place, "`<<` merges maps, as in `<<: *name` or `<<: [*one, *other]`.");
      for (const Node& entry : other.children) {
        if (given.find(entry.key) == nullptr && map.find(entry.key) == nullptr)
          adopt(map, entry, entry.key);
      }
    }
  }
}

/// Builds the tree from the parser's events, which unlike YAML::Node tell quoted text from plain.
class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const Origin& source) : source_(source) {}
  Node take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    finish(start(Node::Kind::empty, mark, "?"), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node = start(Node::Kind::scalar, mark, tag);
    node.text = value;
    node.quoted = tag == "!";
    finish(std::move(node), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) fail(source_.place(mark), "this alias contains itself.");
    copied_bytes_ += weight(found->second);
    if (copied_bytes_ > kMaxFileBytes || open_.size() + height(found->second) > kDeepest) {
      fail(source_.place(mark), "aliases expand to more than any problem needs.");
    }
    finish(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({start(Node::Kind::list, mark, tag), anchor});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.push_back({start(Node::Kind::map, mark, tag), anchor});
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  static constexpr std::size_t kDeepest = 16;

  struct Collection {
    Node node;
    YAML::anchor_t anchor;
    std::optional<Node> key{};  ///< Waiting for its value.
  };

  Node start(Node::Kind kind, const YAML::Mark& mark, const std::string& tag) const {
    Node node{.kind = kind, .place = source_.place(mark), .from_override = source_.is_override};
    if (open_.size() >= kDeepest) fail(node.place, "lists and maps are nested too deeply.");
    // Plain text has the tag ?, and quoted text the tag !, but so has `! x < 1`.
    if (tag != "?" && (tag != "!" || source_.letter_at(mark) == '!')) {
      fail(node.place, "`!` starts a YAML tag, and no key takes one. In a formula, write `not`.");
    }
    return node;
  }

  void close() {
    Collection last = std::move(open_.back());
    open_.pop_back();
    if (last.node.kind == Node::Kind::map) merge_keys(last.node);
    finish(std::move(last.node), last.anchor);
  }

  void finish(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchored_[anchor] = node;
    if (open_.empty()) {
      root_ = std::move(node);
      return;
    }
    Collection& parent = open_.back();
    if (parent.node.kind == Node::Kind::list) {
      adopt(parent.node, std::move(node));
    } else if (parent.key) {
      node.place = parent.key->place;
      adopt(parent.node, std::move(node), parent.key->text);
      parent.key.reset();
    } else if (node.kind == Node::Kind::scalar) {
      parent.key = std::move(node);
    } else {
      fail(node.place, "a key is missing here. Write each entry as `key: value`.");
    }
  }

  const Origin& source_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Node> anchored_;
  std::size_t copied_bytes_ = 0;
  Node root_;
};

[[noreturn]] void refuse_syntax(const Origin& source, const YAML::Exception& error) {
  std::istringstream lines(source.text);
  std::string line;
  for (int number = 0; number <= error.mark.line; ++number) std::getline(lines, line);
  std::string_view advice =
      "Here and just above, check that keys of one section line up, that a space follows each "
      "colon, that brackets and quotes are closed, and that formulas are in quotes.";
  if (line.find('\t') != std::string::npos) {
    advice = "Use spaces in place of tabs.";
  } else if (source.text.find("\u00A0") != std::string::npos) {
    advice = "The text holds non-breaking spaces, as if pasted. Replace them with plain ones.";
  }
  fail(source.place(error.mark),
       fmt::format("`{}` is not valid YAML ({}). {}", excerpt(line), excerpt(error.msg), advice));
}

Node load(Origin source) {
  // yaml-cpp notices a quote that is never closed only if no line break ends the text.
  source.text.erase(source.text.find_last_not_of(" \t\r\n") + 1);
  std::istringstream stream(source.text);
  TreeBuilder builder(source);
  try {
    YAML::Parser parser(stream);
    parser.HandleNextDocument(builder);
    Node root = builder.take();
    if (parser.HandleNextDocument(builder)) {
      const Node second = builder.take();
      if (second.kind != Node::Kind::empty || parser.HandleNextDocument(builder)) {
        fail(second.place,
             "YAML takes this as a second document. Remove any `---` or stray text above it, and "
             "line up the top-level keys.");
      }
    }
    return root;
  } catch (const YAML::Exception& error) {
    refuse_syntax(source, error);
  }
}

void emit(YAML::Emitter& out, const Node& node) {
  if (node.kind == Node::Kind::scalar) {
    out << (node.quoted ? YAML::DoubleQuoted : YAML::Auto) << node.text;
    return;
  }
  const bool list = node.kind == Node::Kind::list;
  if (node.children.empty() || (list && node.children.front().kind == Node::Kind::scalar)) {
    out << YAML::Flow;
  }
  out << (list ? YAML::BeginSeq : YAML::BeginMap);
  for (const Node& child : node.children) {
    if (!list) out << child.key;
    emit(out, child);
  }
  out << (list ? YAML::EndSeq : YAML::EndMap);
}

}  // namespace

Node load_file(const std::string& text, const std::string& file) {
  if (text.size() > kMaxFileBytes) fail(file, "this is over 1 MiB, too large for a problem file.");
  if (text.find('\r') != std::string::npos && text.find('\n') == std::string::npos) {
    fail(file + ":1", "lines end in a bare carriage return. Save with Unix or Windows endings.");
  }
  Node root = load({text, file});
  root.place = file + ":1";
  return root;
}

Node load_override(const std::string& text, const std::string& place) {
  Node value = load({text, place, true});
  value.place = place;
  return value;
}

std::string to_yaml(const Node& root) {
  YAML::Emitter out;
  emit(out, root);
  return std::string(out.c_str()) + '\n';
}

}  // namespace dispatch::input
