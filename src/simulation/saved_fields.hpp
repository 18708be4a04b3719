// A patch's row in a checkpoint: its current state, and then its kept fields.
#pragma once

#include "patches/field_list.hpp"
#include "patches/fields.hpp"
#include "src/simulation.hpp"

namespace dispatch {

std::size_t saved_bytes(const Layout& layout);
FieldSections sections_of(const FieldList& declared);
/// Fills `out` with the rows of `count` own patches from `first` on.
void save_fields(const Fields& fields, int first, int count, std::span<std::byte> out);
/// The own patches are the leaves from `first_leaf` on. A restart may add a kept field, which is
/// left as it is, or drop one.
void restore_fields(const SavedState& saved, int first_leaf, const FieldList& declared,
                    const Fields& fields);

}  // namespace dispatch
