#include "physics/jit/runtime_compiler.hpp"

#include "patches/platform/ranks.hpp"

namespace dispatch {
namespace {

MachineCode broadcast(MachineCode code, int root) {
  code.binary = ranks::broadcast(code.binary, root);
  code.symbols.resize(ranks::reduced(static_cast<int>(code.symbols.size()), ranks::Reduction::max));
  for (std::string& symbol : code.symbols) symbol = ranks::broadcast(symbol, root);
  return code;
}

/// Collective. The first line of what `work` has thrown on any rank.
std::optional<std::string> failure_of(const std::function<void()>& work) {
  std::string failure;
  try {
    work();
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  for (const std::string& text : ranks::gather(failure)) {
    if (!text.empty()) return text.substr(0, text.find('\n'));
  }
  return std::nullopt;
}

}  // namespace

KernelModule& RuntimeCompiler::module(std::vector<std::string> headers) {
  return modules_.emplace_back(device_, std::move(headers));
}

void RuntimeCompiler::start(const StoragePlan& plan) {
  plan_ = plan;
  for (KernelModule& module : modules_) {
    if (!device_.is_gpu() || !module.is_worth_compiling()) continue;
    const int rank = static_cast<int>(tasks_.size()) % ranks::count();
    tasks_.push_back({module, rank, {}});
    if (rank != ranks::self()) continue;
    tasks_.back().result = std::async(std::launch::async, &KernelModule::compile, &module, plan,
                                      device_.architecture());
  }
}

std::optional<std::string> RuntimeCompiler::finish() {
  std::vector<Task> tasks = std::move(tasks_);
  // Code is shared only among cards of one kind, which choose the same kernels.
  const std::vector<std::string> cards = ranks::gather(device_.is_gpu() ? device_.name() : "");
  const bool alike = std::ranges::count(cards, cards[0]) == ranks::count();
  if (alike && tasks.empty()) return std::nullopt;
  auto failure = failure_of([&] {
    for (Task& task : tasks) {
      if (task.result.valid()) {
        task.code = task.result.get();
      } else if (!alike) {
        task.code = task.module.compile(plan_, device_.architecture());
      }
    }
  });
  if (failure) return failure;
  for (Task& task : tasks) {
    if (alike) task.code = broadcast(std::move(task.code), task.rank);
  }
  ranks::together([&] {
    for (Task& task : tasks) task.module.adopt(task.code);
  });
  return std::nullopt;
}

}  // namespace dispatch
