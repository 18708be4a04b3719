// Compiles a run's kernel modules while the rest of its set-up goes on. Each gets a thread, and the
// ranks share them out, so many ranks on a node take no longer than one.
#pragma once

#include <deque>
#include <future>
#include <optional>

#include "physics/jit/kernel_module.hpp"

namespace dispatch {

class RuntimeCompiler {
 public:
  explicit RuntimeCompiler(Device& device) : device_(device) {}

  /// A new one, which lives as long as the compiler. It must be complete before `start`.
  KernelModule& module(std::vector<std::string> headers);
  const std::deque<KernelModule>& modules() const { return modules_; }

  /// Does nothing on the CPU. Does not communicate.
  void start(const StoragePlan& plan);
  /// Collective. Either all modules of all ranks get their code, which keeps the bits independent
  /// of the ranks, or none does, and this returns why.
  std::optional<std::string> finish();

 private:
  struct Task {
    KernelModule& module;
    int rank;                         ///< The one that compiles it.
    std::future<MachineCode> result;  ///< Only on that rank.
    MachineCode code{};
  };

  Device& device_;
  StoragePlan plan_;
  std::deque<KernelModule> modules_;
  std::vector<Task> tasks_;  ///< Last, so that its threads end before the modules do.
};

}  // namespace dispatch
