#include "physics/kernels/launch.hpp"
#include "physics/sources/integrals.hpp"

namespace dispatch {
namespace {

template <class Real>
struct IntegrateCells {
  PatchTable table;
  Bunch bunch;
  const Real* values;  ///< Without them, the stored `variable`.
  int variable;
  ExactSum* integral;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const int count = table.layout.cells().count();
    const Real* cells = values != nullptr ? values + static_cast<std::ptrdiff_t>(item) * count
                                          : &table.start<Real>(record).at(variable, {});
    double sum = 0;
    for (int cell = team.lane; cell < count; cell += team.size) sum += cells[cell];
    add_over_team<1>(team, {sum}, table.domain.cell_volume(record.key.level), integral);
  }
};

}  // namespace

void integrate_variable(const Job& job, int variable, ExactSum* integral) {
  with_real(job.table.layout.precision, [&](auto zero) {
    launch<IntegrateCells<decltype(zero)>>(job, nullptr, variable, integral);
  });
}

void integrate_values(const Job& job, const double* values, ExactSum* integral) {
  launch<IntegrateCells<double>>(job, values, 0, integral);
}

}  // namespace dispatch
