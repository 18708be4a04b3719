#include "patches/mesh/partition.hpp"

#include <cmath>
#include <map>

#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

/// A leaf on its way to be counted, and back.
struct Ticket {
  Leaf leaf;
  int time_bin = 0;
  int patch = 0;  ///< At its present owner.
};
using TicketsByRank = ByRank<Ticket>;

void assign_ranks(TicketsByRank& section, std::span<const std::int64_t> totals) {
  std::vector<Ticket*> in_order;
  std::vector<std::int64_t> before(totals.size());
  for (auto& [rank, tickets] : section) {
    const auto first = std::ssize(in_order);
    for (Ticket& ticket : tickets) {
      in_order.push_back(&ticket);
      ++before[ticket.time_bin];
    }
    std::ranges::inplace_merge(in_order, in_order.begin() + first, precedes,
                               [](const Ticket* ticket) { return ticket->leaf.key; });
  }
  ranks::sum_over_lower_ranks(before);
  const std::int64_t total = std::reduce(totals.begin(), totals.end());
  std::int64_t number = std::reduce(before.begin(), before.end());
  for (Ticket* ticket : in_order) {
    const int bin = ticket->time_bin;
    ticket->leaf.owner = rank_of(before[bin]++, totals[bin], ranks::count());
    ticket->leaf.section = rank_of(number++, total, ranks::count());
  }
}

}  // namespace

void Loads::count(std::span<const std::int8_t> own_bins, int bins, Poll& poll) {
  patches.assign(bins, 0);
  for (const std::int8_t bin : own_bins) ++patches[bin];
  most.assign(patches.begin(), patches.end());
  poll.sums(patches);
  for (double& count : most) poll.largest(count);
}

int Loads::longest_bin() const {
  int bin = static_cast<int>(patches.size()) - 1;
  while (bin > 0 && patches[bin] == 0) --bin;
  return bin;
}

double Loads::critical() const {
  double load = 0;
  for (int bin = 0; bin < std::ssize(most); ++bin) load += std::ldexp(most[bin], -bin);
  return load;
}

double Loads::least_critical() const {
  Loads even = *this;
  std::ranges::transform(patches, even.most.begin(), [](std::int64_t count) {
    return static_cast<double>(first_of_rank(1, count, ranks::count()));
  });
  return even.critical();
}

Partition partition(const Mesh& mesh, std::span<const std::int8_t> own_bins,
                    std::span<const std::int64_t> totals) {
  TicketsByRank own;
  for (int patch = 0; patch < mesh.own_count(); ++patch) {
    own[mesh.leaf(patch).section].push_back({mesh.leaf(patch), own_bins[patch], patch});
  }
  TicketsByRank section = deliver(own, Tag::sections);
  assign_ranks(section, totals);
  reply(section, own, Tag::new_holders);

  Partition result{std::vector<Leaf>(mesh.own_count())};
  for (const auto& [rank, tickets] : own) {
    for (const Ticket& ticket : tickets) result.leaves[ticket.patch] = ticket.leaf;
  }
  for (const std::int64_t total : totals) {
    const auto first = [&](int rank) { return first_of_rank(rank, total, ranks::count()); };
    result.own_count += static_cast<int>(first(ranks::self() + 1) - first(ranks::self()));
  }
  return result;
}

}  // namespace dispatch
