// Some kernels, and the user's formulas that they evaluate. On a GPU they are compiled together at
// set-up, with the run's layout as constants. Until then, and otherwise, launches go to the
// program's own copies of the same kernels, which interpret the formulas.
#pragma once

#include <memory>
#include <typeindex>
#include <unordered_map>

#include "patches/table.hpp"
#include "physics/formula/graph.hpp"
#include "physics/jit/nvrtc.hpp"
#include "physics/kernels/formula_loader.hpp"

struct CUlib_st;

namespace dispatch {

/// As C++ spells it.
std::string name_of(const std::type_info& type);

class KernelModule {
 public:
  /// `headers` define the kernels, and must include nothing that only the host has.
  KernelModule(Device& device, std::vector<std::string> headers);

  /// Formulas that a kernel evaluates at the same points.
  LoadedFormulas load(std::span<const Formula> formulas);

  /// Asks for the `team_kernel` of a body.
  template <class Body>
  void add(int shared_bytes = 0) {
    add(typeid(Body), "dispatch::team_kernel<" + name_of(typeid(Body)) + ">", shared_bytes);
  }
  /// Asks for any kernel, by its name in C++.
  void add(std::type_index key, std::string name, int shared_bytes = 0);
  /// A macro for the headers, as in "NAME value".
  void define(const std::string& macro) { macros_ += "#define " + macro + "\n"; }
  /// Null unless it has been compiled.
  const void* find(std::type_index key) const;
  /// Those that it was added with.
  int shared_bytes(std::type_index key) const;

  // For the RuntimeCompiler.

  /// False if it has no kernels, or formulas so long that compiling would take minutes.
  bool is_worth_compiling() const;
  MachineCode compile(const StoragePlan& plan, int architecture) const;
  void adopt(const MachineCode& code);

 private:
  struct Set {
    std::vector<Formula> formulas;
    std::unique_ptr<FormulaGraph> graph;
    Buffer<LoadedFormula> each;
  };
  struct Unload {
    void operator()(CUlib_st* library) const noexcept;
  };

  Device& device_;
  std::string macros_;
  std::vector<std::string> headers_, names_;
  std::vector<std::pair<std::type_index, int>> keys_and_shared_bytes_;
  FormulaLoader load_;
  std::vector<Set> sets_;
  std::unique_ptr<CUlib_st, Unload> library_;
  std::unordered_map<std::type_index, const void*> kernels_;
};

}  // namespace dispatch
