#include "physics/integrands.hpp"
#include "physics/kernels/integrals.hpp"
#include "physics/kernels/launch.hpp"

namespace dispatch {
namespace {

template <class Real>
struct IntegrateCells {
  PatchTable table;
  Bunch bunch;
  int variable;
  ExactSum* integral;

  HOST_DEVICE void operator()(int item, const Team& team) const {
    const PatchRecord& record = table.records[bunch.patches[item]];
    const int count = table.layout.cells().count();
    const Real* cells = &table.start<Real>(record).at(variable, {});
    double sum = 0;
    for (int cell = team.lane; cell < count; cell += team.size) sum += cells[cell];
    add_over_team<1>(team, {sum}, table.cell_volume(record), integral);
  }
};

}  // namespace

void integrate_variable(const Job& job, int variable, ExactSum* integral) {
  launch_in_precision<IntegrateCells>(job, variable, integral);
}

}  // namespace dispatch
