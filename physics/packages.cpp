// The one list of physics packages.
#include <array>

#include "physics/package_settings.hpp"

namespace dispatch {

// A line declares its settings too, so a package needs no include here. History columns
// come in this order, so a package that an old problem file can switch on goes last. The
// attractions must precede gravity's kick, dual energy must follow it, sources the frame, and
// limits the sources.
constexpr std::array kPackages{
    &kind_of<struct ScalarSettings>,       //
    &kind_of<struct CoolingSettings>,      //
    &kind_of<struct DrivingSettings>,      //
    &kind_of<struct SelfGravitySettings>,  //
    &kind_of<struct SinkSettings>,         //
    &kind_of<struct GravitySettings>,      //
    &kind_of<struct DualEnergySettings>,   //
    &kind_of<struct OpenSideSettings>,     //
    &kind_of<struct FollowingSettings>,    //
    &kind_of<struct SourceSettings>,       //
    &kind_of<struct DiffusionSettings>,    //
    &kind_of<struct LimitSettings>,        //
};

std::span<const PackageKind> package_kinds() {
  static const std::vector<PackageKind> kinds = [] {
    std::vector<PackageKind> all;
    all.reserve(kPackages.size());
    for (const auto make_kind : kPackages) all.push_back(make_kind());
    return all;
  }();
  return kinds;
}

}  // namespace dispatch
