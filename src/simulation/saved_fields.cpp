#include "src/simulation/saved_fields.hpp"

#include "patches/platform/error.hpp"

namespace dispatch {
namespace {

/// From a row to a patch's kept fields.
struct KeptPart {
  std::int64_t in_row, bytes;
  FieldPlace place;
};

std::vector<KeptPart> kept_parts(const SavedState& saved, const FieldList& declared) {
  const Layout& layout = declared.layout();
  const auto state_bytes = static_cast<std::int64_t>(layout.bytes(layout.state_values()));
  const auto evolved = [&](FieldSections sections) {
    std::erase_if(sections, [&](const auto& one) { return one.second.at(0) >= state_bytes; });
    return sections;
  };
  const Error other_fields(Status::bad_input,
                           "the checkpoint holds other fields than its problem has");
  const bool differs =
      !saved.fields.empty() && evolved(saved.fields) != evolved(sections_of(declared));
  if (differs || saved.state_bytes < static_cast<std::size_t>(state_bytes))
    throw Error(other_fields);
  std::vector<KeptPart> parts;
  for (const auto& [field, place] : declared.entries()) {
    const auto found = saved.fields.find(field.name);
    if (field.kind != Field::Kind::kept || found == saved.fields.end()) continue;
    if (found->second.at(1) != declared.bytes_of(field)) throw Error(other_fields);
    parts.push_back({found->second[0], found->second[1], place});
  }
  return parts;
}

}  // namespace

std::size_t saved_bytes(const Layout& layout) {
  return layout.bytes(layout.state_values()) + layout.kept_bytes;
}

FieldSections sections_of(const FieldList& declared) {
  const Layout& layout = declared.layout();
  const auto variable =
      static_cast<std::int64_t>(layout.bytes(layout.stride(layout.cells(), layout.patch)));
  FieldSections sections;
  for (const auto& [field, place] : declared.entries()) {
    if (field.kind == Field::Kind::evolved) {
      sections[field.name] = {place.first * variable, place.components * variable};
    } else if (field.kind == Field::Kind::kept) {
      sections[field.name] = {layout.variables * variable + place.first, declared.bytes_of(field)};
    }
  }
  return sections;
}

// Patch by patch, so that a run that is out of device memory can still be saved.
void save_fields(const Fields& fields, int first, int count, std::span<std::byte> out) {
  const Layout& layout = fields.storage().layout;
  const std::size_t state_bytes = layout.bytes(layout.state_values());
  for (int n = 0; n < count; ++n) {
    std::byte* row = &out[n * saved_bytes(layout)];
    fields.stream().copy(row, fields.state_address(first + n), state_bytes);
    fields.stream().copy(row + state_bytes, fields.table().kept(fields.records()[first + n].slot),
                         layout.kept_bytes);
  }
  fields.stream().synchronise();
}

void restore_fields(const SavedState& saved, int first_leaf, const FieldList& declared,
                    const Fields& fields) {
  const Layout& layout = declared.layout();
  const std::vector<KeptPart> kept = kept_parts(saved, declared);
  const int patches = fields.mesh().own_count();
  const int batch = static_cast<int>(1 + (std::size_t{16} << 20) / saved.state_bytes);
  std::vector<std::byte> rows(std::min(batch, patches) * saved.state_bytes);
  for (int first = 0; first < patches; first += batch) {
    const int count = std::min(batch, patches - first);
    saved.read_state(first_leaf + first, count, std::span(rows).first(count * saved.state_bytes));
    for (int n = 0; n < count; ++n) {
      const std::byte* row = &rows[n * saved.state_bytes];
      fields.stream().copy(fields.state_address(first + n), row,
                           layout.bytes(layout.state_values()));
      for (const auto& [in_row, bytes, place] : kept) {
        fields.stream().copy(fields.table().kept(fields.records()[first + n].slot, place),
                             row + in_row, bytes);
      }
    }
  }
}

}  // namespace dispatch
