// The input is a snapshot's datasets as text: a name, a shape, a colon and values, which repeat.
// They are written as a whole HDF5 file, so that the search is of our reader and not the library's.
#include <sstream>

#include "io/files/hdf5.hpp"
#include "io/initial/stored_grid.hpp"
#include "io/problem.hpp"
#include "patches/platform/error.hpp"
#include "tests/fuzz/target.hpp"

namespace dispatch {
namespace {

void write_dataset(hid_t file, const std::string& part) {
  std::istringstream text(part);
  std::string name;
  std::getline(text, name);
  hdf5::Shape shape;
  hsize_t count = 1;
  for (hsize_t size = 0; shape.size() < 5 && text >> size;) {
    count *= shape.emplace_back(size % 64);
  }
  text.clear();
  text.ignore();
  std::vector<double> values;
  for (std::string word; text >> word;) values.push_back(std::strtod(word.c_str(), nullptr));
  if (values.empty() || shape.empty() || count > 100'000) return;
  for (std::size_t n = 0; values.size() < count; ++n) values.push_back(values[n]);
  const hid_t dataset = H5Dcreate2(file, name.c_str(), H5T_NATIVE_DOUBLE, hdf5::space(shape),
                                   H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  if (dataset < 0) return;
  H5Dwrite(hdf5::Handle(dataset), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
}

}  // namespace

void fuzz::read(const std::string& input) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  {
    const hdf5::Handle file(H5Fcreate("start.hdf", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    for (const std::string& part : parts_of(input)) write_dataset(file, part);
  }
  try {
    const Problem problem = parse_problem(R"(
physics: {equations: mhd}
mesh: {cells: [32, 16], boundary: {y: outflow}}
initial: {file: start.hdf}
time: {end: 1})",
                                          "case.yaml");
    const std::unique_ptr<StoredGrid> grid = open_snapshot_grid(problem);
    CellRange cells;
    for (int axis = 0; axis < 2; ++axis) {
      cells.end[axis] = std::llround(std::ldexp(problem.domain.cells[axis], grid->level()));
    }
    Brick brick(Layout{.dimensions = 2, .variables = 8, .staggered = true}, cells);
    grid->read(brick);
  } catch (const Error& error) {
    require(error.status() == Status::bad_input, "a refusal is for bad input");
  }
}

}  // namespace dispatch
