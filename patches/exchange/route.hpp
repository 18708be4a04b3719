// Who sends what to whom. Both sides work it out from their meshes, so nothing is negotiated.
#pragma once

#include <functional>

#include "patches/mesh/mesh.hpp"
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
  void add(int rank, Segment segment, int values);
  void add_whole_patch(int rank, int patch, const Layout& layout);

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
  bool end_state = false;

  bool is_idle() const { return sends.values() + receives.values() == 0; }
};

/// What a contact sends.
struct Parts {
  unsigned borders = 0;  ///< Some of the contact's.
  bool thick = false;    ///< Whether they are deep enough to be restricted to a halo.
  unsigned fluxes = 0;   ///< A bit for each direction in which its fluxes are needed.
};

/// Start states go in two waves, so that the patches which need only the first can advance while
/// the second travels. This has a bit for each border of the second: the faces across the last
/// axis.
unsigned second_wave_borders(int dimensions);

/// Both ranks of a contact must find the same parts for it.
Route halo_route(const Mesh& mesh, const Layout& layout, Moment moment,
                 const std::function<Parts(const Contact&)>& parts_of);

}  // namespace dispatch
