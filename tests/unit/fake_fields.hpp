// A scratch folder, and fields on a random tree, to test the writers without a simulation.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <random>
#include <vector>

#include "io/field_source.hpp"
#include "io/problem.hpp"

namespace dispatch {

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "dispatch-test-XXXXXX";
    path_ = mkdtemp(pattern.data());
  }
  ~ScratchFolder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Hydro in double precision on two root patches.
inline Problem two_patch_problem(int dimensions, const std::vector<std::string>& overrides = {}) {
  constexpr std::array kCells{"[32]", "[32, 16]", "[32, 16, 16]"};
  return parse_problem(std::string("mesh: {cells: ") + kCells[dimensions - 1] +
                           "}\n"
                           "initial: {density: 1, pressure: 1}\n"
                           "solver: {precision: double}\n"
                           "time: {end: 1}\n",
                       "fake.yaml", overrides);
}

/// Every variable is linear in position, so a mean of cells is the value at their centre.
class FakeFields final : public FieldSource {
 public:
  FakeFields(const Domain& domain, int splits, unsigned seed)
      : domain_(domain), leaves_{{0, {0, 0, 0}}, {0, {1, 0, 0}}} {
    std::mt19937 random(seed);
    for (int n = 0; n < splits; ++n) split(random() % leaves_.size());
    std::ranges::shuffle(leaves_, random);
    owners_.resize(leaves_.size());
    own_.resize(leaves_.size());
    std::iota(own_.begin(), own_.end(), 0);
    for (const int leaf : own_) rates_.push_back(1.0 / (leaf + 3));
  }

  /// (nz, ny, nx) values on any patch, leaf or not.
  std::vector<double> values(int variable, const PatchKey& key) const {
    std::vector<double> values;
    for (int cell = 0; cell < domain_.cells_per_patch(); ++cell) {
      const int side = domain_.patch;
      const Int3 at{cell % side, cell / side % side, cell / side / side};
      const auto x = [&](int axis) { return domain_.coordinate(key, axis, at[axis] + 0.5); };
      values.push_back(variable + offset + x(0) + 4 * x(1) + 16 * x(2));
    }
    return values;
  }

  const Clock& clock() const override { return clock_; }
  std::span<const PatchKey> leaves() const { return leaves_; }
  std::span<const int> owners() const { return owners_; }
  Catalogue catalogue() const override { return {leaves_, owners_, own_}; }
  int own_count() const override { return static_cast<int>(own_.size()); }
  std::span<const double> rates() const override { return rates_; }
  std::size_t state_bytes() const override { return domain_.cells_per_patch() * sizeof(double); }
  void read_state(int first, int count, std::span<std::byte> out) override {
    read_variable(0, first, count, out);
  }
  void read_variable(int variable, int first, int count, std::span<std::byte> out) override {
    for (int n = 0; n < count; ++n) {
      const std::vector<double> patch = values(variable, leaves_[first + n]);
      std::ranges::copy(std::as_bytes(std::span(patch)), &out[n * state_bytes()]);
    }
  }

  double offset = 0;

 private:
  void split(std::size_t leaf) {
    const auto [level, index] = leaves_[leaf];
    leaves_.erase(leaves_.begin() + static_cast<std::ptrdiff_t>(leaf));
    for (int child = 0; child < 1 << domain_.dimensions; ++child) {
      leaves_.push_back(
          {level + 1,
           {2 * index[0] + child % 2, 2 * index[1] + child / 2 % 2, 2 * index[2] + child / 4}});
    }
  }

  Domain domain_;
  Clock clock_;
  std::vector<PatchKey> leaves_;
  std::vector<int> owners_, own_;
  std::vector<double> rates_;
};

}  // namespace dispatch
