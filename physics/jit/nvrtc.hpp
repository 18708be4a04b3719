// NVIDIA's run-time compiler. It is loaded on demand, so the program starts where there is none.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dispatch {

struct SourceFile {
  const char *path, *text;
};
/// The headers of patches/ and physics/. The build makes this function.
std::span<const SourceFile> kernel_headers();

struct MachineCode {
  std::string binary;
  std::vector<std::string> symbols;  ///< Of each kernel that was asked for.
};

/// `kernels` are C++ names, and `architecture` is as in 90 for sm_90. Threads may compile at once.
/// Throws std::runtime_error, with the cause, if NVRTC is missing or fails.
MachineCode compile_with_nvrtc(const std::string& source, std::span<const std::string> kernels,
                               int architecture);

}  // namespace dispatch
