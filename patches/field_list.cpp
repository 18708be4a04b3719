#include "patches/field_list.hpp"

#include <utility>

namespace dispatch {

FieldList::FieldList(const std::string& name, const Layout& solved)
    : layout_(solved), entries_{{{name, solved.variables}, {0, solved.variables}}} {}

FieldPlace FieldList::declare(const Field& field) {
  if (const FieldPlace known = find(field.name); known.exists()) return known;
  const auto take = [&](int& used, int size) {
    return entries_.emplace_back(Entry{field, {std::exchange(used, used + size), field.components}})
        .place;
  };
  switch (field.kind) {
    case Field::Kind::evolved:
      layout_.carried += field.components;
      return take(layout_.variables, field.components);
    case Field::Kind::kept: return take(layout_.kept_bytes, bytes_of(field));
    case Field::Kind::cached: return take(cached_bytes_, bytes_of(field));
    default: return take(scratch_values_, values_of(field));
  }
}

FieldPlace FieldList::find(std::string_view name) const {
  for (const auto& [field, place] : entries_) {
    if (field.name == name) return place;
  }
  return {};
}

int FieldList::bytes_of(const Field& field) const {
  return values_of(field) *
         (field.value_bytes > 0 ? field.value_bytes : bytes_per_value(layout_.precision));
}

int FieldList::values_of(const Field& field) const {
  const int places = [&] {
    switch (field.centring) {
      case Field::Centring::cells: return layout_.cells().count();
      case Field::Centring::cells_and_halo: return layout_.cells_with_halo().count();
      case Field::Centring::faces: return layout_.dimensions * layout_.cells().faces(0).count();
      case Field::Centring::like_state: return layout_.stride(layout_.cells(), layout_.patch);
      case Field::Centring::patch: break;
    }
    return 1;
  }();
  // Room for a SIMD pack that overhangs, and the next field stays aligned for one.
  constexpr int kWidestPack = 16;
  return (field.components * places / kWidestPack + 2) * kWidestPack;
}

}  // namespace dispatch
