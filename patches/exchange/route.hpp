// Who sends what to whom. Both sides work it out from their meshes, so nothing is negotiated.
#pragma once

#include "patches/fields.hpp"
#include "patches/transfers.hpp"

namespace dispatch {

/// One direction of an exchange: one message for each other rank.
class Manifest {
 public:
  struct Message {
    int rank = 0;
    std::size_t offset = 0, values = 0;
  };

  /// All for one rank must be added in a row.
  void add(int rank, int patch, int part, int values);

  std::span<const Segment> segments() const { return segments_; }
  std::span<const Message> messages() const { return messages_; }
  std::size_t values() const { return values_; }

 private:
  std::vector<Segment> segments_;
  std::vector<Message> messages_;
  std::size_t values_ = 0;
};

struct Route {
  Manifest sends, receives;
  int thickness = kHalo;
  bool end_state = false;

  bool is_idle() const { return sends.values() + receives.values() == 0; }
};

/// What patches that begin a substep send to their neighbours on other ranks.
enum class Payload {
  /// Before the advance. The faces across the last axis go in a second wave, so that the patches
  /// which need only the first can advance while it travels.
  first_wave,
  second_wave,
  end_state,  ///< For FOFC.
  outcome,    ///< The end state and fluxes, for neighbours of another level or substep.
};

/// A bit for each border that is in the second wave.
unsigned second_wave_borders(int dimensions);

/// Whether a contact takes part. Its two ranks must find the same.
using ContactFilter = std::function<bool(const Contact&)>;

/// In multirate storage, borders are thick enough to be restricted.
Route halo_route(
    const Mesh& mesh, const Storage& storage, Payload payload,
    const ContactFilter& takes_part = [](const Contact&) { return true; });

}  // namespace dispatch
