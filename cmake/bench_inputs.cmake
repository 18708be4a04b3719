# `dispatch bench physics` runs wherever the program is carried, so its jobs are compiled in.

set(folder ${PROJECT_SOURCE_DIR}/inputs)
file(GLOB jobs CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/jobs/*.yaml)
set(entries "")
foreach(path IN LISTS jobs ITEMS cooling_curve.csv)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${path})
  file(READ ${folder}/${path} text)
  string(APPEND entries "{\"${path}\", R\"file(${text})file\"},\n")
endforeach()

file(CONFIGURE OUTPUT embedded_inputs.cpp @ONLY CONTENT [[
#include "src/bench/embedded_inputs.hpp"

std::vector<dispatch::bench::EmbeddedInput> dispatch::bench::embedded_inputs() {
  return {@entries@};
}
]])
target_sources(dispatch_src PRIVATE ${PROJECT_BINARY_DIR}/embedded_inputs.cpp)
