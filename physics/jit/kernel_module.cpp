#include "physics/jit/kernel_module.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include "patches/platform/cuda.hpp"
#include "physics/jit/formula_source.hpp"

namespace dispatch {
namespace {

std::string initialiser(FieldPlace field) {
  return fmt::format("{{{}, {}}}", field.first, field.components);
}

/// The members that hide those of a StoragePlan in PatchTable.
std::string known_plan(const StoragePlan& plan) {
  const Layout& layout = plan.layout;
  std::string text = fmt::format(
      "#define DISPATCH_KNOWN_PLAN static constexpr Layout layout{{.precision = Precision({}), "
      ".dimensions = {}, .patch = {}, .variables = {}, .staggered = {}, .carried = {}, "
      ".scalars = {}, .internal_energy = {}, .fractions = {}, .tracks_crossings = {}, "
      ".kept_bytes = {}, .potential = {}, .mixed = {}, .halo = {}}};",
      static_cast<int>(layout.precision), layout.dimensions, layout.patch, layout.variables,
      layout.staggered, layout.carried, initialiser(layout.scalars),
      initialiser(layout.internal_energy), layout.fractions, layout.tracks_crossings,
      layout.kept_bytes, initialiser(layout.potential), layout.mixed, layout.halo);
  const auto add = [&](const char* name, auto value) {
    text += fmt::format(" static constexpr auto {} = {};", name, value);
  };
  add("state_values", plan.state_values);
  add("state_stride", plan.state_stride);
  add("register_values", plan.register_values);
  add("register_stride", plan.register_stride);
  add("multirate", plan.multirate);
  add("has_registers", plan.has_registers);
  return text + "\n";
}

}  // namespace

std::string name_of(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return name.get();
}

KernelModule::KernelModule(Device& device, std::vector<std::string> headers)
    : device_(device), headers_(std::move(headers)), load_(device) {}

LoadedFormulas KernelModule::load(std::span<const Formula> formulas) {
  auto set = std::ranges::find_if(
      sets_, [&](const Set& known) { return std::ranges::equal(known.formulas, formulas); });
  if (set == sets_.end()) {
    std::vector<LoadedFormula> each;
    for (const Formula& formula : formulas) each.push_back(load_(formula));
    set = sets_.insert(set, {{formulas.begin(), formulas.end()},
                             std::make_unique<FormulaGraph>(formulas),
                             Buffer<LoadedFormula>(device_)});
    const Stream stream(device_);
    set->each.upload(each, stream);
    stream.synchronise();
  }
  return {set->each.data(),
          set->graph.get(),
          static_cast<int>(formulas.size()),
          static_cast<int>(set - sets_.begin()),
          set->graph->uses(Operation::state),
          std::ranges::any_of(formulas, &Formula::uses_derivatives)};
}

void KernelModule::add(std::type_index key, std::string name, int shared_bytes) {
  keys_and_shared_bytes_.emplace_back(key, shared_bytes);
  names_.push_back(std::move(name));
}

const void* KernelModule::find(std::type_index key) const {
  if (kernels_.empty()) return nullptr;
  const auto found = kernels_.find(key);
  return found == kernels_.end() ? nullptr : found->second;
}

int KernelModule::shared_bytes(std::type_index key) const {
  return std::ranges::find(keys_and_shared_bytes_, key, &std::pair<std::type_index, int>::first)
      ->second;
}

bool KernelModule::is_worth_compiling() const {
  constexpr std::size_t kMostSteps = 1000;
  std::size_t steps = 0;
  for (const Set& set : sets_) steps += set.graph->steps().size();
  return !names_.empty() && steps <= kMostSteps;
}

MachineCode KernelModule::compile(const StoragePlan& plan, int architecture) const {
  std::vector<const FormulaGraph*> graphs;
  for (const Set& set : sets_) graphs.push_back(set.graph.get());
  std::string source = macros_ + known_plan(plan) + formula_source(graphs);
  source += "#include \"patches/platform/team_kernel.hpp\"\n";
  for (const std::string& header : headers_) source += fmt::format("#include \"{}\"\n", header);
  return compile_with_nvrtc(source, names_, architecture);
}

#ifdef DISPATCH_NVRTC_LIBRARY

void KernelModule::adopt(const MachineCode& code) {
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, code.binary.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "loading compiled formulas");
  library_.reset(library);
  for (std::size_t n = 0; n < names_.size(); ++n) {
    const auto& [key, shared_bytes] = keys_and_shared_bytes_[n];
    cudaKernel_t kernel = nullptr;
    check(cudaLibraryGetKernel(&kernel, library, code.symbols[n].c_str()), "finding a kernel");
    // This also loads it, which would otherwise wait for its first launch.
    check(cudaFuncSetAttribute(static_cast<const void*>(kernel),
                               cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
          "loading a kernel");
    kernels_[key] = kernel;
  }
}

void KernelModule::Unload::operator()(CUlib_st* library) const noexcept {
  cudaLibraryUnload(library);
}

#else

// Without NVRTC there is no code to adopt.
void KernelModule::adopt(const MachineCode& /*code*/) {}
void KernelModule::Unload::operator()(CUlib_st* /*library*/) const noexcept {}

#endif

}  // namespace dispatch
