#include "io/problem/dimensions.hpp"

#include <map>

namespace dispatch::input {

std::optional<Dimension> dimension_of_key(std::string_view path) {
  using namespace dimension;
  static const std::map<std::string_view, std::optional<Dimension>> kByKey{
      {"density", kDensity},
      {"velocity", kSpeed},
      {"pressure", kPressure},
      {"temperature", kTemperature},
      {"magnetic", kMagneticField},
      {"vector_potential", kMagneticField * kLength},
      {"sound_speed", kSpeed},
      {"diffusivity", kSpeed * kLength},
      {"gravity", kSpeed / kTime},
      {"lower", kLength},
      {"upper", kLength},
      {"at", kLength},
      {"centre", kLength},
      {"end", kTime},
      {"max_dt", kTime},
      {"every", kTime},
      {"where", {}},
      {"slice", {}},
      {"projection", {}},
      {"value", {}},
      {"weight", {}}};
  const std::string_view key = path.substr(path.rfind('.') + 1);
  const auto found = kByKey.find(key.substr(0, key.find('[')));
  return found == kByKey.end() ? kNone : found->second;
}

}  // namespace dispatch::input
