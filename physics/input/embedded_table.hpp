// Two columns of a text file, which take the place of its name in the problem's tree. The resolved
// problem then needs no other file.
#pragma once

#include <functional>

#include "physics/input/text_table.hpp"
#include "physics/input/values.hpp"

namespace dispatch::input {

/// What the two columns hold.
struct TableColumns {
  std::string first, second;  ///< For messages: "temperature".
  /// Whether a word of the header names the first. It may then come second.
  std::function<bool(const std::string&)> names_first = [](const std::string&) { return false; };
};

/// Makes `file` a list of pairs, and removes the keys `columns` and `skip_lines` of its `section`.
void embed_table(const Section& section, Node& file, const TableColumns& meaning,
                 const FormulaScope& constants, const std::filesystem::path& problem_file);

/// Refuses those keys if no file has used them. `key` is the one that would name it.
void refuse_idle_table_keys(const Section& section, std::string_view key);

}  // namespace dispatch::input
