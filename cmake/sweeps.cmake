# A portable build for x86-64 holds the CPU sweeps twice more, for AVX2 and for AVX-512.

set(DISPATCH_WIDER_SWEEPS "")
if(DISPATCH_NATIVE OR NOT DISPATCH_VECTORISE OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64
   OR NOT CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  return()
endif()
set(DISPATCH_WIDER_SWEEPS avx2 avx512)
target_compile_definitions(dispatch_options INTERFACE DISPATCH_WIDER_SWEEPS)

# What matters of x86-64-v3 and -v4. physics/cpu/instruction_set.cpp asks the processor for each.
set(avx2_flags -mavx2 -mfma -mbmi -mbmi2)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512vl -mavx512dq -mavx512bw -mavx512cd)

file(GLOB_RECURSE sweep_sources CONFIGURE_DEPENDS physics/*_sweeps.cpp)
foreach(set IN LISTS DISPATCH_WIDER_SWEEPS)
  set(objects dispatch_sweeps_${set})
  add_library(${objects} OBJECT ${sweep_sources})
  target_link_libraries(${objects} PRIVATE dispatch_patches)
  target_compile_definitions(${objects} PRIVATE DISPATCH_SWEEPS_FOR=${set})
  target_compile_options(${objects} PRIVATE ${${set}_flags} -fno-lto
                         $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

  # Of an inline function or a template, the linker keeps any one copy for the whole program. So
  # every symbol but the entry points is made local, and no other code can reach a wide instruction.
  add_custom_command(OUTPUT ${objects}.o DEPENDS ${objects} $<TARGET_OBJECTS:${objects}>
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation $<TARGET_OBJECTS:${objects}> -o ${objects}.o
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=_ZN8dispatch9CpuSweepsI* ${objects}.o
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(dispatch_physics PRIVATE ${PROJECT_BINARY_DIR}/${objects}.o)
endforeach()
