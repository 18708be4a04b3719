#include "physics/jit/nvrtc.hpp"

#include <stdexcept>

#ifdef DISPATCH_NVRTC_LIBRARY
#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#endif

namespace dispatch {

#ifdef DISPATCH_NVRTC_LIBRARY
namespace {

/// The one that DISPATCH_NVRTC names; or else the toolkit's, wherever that is now.
void* open_nvrtc() {
  const std::filesystem::path built_with = DISPATCH_NVRTC_LIBRARY;
  const char* named = std::getenv("DISPATCH_NVRTC");
  void* library = dlopen(named != nullptr ? named : built_with.c_str(), RTLD_NOW);
  if (library == nullptr && named == nullptr) {
    library = dlopen(built_with.filename().c_str(), RTLD_NOW);
  }
  if (library == nullptr) throw std::runtime_error(dlerror());
  return library;
}

template <class Function>
Function* nvrtc_function(const char* name) {
  static void* const library = open_nvrtc();
  void* function = dlsym(library, name);
  if (function == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Function*>(function);
}
#define NVRTC(name) nvrtc_function<decltype(name)>(#name)

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) throw std::runtime_error(NVRTC(nvrtcGetErrorString)(result));
}

struct DestroyProgram {
  void operator()(nvrtcProgram program) const { NVRTC(nvrtcDestroyProgram)(&program); }
};
using Program = std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, DestroyProgram>;

Program program_of(const std::string& source) {
  std::vector<const char*> paths{"algorithm", "array",    "bit",         "cmath",
                                 "compare",   "concepts", "cstddef",     "cstdint",
                                 "cstring",   "limits",   "type_traits", "utility"};
  std::vector<const char*> texts(paths.size(), "#include \"physics/jit/standard_library.cuh\"\n");
  for (const auto& [path, text] : kernel_headers()) {
    paths.push_back(path);
    texts.push_back(text);
  }
  nvrtcProgram program = nullptr;
  check(NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "problem.cu",
                                  static_cast<int>(paths.size()), texts.data(), paths.data()));
  return Program(program);
}

}  // namespace

MachineCode compile_with_nvrtc(const std::string& source, std::span<const std::string> kernels,
                               int architecture) {
  const Program owner = program_of(source);
  const auto program = owner.get();
  for (const std::string& name : kernels)
    check(NVRTC(nvrtcAddNameExpression)(program, name.c_str()));
  const std::string target = fmt::format("-arch=sm_{}", architecture);
  const std::array options{target.c_str(),    "-std=c++20", "-default-device",
                           "--device-int128", "--ftz=true", "-w"};
  std::size_t size = 0;
  if (NVRTC(nvrtcCompileProgram)(program, options.size(), options.data()) != NVRTC_SUCCESS) {
    check(NVRTC(nvrtcGetProgramLogSize)(program, &size));
    std::string log(size, '\0');
    check(NVRTC(nvrtcGetProgramLog)(program, log.data()));
    throw std::runtime_error(log.c_str());
  }
  MachineCode code;
  check(NVRTC(nvrtcGetCUBINSize)(program, &size));
  code.binary.resize(size);
  check(NVRTC(nvrtcGetCUBIN)(program, code.binary.data()));
  for (const std::string& name : kernels) {
    const char* symbol = nullptr;
    check(NVRTC(nvrtcGetLoweredName)(program, name.c_str(), &symbol));
    code.symbols.emplace_back(symbol);
  }
  return code;
}

#else

MachineCode compile_with_nvrtc(const std::string& /*source*/,
                               std::span<const std::string> /*kernels*/, int /*architecture*/) {
  throw std::runtime_error("this program was built without NVRTC, which needs CUDA 12.8");
}

#endif

}  // namespace dispatch
