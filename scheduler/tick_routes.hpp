// What a patch that begins a substep sends to other ranks: only what their patches will read.
#pragma once

#include "patches/exchange/route.hpp"
#include "patches/fields.hpp"

namespace dispatch {

struct TickRoutes {
  Route first_wave, second_wave;  ///< Start states, for neighbours that are due too.
  /// After the advance: end states for neighbours with shorter substeps, and fluxes for those that
  /// the patch outranks.
  Route outcomes;
};

/// Those of any tick are parts of these, as are the end states for FOFC.
TickRoutes largest_routes(const Mesh& mesh, const Storage& storage);

class TickRouter {
 public:
  /// With the neighbouring ranks. It serves until the fields' table changes.
  explicit TickRouter(const Fields& fields);

  /// For a tick at which the time bins up to this are due.
  TickRoutes routes(int longest_bin) const;

 private:
  /// Of the patches across a contact.
  struct Across {
    int least_bin = 0;
    unsigned outranked = 0;  ///< A bit for each direction in which one is.
  };

  std::vector<Across> look_across(std::span<const Contact> contacts) const;
  const Across& across(const Contact& contact) const;

  const Fields& fields_;
  std::vector<Across> across_own_, across_ghosts_;
  /// By patch. Only a patch that touches a coarser one is ever restricted.
  std::vector<std::int8_t> touches_coarser_;
};

}  // namespace dispatch
