#include "patches/grids/directory.hpp"

#include "patches/platform/messages.hpp"

namespace dispatch {
namespace {

struct DirectoryEntry {
  PatchKey key;
  int owner = kNoOwner;
};

/// The rank that keeps a key's entry. Blocks of neighbours share one, so that messages are few.
int home_of(const PatchKey& key) {
  const PatchKey block{key.level, {key.index[0] >> 2, key.index[1] >> 2, key.index[2] >> 2}};
  return static_cast<int>(KeyHash{}(block) % ranks::count());
}

}  // namespace

ByKey<int> find_owners(std::span<const PatchKey> own, std::span<const PatchKey> wanted) {
  ByRank<DirectoryEntry> sent;
  for (const PatchKey& key : own) sent[home_of(key)].push_back({key, ranks::self()});
  for (const PatchKey& key : wanted) sent[home_of(key)].push_back({key});

  ByRank<DirectoryEntry> received = deliver(sent, Tag::directory);
  ByKey<int> directory;
  for (const auto& [rank, entries] : received) {
    for (const auto& [key, owner] : entries) {
      if (owner != kNoOwner) directory[key] = owner;
    }
  }
  for (auto& [rank, entries] : received) {
    for (auto& [key, owner] : entries) owner = directory.try_emplace(key, kNoOwner).first->second;
  }
  reply(received, sent, Tag::directory_replies);

  ByKey<int> owners;
  for (const auto& [rank, entries] : sent) {
    for (const auto& [key, owner] : entries) {
      if (owner != ranks::self()) owners[key] = owner;
    }
  }
  return owners;
}

}  // namespace dispatch
