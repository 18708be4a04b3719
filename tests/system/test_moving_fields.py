"""MHD in fast flow, and at nozzles and walls that a field crosses."""

import numpy as np
import pytest

import flows
from measures import fields, floor_share, slow_on_cpu

pytestmark = pytest.mark.usefixtures("each_scheme")


@pytest.mark.parametrize(
    "gas", [lambda problem: problem, flows.isothermal], ids=["adiabatic", "isothermal"]
)
@pytest.mark.parametrize(
    ("cells", "flow"),
    [
        ([32, 32], [30, 0.5, 0.3]),
        ([32, 32], [0.5, -30, 0.3]),
        ([32, 32], [20, 15, 0]),
        slow_on_cpu([16] * 3, [0.5, 0.3, 30]),
    ],
)
def test_noise_decays_at_mach_30(run, cells, flow, gas):
    initial = {
        "density": "1 + 1e-6*noise(1)",
        "pressure": 0.6,
        "velocity": [f"{speed} + 1e-6*noise({2 + n})" for n, speed in enumerate(flow)],
        "magnetic": [1, 0.5, 0.3],
    }
    first, last = run(gas(flows.problem_of("mhd", cells, initial, 0.7))).snapshots
    assert np.ptp(last["dens"]) < 0.5 * np.ptp(first["dens"])
    assert np.ptp(last["magx"]) < 1e-6


@pytest.mark.parametrize("cells", [[64, 32], [32, 16, 16]])
def test_a_loop_that_drifts_out_of_its_plane_gains_no_field_there(run, cells):
    initial = {"density": 1, "pressure": 1, "velocity": [2, 1, 1]}
    initial["vector_potential"] = [0, 0, "1e-3*max(0.3 - sqrt((x - 1)^2 + (y - 0.5)^2), 0)"]
    last = run(
        flows.problem_of("mhd", cells, initial, 1), {"mesh.upper": [2, 1, 1][: len(cells)]}
    ).last
    assert np.abs(last["magx"]).max() > 5e-4
    assert np.abs(last["magz"]).max() < 1e-12 * 1e-3


def jet(cells, gas, field, jet_field, elsewhere, end):
    """In 2D, upwards from the middle of the lower side."""
    nozzle = {"where": "abs(x - 0.5) < 0.125", "elsewhere": elsewhere}
    inflow = gas | nozzle | {"velocity": [0, 2, 0], "magnetic": jet_field}
    problem = flows.problem_of("mhd", [cells, cells], gas | {"magnetic": field}, end)
    problem["mesh"]["boundary"] = {"y": [inflow, "outflow"]}
    return problem


@pytest.mark.parametrize(
    ("cells", "mesh"), [(32, {}), (64, {}), (32, flows.refined_box([0.3, 0], [0.4, 0.1]))]
)
def test_a_jet_enters_a_field_along_the_wall(run, cells, mesh):
    problem = jet(cells, {"density": 1, "pressure": 0.1}, [1.5, 0, 0], [0, 0, 0], "reflect", 0.2)
    history = run(problem | mesh).history
    assert history["mass"][-1] > 1.03
    assert floor_share(history) < 1e-3
    assert history["div_b"].max() < 1e-12


@pytest.mark.parametrize(("cells", "patch"), [(32, 16), (64, 16), (64, 32)])
def test_a_jet_along_the_field_is_its_own_mirror_image(run, cells, patch):
    problem = jet(cells, {"density": 1, "pressure": 1}, [0, 1, 0], [0, 1, 0], "outflow", 0.3)
    density = run(problem, {"mesh.patch": patch, "mesh.boundary.x": "outflow"}).last.uniform("dens")
    assert np.ptp(density) > 0.5
    assert np.abs(density - density[:, ::-1]).max() < 1e-11


def test_a_jet_with_a_toroidal_field_leaves_a_hole_in_a_wall(run):
    inflow = {"where": "x^2 + y^2 < 1", "elsewhere": "reflect", "density": 0.01, "pressure": 1}
    inflow |= {"velocity": [0.92, 0, 46], "magnetic": ["-0.5*y", "0.5*x", 0]}
    problem = flows.problem_of("mhd", [32, 32, 16], {"density": 1, "pressure": 1}, 0.15)
    problem["mesh"] |= {"lower": [-2, -2, 0], "upper": [2, 2, 2]}
    problem["mesh"]["boundary"] = {"x": "outflow", "y": "outflow", "z": [inflow, "outflow"]}
    history = run(problem, {"solver.precision": "single"}).history
    # The grid is coarse. On twice the cells, they give 2.9 and 3.8.
    expected = {"linear": 2.5, "parabolic": 3.6}[run.always["solver.reconstruction"]]
    assert history["magnetic_energy"][-1] == pytest.approx(expected, rel=0.1)
    assert floor_share(history) < 1e-3


def test_a_field_that_ends_at_a_nozzles_edge_is_refused(run):
    problem = jet(64, {"density": 1, "pressure": 0.1}, [0, 0, 0], [1.5, 0, 0], "reflect", 0.2)
    assert "crosses the edge of the nozzle" in run(problem, status=2).stderr


@pytest.mark.parametrize("cells", [[32], [32, 32], [16, 16, 16]])
def test_gas_stays_at_rest_where_a_field_crosses_a_wall(run, cells):
    initial = {"density": 1, "pressure": 0.1, "magnetic": [1, 0.5, 0]}
    outputs = run(flows.problem_of("mhd", cells, initial, 0.2), {"mesh.boundary": "reflect"})
    first, last = outputs.snapshots
    assert np.abs(fields(last) - fields(first)).max() < 1e-12
    assert "reflect_normal_field" in outputs.warnings[0]
