"""Flows that break a plain second-order scheme."""

import numpy as np
import pytest

import flows
from measures import ON_GPU, drift, fields, mean_size, slow_on_cpu
from results import differing_results

pytestmark = pytest.mark.usefixtures("each_scheme")


def magnetised_blast(cells):
    """The plasma beta is 2.5e-4."""
    centre = " + ".join(f"({axis} - 0.5)^2" for axis in "xyz"[: len(cells)])
    initial = {
        "density": 1,
        "pressure": f"if({centre} < 0.01, 1000, 0.1)",
        "magnetic": [28.2, 0, 0],
    }
    problem = flows.problem_of("mhd", cells, initial | {"one": 1}, 0.01)
    problem["physics"] |= {"gamma": 1.4, "scalars": ["one"]}
    return problem


def unrecorded(history, momenta=("momentum_x", "momentum_y")):
    """The largest change of mass or energy that the floors do not account for."""
    net = {name: history[name] - history[f"floor_{name}"] for name in ("mass", "energy")}
    return drift(history | net, [*net, *momenta])


@pytest.mark.parametrize(
    "settings",
    [{}, {"mesh.patch": 32}, {"mesh.cells": [64, 64]} | flows.following("pressure", 1)],
    ids=["16", "32", "adaptive"],
)
def test_fallbacks_change_only_what_the_floors_record(run, settings):
    outputs = run(magnetised_blast([128, 128]), settings)
    history = outputs.history
    assert history["fallback_cells"][-1] > 0
    assert unrecorded(history) < 1e-12
    assert history["div_b"].max() < 1e-12
    assert np.abs(outputs.last["one"] - 1).max() < 1e-13


def test_fallbacks_change_no_bit_with_ranks(run):
    problem = magnetised_blast([32, 32]) | flows.following("pressure", 1)
    assert differing_results(run(problem).directory, run(problem, ranks=3).directory) == []


def test_fallbacks_change_no_bit_with_the_patch_size(run):
    problem = magnetised_blast([48, 48, 48])
    small, large = (run(problem, {"mesh.patch": size, "time.max_steps": 12}) for size in (16, 24))
    assert small.history["fallback_cells"][-1] > 1000
    for name in small.last.variables:
        assert np.array_equal(small.last.uniform(name), large.last.uniform(name)), name


@pytest.mark.parametrize(
    "boundary", [{"x": "reflect_normal_field"}, {"y": "reflect"}], ids=["across", "along"]
)
def test_fofc_lets_no_energy_through_a_wall(run, boundary):
    """The walls pass through the blast, across its field or along it."""
    settings = {"mesh.lower": [0.45, 0.45], "mesh.upper": [1, 1], "mesh.boundary": boundary}
    history = run(magnetised_blast([64, 64]), settings).history
    assert history["fallback_cells"][-1] > 1000
    assert unrecorded(history, momenta=()) < 1e-12


@pytest.mark.parametrize("cells", [[128, 128], [32, 32, 32]], ids=["2d", "3d"])
def test_fofc_leaves_the_floors_little_to_do_at_low_beta(run, cells):
    """Corrected edges without their Poynting flux would leave them 1e-3 of the energy."""
    history = run(magnetised_blast(cells), {"output.snapshots": "none"}).history
    assert history["fallback_cells"][-1] > 1000
    assert history["floor_energy"][-1] < 1e-5 * history["energy"][0]


@pytest.mark.parametrize("precision", ["single", "double"] if ON_GPU else ["single"])
@pytest.mark.parametrize("equations", ["hydro", "mhd"])
@pytest.mark.parametrize("cells", [[256], [64, 64], [32, 16, 16]], ids=["1d", "2d", "3d"])
def test_fofc_is_the_same_on_any_device_and_in_any_precision(run, cells, equations, precision):
    """Conservation cannot show a face or an edge that is left out. Here it would change a third."""
    initial = {"density": "exp(4*noise(1))", "pressure": 0.1, "dye": "noise(5)"}
    initial["velocity"] = [f"10*noise({n})" for n in (2, 3, 4)]
    if equations == "mhd":
        initial |= {"magnetic": [1, 0.5, 0.3], "vector_potential": [0, 0, "0.02*sin(14*pi*x)"]}
    problem = flows.problem_of(equations, cells, initial, 1)
    settings = {"physics.scalars": ["dye"], "time.max_steps": 1}
    reference = run(problem, settings, flags=["--device", "cpu"])
    tested = run(problem, settings | {"solver.precision": precision})
    assert reference.history["fallback_cells"][-1] > 0.1 * np.prod(cells)
    assert reference.history["floor_energy"][-1] == 0
    wanted, found = (fields(each.last).reshape(-1, np.prod(cells)) for each in (reference, tested))
    scale = np.abs(wanted) + np.median(np.abs(wanted), axis=1, keepdims=True)
    # Rounding may tip a few cells over a threshold.
    assert (np.abs(found - wanted) > 1e-3 * scale).any(axis=0).mean() < 0.02


@pytest.mark.parametrize("dimensions", [2, 3])
def test_corrected_edges_move_the_field_as_corrected_faces_do_in_1d(run, dimensions):
    def rough(n):
        return f"sin({n}e4*x^2)"

    initial = {"density": f"exp(4*{rough(1)})", "pressure": 0.1}
    initial["velocity"] = [f"10*{rough(n)}" for n in (2, 3, 4)]
    initial["magnetic"] = [1, rough(5), rough(6)]
    line = flows.problem_of("mhd", [64], initial, 3e-4)
    line["solver"]["riemann"] = "hll"
    slab = {"cells": [64, 16, 16][:dimensions], "upper": [1, 100, 100][:dimensions]}
    along, across = run(line), run(line | {"mesh": slab})
    assert along.history["fallback_cells"][-1] > 0
    for name in along.last.variables:
        difference = across.last.uniform(name) - along.last.uniform(name)
        assert np.abs(difference).max() < 1e-10, name


@pytest.mark.parametrize("cells", [[64, 64], slow_on_cpu([128, 128, 128])], ids=["2d", "3d"])
@pytest.mark.parametrize("dual_energy", [False, True])
def test_the_low_beta_blast_ends_in_single_precision(run, cells, dual_energy):
    settings = {
        "solver": {"precision": "single", "dual_energy": dual_energy},
        "output.snapshots": "none",
    }
    history = run(magnetised_blast(cells), settings).history
    print(f"floors added {history['floor_energy'][-1] / history['energy'][0]:.2g} of the energy")
    assert unrecorded(history) < 1e-5
    assert abs(history["floor_energy"][-1]) < (0.02 if dual_energy else 1e-4) * history["energy"][0]


@pytest.mark.parametrize("equations", ["hydro", "mhd"])
def test_streams_that_part_leave_gas_and_a_long_step(run, equations):
    initial = {"density": 1, "velocity": ["if(x < 0.5, -20, 20)", 0, 0]}
    problem = flows.isothermal(flows.problem_of(equations, [256], initial, 0.02))
    outputs = run(problem, {"mesh.boundary": "outflow"})
    assert outputs.last["dens"].min() > 0
    assert outputs.history["dt"][1:].min() > 0.5 * outputs.history["dt"][1]


@pytest.mark.parametrize("equations", ["hydro", "mhd"])
def test_odd_and_even_rows_stay_together_behind_a_mach_6_shock(run, equations):
    initial = {
        "density": "if(x < 5, 1.4*216/41, 1.4)*(1 + 1e-6*sin(pi*y))",
        "pressure": "if(x < 5, 251/6, 1)",
        "velocity": ["if(x < 5, 175/36, 0)", 0, 0],
    }
    settings = {"physics.gamma": 1.4, "mesh.upper": [400, 16], "mesh.boundary": {"x": "outflow"}}
    last = run(flows.problem_of(equations, [400, 16], initial, 60), settings).last
    density = last.uniform("dens")
    assert (np.ptp(density, axis=0) / density.mean(axis=0)).max() < 2.2e-6  # It starts at 2e-6.


@pytest.mark.parametrize("isothermal", [False, True], ids=["adiabatic", "isothermal"])
@pytest.mark.parametrize(("cells", "steps"), [(16, 1500), slow_on_cpu(32, 6000)])
def test_noise_decays_in_quiet_gas_at_low_beta(run, cells, steps, isothermal):
    initial = {"density": 1, "pressure": 0.005, "magnetic": [1, 0.7, 0.4]}
    initial["velocity"] = [f"1e-7*noise({n})" for n in range(3)]
    problem = flows.problem_of("mhd", [cells] * 3, initial, 1e9)
    problem = flows.isothermal(problem, 0.005**0.5) if isothermal else problem
    energy = run(problem, {"time.max_steps": steps, "output.history.steps": steps // 3}).history[
        "kinetic_energy"
    ]
    # What is left swings between kinetic and magnetic, so it need not fall from row to row.
    assert energy[-1] < energy[1] < 0.1 * energy[0]


@pytest.mark.parametrize("mesh", [{}, flows.refined_box([0.3], [0.5])], ids=["uniform", "adaptive"])
def test_dual_energy_keeps_the_pressure_of_cold_fast_gas(run, mesh):
    """At Mach 1000, the gas must come out as it does at rest."""
    initial = {
        "density": "2 + sin(2*pi*x)",
        "pressure": 1e-3,
        "velocity": ["0.01*cos(2*pi*x)", 0, 0],
    }
    problem = flows.problem_of("hydro", [128], initial, 0.25) | mesh
    fast = {"initial.velocity": ["32 + 0.01*cos(2*pi*x)", 0, 0]}
    resting = run(problem).last
    moving = run(problem, fast | {"solver.dual_energy": True}).last
    assert mean_size(moving, moving["pres"] / resting["pres"] - 1) < 0.005


def test_dual_energy_leaves_shocks_alone(run):
    plain, dual = (
        run("sod.yaml", {"solver": {"precision": "double", "dual_energy": on}})
        for on in (False, True)
    )
    assert np.abs(plain.last["pres"] - dual.last["pres"]).max() < 1e-12


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"physics.gravity": ["if(t > 0.1 and abs(x - 0.7) < 0.2, 1e10, 0)", 0, 0]}, "in cell ("),
        (
            {
                "mesh.boundary": {
                    "x": ["outflow", {"density": 1, "pressure": "if(t < 0.1, 1, 1e12)"}]
                }
            },
            "inflow",
        ),
    ],
    ids=["gravity", "inflow"],
)
def test_a_collapsed_step_is_explained_and_saved(run, settings, cause, ranks):
    problem = flows.problem_of("hydro", [64], {"density": 1, "pressure": 1}, 1) | {"output": {}}
    outputs = run(problem, settings, ranks=ranks, status=3)
    assert outputs.stderr.count("dt has collapsed") == 1
    assert cause in outputs.stderr
    assert len(outputs.checkpoints) == 1


def test_substeps_that_are_cut_short_record_only_what_they_keep(run):
    initial = {"density": "2 + sin(2*pi*x)", "pressure": "if(x < 0.02, 1e4, 1e-3)"}
    initial["velocity"] = ["3 + sin(6*pi*x)", 0, 0]
    problem = flows.problem_of("hydro", [512], initial, 0.01)
    history = run(problem, {"solver.dual_energy": True, "time.stepping": "local"}).history
    assert abs(history["floor_energy"][-1]) > 1e-9 * history["energy"][0]
    assert unrecorded(history) < 1e-13


def test_voids_in_magnetised_turbulence_do_not_stop_the_run(run):
    settings = {"mesh.cells": [96, 96], "initial.magnetic": [0.316, 0, 0], "output": {}}
    history = run("turbulence.yaml", settings).history
    assert history["dt"][1:].min() > 0.1 * 0.8 / (2 * 96 * 10)  # A tenth of the flow's own step.
