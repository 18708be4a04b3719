#include "physics/sources/messages.hpp"

#include <fmt/format.h>

#include "patches/platform/error.hpp"

namespace dispatch {

void refuse_undefined_region(const CitedFormula& where, double time) {
  throw SharedError(Status::bad_input,
                    fmt::format("{} gives NaN in some cell at t = {:.6g}. Guard the formula with "
                                "`max` or `if`.",
                                where.source, time));
}

void refuse_empty_region(const CitedFormula& where, double time) {
  throw SharedError(
      Status::bad_input,
      fmt::format("{} holds no cell of the mesh at t = {:.6g}: the region misses every cell's "
                  "centre. Enlarge it, or keep the mesh finer there with refinement.regions.",
                  where.source, time));
}

std::string doubt_undelivered_total(const CitedFormula& where, double time) {
  return fmt::format(
      "{} holds no cell at t = {:.6g}, and while that is so the source delivers nothing. Enlarge "
      "the region. To switch it off, put the condition on t into its rates.",
      where.source, time);
}

std::string doubt_limited_source(const std::string& name, double time) {
  return fmt::format(
      "by t = {0:.6g}, the source `{1}` has been limited, since it would have emptied cells of "
      "their mass or their heat. {1}_mass and {1}_energy in history.csv record what it has really "
      "done. Let its rates fall with the density or the pressure, and see that its energy covers "
      "that of its momentum.",
      time, name);
}

std::string describe_limited_cells(const std::string& name, double cells) {
  return fmt::format("the source `{}` has been limited in {:.0f} cell updates", name, cells);
}

std::string describe_delay(const std::string& name, double delay) {
  return fmt::format("events of `{}` that crowded one step have come up to {:.3g} late", name,
                     delay);
}

}  // namespace dispatch
