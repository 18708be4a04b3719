#include "physics/self_gravity/multigrid.hpp"

#include <numbers>

#include "patches/platform/ranks.hpp"
#include "physics/kernels/launch.hpp"
#include "physics/self_gravity/ascend.hpp"
#include "physics/self_gravity/descend.hpp"
#include "physics/self_gravity/measures.hpp"

namespace dispatch::poisson {
namespace {

double weight_of(const Domain& domain, int axis) {
  return square(domain.cell_size(0, 0) / domain.cell_size(axis, 0));
}

/// The exact inverse of the Laplacian on the bottom grid.
SeparableFilter inverse_laplacian(Device& device, const SelfGravitySettings& settings,
                                  const Int3& size) {
  using Modes = SeparableFilter::Modes;
  const Domain& domain = settings.domain;
  std::vector<Modes> axes(domain.dimensions);
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    axes[axis] = settings.is_periodic(axis) ? Modes::periodic(size[axis], size[axis])
                                            : Modes::odd(size[axis]);
  }
  std::vector<float> factors;
  for_each_cell({{}, size}, Team{}, [&](const Int3& mode) {
    double eigenvalue = 0;
    for (int axis = 0; axis < domain.dimensions; ++axis) {
      const double waves = settings.is_periodic(axis) ? mode[axis] : (mode[axis] + 1) / 2.0;
      eigenvalue -=
          4 * weight_of(domain, axis) * square(std::sin(std::numbers::pi * waves / size[axis]));
    }
    factors.push_back(eigenvalue == 0 ? 0 : static_cast<float>(1 / eigenvalue));
  });
  return {device, axes, factors};
}

FieldPlace declare_fields(const PackageSetup& setup) {
  Layout& layout = setup.fields.layout();
  const int bytes = with_real(layout.precision, [&]<class Real>(Real) {
    return StoredPotential<Real>::bytes(layout.cells().count());
  });
  layout.potential =
      setup.fields.declare({"potential", bytes, Field::Kind::kept, Field::Centring::patch, 1});
  return setup.fields.declare(
      {"residual", 1, Field::Kind::cached, Field::Centring::cells, sizeof(float)});
}

}  // namespace

Multigrid::Multigrid(const SelfGravitySettings& settings, const PackageSetup& setup,
                     const CompiledKernels& kernels)
    : settings_(settings),
      kernels_(kernels),
      hierarchy_(setup.device, settings.domain, setup.solver.precision, declare_fields(setup)),
      bottom_(inverse_laplacian(setup.device, settings,
                                hierarchy_.ladder().size(hierarchy_.ladder().bottom()))),
      borders_(setup.device, setup.solver.precision),
      sums_(setup.device, kFirstLevelSum + (setup.levels + 1) * kLevelSums) {
  const Domain& domain = settings.domain;
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    volume_ *= domain.upper[axis] - domain.lower[axis];
    if (!settings.is_periodic(axis)) isolated_ |= 1U << axis;
  }
  if (isolated_ != 0) walls_.emplace(setup.device, settings);
}

void Multigrid::refresh(const WholeMesh& mesh) {
  if (mesh_version_ == mesh.fields.mesh_version()) return;
  hierarchy_.rebuild(mesh.fields, mesh.channel);
  ranks::together([&] { plan_borders(mesh); });
  mesh.channel.run(borders_);
  mesh_version_ = mesh.fields.mesh_version();
}

void Multigrid::plan_borders(const WholeMesh& mesh) {
  const PatchTable& table = mesh.job.table;
  const Layout& layout = table.layout;
  const int thickness = table.multirate ? 2 * kWideHalo : kWideHalo;
  const auto add = [&](BoxCargo::Way way, std::span<const Contact> contacts) {
    for (const Contact& contact : contacts) {
      with_real(layout.precision, [&]<class Real>(Real) {
        const auto stored =
            StoredPotential<Real>::in(table, mesh.fields.records()[contact.patch].slot);
        borders_.add(way, contact.rank, stored.header, {1, 1, 1}, {});
        for (unsigned rest = contact.borders; rest != 0; rest &= rest - 1) {
          const Box box = border(layout.dimensions, layout.patch, lowest_bit(rest), thickness);
          borders_.add(way, contact.rank, stored.values, layout.cells().size, box);
          borders_.add(way, contact.rank, stored.rates, layout.cells().size, box);
        }
      });
    }
  };
  borders_.clear();
  add(BoxCargo::kOut, mesh.fields.mesh().own_contacts());
  add(BoxCargo::kIn, mesh.fields.mesh().ghost_contacts());
  borders_.load(mesh.channel, mesh.job.stream);
}

void Multigrid::clear(const WholeMesh& mesh, double time) {
  refresh(mesh);
  with_real(mesh.job.table.layout.precision, [&]<class Real>(Real) {
    kernels_.launch(mesh.job.stream, mesh.fields.mesh().count(),
                    ClearPotential<Real>{mesh.job.table, time});
  });
  // The second pass sums only what the first has missed, and so keeps more digits.
  mass = 0;
  Cycle weighing = inputs({time}, true);
  weighing.isolated = 0;
  for (int pass = 0; pass < (walls_ ? 1 : 2); ++pass) {
    weighing.background = background();
    find_residuals(mesh, weighing, {});
    collect(mesh);
  }
}

Cycle Multigrid::inputs(const Advance& advance, bool measured) const {
  const auto weight = [&](int axis) { return weight_of(settings_.domain, axis); };
  return {hierarchy_.nodes(),
          {weight(0), weight(1), weight(2)},
          advance.time,
          advance.ahead,
          advance.gain,
          background(),
          4 * std::numbers::pi * settings_.constant,
          isolated_,
          measured ? sums_.data() : nullptr};
}

void Multigrid::cycle(const WholeMesh& mesh, const Advance& advance) {
  descend(mesh, inputs(advance, false));
  ascend(mesh, inputs(advance, false));
}

double Multigrid::measured_cycle(const WholeMesh& mesh, const Advance& advance) {
  descend(mesh, inputs(advance, true));
  ascend(mesh, inputs(advance, true));
  const std::vector<double> sums = collect(mesh);
  const PatchTable& table = mesh.job.table;
  if (!walls_) {  // The mean is then 0 by convention.
    with_real(table.layout.precision, [&]<class Real>(Real) {
      const ForHeaders<Real, ShiftPotential> shift{
          table, mesh.fields.mesh().count(), {-sums[kPotentialIntegral] / volume_}};
      kernels_.launch(mesh.job.stream, shift.items(), shift);
    });
  }
  return largest_change(sums, mesh.fields.census().finest_level(), table.layout);
}

// A fine level may lie where the force vanishes, so that of the coarser ones counts too. In gas
// that is uniform but for rounding, so does the force that rounding could make.
double Multigrid::largest_change(std::span<const double> sums, int finest_level,
                                 const Layout& layout) const {
  const double rounding = with_real(layout.precision, []<class Real>(Real) -> double {
    return 100 * std::numeric_limits<Real>::epsilon();
  });
  const double source = 4 * std::numbers::pi * settings_.constant * mass / volume_;
  double field =
      layout.cells().count() * square(rounding * source * square(settings_.domain.cell_size(0, 0)));
  double worst = 0;
  for (int level = 0; level <= finest_level; ++level) {
    const double* own = &sums[kFirstLevelSum + level * kLevelSums];
    if (own[kWeight] == 0) continue;
    const double scale = std::ldexp(1 / own[kWeight], 2 * level);
    field = std::max(field, scale * own[kField]);
    const double share = own[kCorrection] == 0 ? 0 : std::sqrt(scale * own[kCorrection] / field);
    if (std::isnan(share)) return std::numeric_limits<double>::infinity();
    worst = std::max(worst, share);
  }
  return worst;
}

std::vector<double> Multigrid::collect(const WholeMesh& mesh) {
  std::vector<double> sums = sums_.collect(mesh.job.stream);
  const double subtracted =
      with_real(mesh.job.table.layout.precision,
                [&]<class Real>(Real) -> double { return static_cast<Real>(background()); });
  mass = subtracted * volume_ + sums[kExcessMass];
  return sums;
}

void Multigrid::find_residuals(const WholeMesh& mesh, const Cycle& cycle, const WallValues& walls) {
  const PatchTable& table = mesh.job.table;
  with_shape(table.layout, [&]<class One>(One) {
    kernels_.launch(
        mesh.job.stream, table.own_patches,
        FindResiduals<typename One::Real, One::kDimensions>{
            table, cycle, hierarchy_.nodes_of_patches(), hierarchy_.ladder().size(-1), walls});
  });
}

void Multigrid::descend(const WholeMesh& mesh, const Cycle& cycle) {
  const Stream& stream = mesh.job.stream;
  const Ladder& ladder = hierarchy_.ladder();
  const GridNode& bottom = hierarchy_.bottom();
  const bool is_shared = ranks::count() > 1;
  if (is_shared) {
    stream.clear(bottom.residual, Box{{}, ladder.size(ladder.bottom())}.count() * sizeof(float));
  }
  find_residuals(mesh, cycle, walls_ ? walls_->update(kernels_, mesh.job, mass) : WallValues{});
  for (int level = mesh.fields.census().finest_level(); level > ladder.bottom(); --level) {
    const Hierarchy::Run parents = hierarchy_.parents_on(level);
    with_shape(mesh.job.table.layout, [&]<class One>(One) {
      kernels_.launch(stream, parents.count,
                      RestrictParents<One::kDimensions>{
                          cycle.nodes, parents.first, ladder.size(level), ladder.size(level - 1)});
    });
    mesh.channel.run(hierarchy_.restricted(level));
  }
  mesh.channel.begin(hierarchy_.residuals());
  if (is_shared) hierarchy_.gather_bottom(stream);
  bottom_.apply(kernels_, stream, bottom.residual, bottom.correction);
  mesh.channel.finish();
}

void Multigrid::ascend(const WholeMesh& mesh, const Cycle& cycle) {
  const Ladder& ladder = hierarchy_.ladder();
  for (int level = ladder.bottom() + 1; level <= mesh.fields.census().finest_level(); ++level) {
    mesh.channel.run(hierarchy_.corrections(level - 1));
    const Hierarchy::Run nodes = hierarchy_.all_on(level);
    with_shape(mesh.job.table.layout, [&]<class One>(One) {
      using Kernel = Ascend<typename One::Real, One::kDimensions>;
      kernels_.launch(
          mesh.job.stream, nodes.count * Kernel::Own::tiles({{}, ladder.size(level)}),
          Kernel{mesh.job.table, cycle, nodes.first, ladder.size(level), ladder.size(level - 1)});
    });
  }
  mesh.channel.run(borders_);
}

}  // namespace dispatch::poisson
