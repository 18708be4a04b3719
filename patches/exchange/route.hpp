// Who sends what to whom. Both sides work it out from the tree, so nothing is negotiated.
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
  struct Entry {
    int rank = 0;
    PatchRecord record;
    int part = 0;
  };

  Manifest() = default;
  /// Keeps the order of each rank's entries.
  Manifest(std::vector<Entry> entries, const Layout& layout, int thickness);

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
};

/// What patches that begin a substep send to their neighbours on other ranks.
enum class Payload {
  start_state,  ///< Before the advance, to all of them.
  end_state,    ///< For FOFC, to all of them.
  outcome,      ///< After both, the end state and fluxes, to those of another level or substep.
};

/// The route for the patches with a time bin of `longest_bin` or less. `records` has one for each
/// patch of the mesh. With `multirate`, borders are thick enough to be restricted.
Route halo_route(const Mesh& mesh, std::span<const PatchRecord> records, const Layout& layout,
                 bool multirate, Payload payload, int longest_bin);

}  // namespace dispatch
