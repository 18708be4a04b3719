#include "patches/platform/launch.hpp"
#include "physics/sources/integrals.hpp"

namespace dispatch {
namespace {

template <class Real>
struct IntegrateCells {
  PatchTable table;
  Bunch bunch;
  const Real* values;  ///< Without them, the stored `variable`.
  int variable;
  double* integrals;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const int patch = bunch.patches[item];
    const PatchRecord& record = table.records[patch];
    const int count = table.layout.cells().count();
    const Real* cells = values != nullptr ? values + static_cast<std::ptrdiff_t>(item) * count
                                          : &table.start<Real>(record).at(variable, {});
    double sum = 0;
    for (int cell = team.lane; cell < count; cell += team.size) sum += cells[cell];
    sum = team.sum(sum);
    if (team.lane == 0) integrals[patch] = sum * table.domain.cell_volume(record.key.level);
  }
};

}  // namespace

void integrate_variable(const Job& job, int variable, double* integrals) {
  with_real(job.table.layout.precision, [&](auto zero) {
    launch(job.stream, job.bunch.count,
           IntegrateCells<decltype(zero)>{job.table, job.bunch, nullptr, variable, integrals});
  });
}

void integrate_values(const Job& job, const double* values, double* integrals) {
  launch(job.stream, job.bunch.count,
         IntegrateCells<double>{job.table, job.bunch, values, 0, integrals});
}

}  // namespace dispatch
