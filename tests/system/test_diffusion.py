"""Viscosity, resistivity, conduction and the diffusion of scalars."""

import numpy as np
import pytest

import flows
from measures import drift, imbalance, mean_size, order, slow_on_cpu
from results import differing_results

# The gas is so cold, and its field so weak, that it does not move while a mode decays.
COLD = 1e-10
ALL = {
    "viscosity": 0.02,
    "resistivity": 0.03,
    "scalar_diffusivity": "0.02*density",
    "conduction": {"conductivity": "0.03*temperature^2.5"},
}


def with_physics(problem, **physics):
    return problem | {"physics": problem["physics"] | physics}


def mode(kind, dimensions, cells, speed=COLD**0.5):
    """A wave along the diagonal, with a diffusivity of 0.01. Also its dataset, mean and size."""
    phase = f"2*pi*({' + '.join('xyz'[:dimensions])})"
    initial, physics = {"density": 1, "pressure": speed**2}, {}
    size = 1e-3 * speed
    if kind == "shear":
        initial["velocity"] = [
            f"-{size}*sin({phase})" if dimensions > 1 else 0,
            f"{size}*sin({phase})",
            0,
        ]
        physics, found = {"viscosity": 0.01}, ("vely", 0, size)
    elif kind == "field":
        size = 1e-3 * COLD**0.5
        initial["vector_potential"] = [0, 0, f"{size}*cos({phase})/(2*pi)"]
        physics, found = {"resistivity": 0.01, "equations": "mhd"}, ("magy", 0, size)
    elif kind == "heat":
        initial["pressure"] = f"{COLD}*(1 + 0.1*sin({phase}))"
        physics, found = {"conduction": {"conductivity": 0.015}}, ("pres", COLD, 0.1 * COLD)
    else:
        initial["dye"] = f"0.5 + 0.4*sin({phase})"
        physics, found = {"scalar_diffusivity": 0.01, "scalars": ["dye"]}, ("dye", 0.5, 0.4)
    problem = flows.problem_of("hydro", [cells] * dimensions, initial, 2.5 / dimensions)
    return with_physics(problem, **physics), found


def decay_errors(run, kind, dimensions, cells, levels, **options):
    """Of the rate of decay, and of the profile."""
    problem, (name, mean, size) = mode(kind, dimensions, cells, **options)
    if levels:
        problem |= flows.refined_box([0] * dimensions, [0.5] * dimensions, levels)
    outputs = run(problem)
    assert drift(outputs.history, ["mass", "energy"]) < 1e-12
    assert outputs.history["div_b"].max() < 1e-12
    first, last = outputs.snapshots
    wave = np.sin(2 * np.pi * sum(last.centres()[:dimensions]))
    before, after = (last.integral((s[name] - mean) * wave) * 2 / size for s in (first, last))
    exponent = 0.01 * 4 * np.pi**2 * 2.5
    profile = (last[name] - mean) / size - np.exp(-exponent) * wave
    return abs(np.log(before / after) / exponent - 1), mean_size(last, profile)


@pytest.mark.parametrize("kind", ["shear", "field", "heat", "dye"])
@pytest.mark.parametrize(
    ("dimensions", "levels"), [(1, 0), (1, 1), (2, 0), (2, 1), (3, 0), slow_on_cpu(3, 1)]
)
def test_a_mode_decays_at_its_rate_at_second_order(run, kind, dimensions, levels):
    sizes = {(1, 1): (64, 128), (3, 0): (16, 32)}.get((dimensions, levels), (32, 64))
    coarse, fine = (np.array(decay_errors(run, kind, dimensions, n, levels)) for n in sizes)
    print("errors of rate and profile:", fine, "orders:", order(coarse, fine))
    assert fine[0] < 0.01
    assert order(coarse, fine).min() > 1.8


@pytest.mark.parametrize("kind", ["shear", "field", "dye"])
@pytest.mark.parametrize("speed", [1, 3, 10, 30])
def test_second_order_holds_where_the_flow_sets_the_step(run, kind, speed):
    """From supersteps of several stages down to a lone Euler stage."""
    errors = [decay_errors(run, kind, 1, cells, 0, speed=speed)[0] for cells in (32, 64, 128)]
    assert errors[0] < 0.01
    assert order(np.array(errors[:-1]), np.array(errors[1:])).min() > 1.8


def test_sound_is_damped_by_viscosity_and_conduction(run):
    wave = "1e-6*sin(2*pi*x)"
    initial = {"density": f"1 + {wave}", "pressure": f"0.6 + {wave}", "velocity": [wave, 0, 0]}
    problem = flows.problem_of("hydro", [128], initial, 5)
    last = run(with_physics(problem, viscosity=0.003, conduction={"conductivity": 0.005})).last
    amplitude = 2 * abs(np.fft.rfft(last.uniform("velx"))[1]) / 128
    rate = 2 * np.pi**2 * (4 / 3 * 0.003 + 2 / 3 * 0.005 / 2.5)
    assert np.log(1e-6 / amplitude) / 5 == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize("levels", [0, 2])
def test_a_viscous_shock_has_beckers_profile(run, levels):
    """At Mach 3 and a Prandtl number of 3/4, with v1 = density = 1 upstream."""
    gamma, mu, after = 5 / 3, 0.01, 1 / 3
    speeds = np.linspace(1, after, 20001)[1:-1]
    width = 8 / 3 * gamma / (gamma + 1) * mu
    places = width / (1 - after) * (np.log(1 - speeds) - after * np.log(speeds - after))
    upstream = {"density": 1, "velocity": [1, 0, 0], "pressure": 1 / 15}
    downstream = {"density": 3, "velocity": [after, 0, 0], "pressure": 11 / 15}
    problem = flows.problem_of(
        "hydro", [512 >> levels], upstream | {"regions": [{"where": "x > 0.5"} | downstream]}, 2
    )
    problem = with_physics(
        problem, viscosity=f"{mu}/density", conduction={"conductivity": 2.5 * mu / 0.75}
    )
    problem["mesh"]["boundary"] = {"x": [upstream, downstream]}
    outputs = run(problem | (flows.refined_box([0.35], [0.6], levels) if levels else {}))
    speed = outputs.last.uniform("velx")
    x = (np.arange(512) + 0.5) / 512
    middle = np.interp(-2 / 3, -speed, x) - np.interp(-2 / 3, -speeds, places)
    error = np.abs(speed - np.interp(x - middle, places, speeds)).max() / (1 - after)
    print("largest error over the jump:", error)
    assert error < 0.01
    assert imbalance(outputs.history, "energy") < 1e-12


@pytest.mark.parametrize(("cells", "levels"), [(64, 0), (32, 1), slow_on_cpu(208, 0)])
def test_heat_follows_a_ring_of_field_and_makes_no_new_minimum(run, cells, levels):
    """Sharma & Hammett (2007), with their harder contrast of 100."""
    patch = "r > 0.5 and r < 0.7 and abs(atan2(y, -x)) < pi/12"
    initial = {
        "density": 1,
        "pressure": f"1e-24*if({patch}, 10, 0.1)",
        "vector_potential": [0, 0, "1e-14*min(r, 0.95)"],
    }
    conduction = {"conductivity": 0.015, "along_field": True}
    problem = with_physics(
        flows.problem_of("mhd", [cells] * 2, initial, 200), conduction=conduction
    )
    problem["mesh"] |= {"lower": [-1, -1], "upper": [1, 1]}
    problem |= flows.refined_box([-1, -1], [0, 0]) if levels else {}
    outputs = run(problem, {"output.snapshots": {"every": 10}})
    least = min((s["pres"] / s["dens"]).min() for s in outputs.snapshots) / 1e-25
    print("least temperature over the first:", least)
    assert least > 1 - 1e-9
    last = outputs.last
    x, y, _ = last.centres()
    excess = last["pres"] / 1e-25 - 1
    assert last.integral(excess * (abs(np.hypot(x, y) - 0.6) < 0.25)) > 0.7 * last.integral(excess)
    assert last.integral(excess * (x > 0)) > 0.3 * last.integral(excess)


def test_heat_does_not_cross_a_field(run):
    problem, _ = mode("heat", 1, 32)
    settings = {"physics.equations": "mhd", "physics.conduction.along_field": True}
    for field, share in (([0, 1e-8, 0], 0), ([3e-8, 0, 4e-8], 0.36)):
        first, last = run(problem, settings | {"initial.magnetic": field}).snapshots
        decay = np.log(np.ptp(first["pres"]) / np.ptp(last["pres"]))
        assert decay == pytest.approx(share * 0.1 * np.pi**2, abs=5e-3)


def test_saturation_bounds_the_flux(run):
    initial = {"density": 2, "pressure": "if(x < 0.5, 8, 2)"}
    problem = flows.problem_of("hydro", [64], initial, 1e-7)
    conduction = {"conductivity": 1e3, "saturation": 0.3}
    last = run(with_physics(problem, conduction=conduction), {"mesh.boundary": "reflect"}).last
    plain = run(problem, {"mesh.boundary": "reflect"}).last
    flux = 1.5 * last.integral((last["pres"] - plain["pres"]) * (last.centres()[0] > 0.5)) / 1e-7
    assert flux == pytest.approx(5 * 0.3 * 2 * 4**1.5, rel=1e-3)


def test_a_thermal_front_runs_into_cold_gas_as_zeldovich_says(run):
    """For a diffusivity T^n, T^n = n (front^2 - x^2)/(2(n + 2)t), with front ~ t^(1/(n + 2))."""
    shape = "(2.5/9*max(0.2^2 - x^2, 0))^0.4"
    initial = {"density": 1, "pressure": f"{COLD}*({shape} + 1e-6)"}
    conduction = {"conductivity": f"1.5*(temperature/{COLD})^2.5"}
    problem = with_physics(flows.problem_of("hydro", [256], initial, 99), conduction=conduction)
    last = run(problem, {"mesh.boundary": "reflect"}).last
    front = 0.2 * 100 ** (1 / 4.5)
    exact = (2.5 / 900 * np.maximum(front**2 - last.centres()[0] ** 2, 0)) ** 0.4
    assert mean_size(last, last["pres"] / COLD - exact) < 0.01 * mean_size(last, exact)


def diffusing(cells, features="", steps=None):
    problem = with_physics(flows.stirred("mhd", cells, steps), scalars=["dye"], **ALL)
    problem["initial"]["dye"] = "0.5 + 0.5*sin(2*pi*x)"
    if "dual" in features:
        problem["solver"]["dual_energy"] = True
    if "levels" in features:
        problem |= flows.following("density", 2 if len(cells) < 3 else 1, 0.055)
    if "isothermal" in features:
        del problem["physics"]["conduction"]
        problem = flows.isothermal(problem)
    return problem if steps else problem | {"time": {"end": 0.05}}


@pytest.mark.parametrize(
    ("cells", "features"),
    [
        ([64], "levels"),
        ([32, 32], ""),
        ([32, 32], "levels"),
        ([32, 32], "levels dual"),
        ([32, 32], "levels isothermal"),
        ([16, 16, 16], ""),
    ],
    ids=str,
)
def test_supersteps_conserve_and_match_explicit_steps(run, cells, features):
    problem = diffusing(cells, features)
    if "levels" in features:
        problem |= flows.refined_box([0.3] * len(cells), [0.45] * len(cells), 2)
    fast = run(problem)
    explicit = run(
        problem, {"time.max_dt": 5e-5 if "levels" in features else 5e-4, "time.stepping": "global"}
    )
    history = fast.history
    assert drift(history, ["mass", "momentum_x", "momentum_y", "dye_mass"]) < 1e-13
    assert "isothermal" in features or imbalance(history, "energy", ["dye"]) < 1e-13
    assert history["div_b"].max() < 1e-12
    assert fast.summary["steps"] < explicit.summary["steps"] / 4
    for name in fast.last.variables:
        one, other = fast.last[name], explicit.last[name]
        assert np.abs(one - other).max() <= 0.01 * np.ptp(other), name


@pytest.mark.parametrize("patch", [16, 24, 32, 40])
def test_every_patch_size_keeps_a_field_free_of_divergence_across_levels(run, patch):
    problem = diffusing([2 * patch, patch, patch], steps=1) | flows.refined_box([0] * 3, [0.2] * 3)
    history = run(problem, {"mesh.patch": patch, "time.max_dt": 2e-4}).history
    assert drift(history) < 1e-13
    assert history["div_b"].max() < 1e-13


@pytest.mark.parametrize("strength", [1e-3, 1], ids=["slight", "stiff"])
@pytest.mark.parametrize("cells", [[48, 32], [32, 16, 16]], ids=str)
def test_ranks_and_restarts_change_no_bit(run, cells, strength):
    problem = diffusing(cells, "levels dual", 4) | {"output": {"history": {"steps": 1}}}
    problem = with_physics(
        problem,
        viscosity=0.02 * strength,
        resistivity=0.03 * strength,
        scalar_diffusivity=0,
        conduction={"conductivity": 0.1 * strength},
    )
    problem["mesh"]["boundary"] = {"x": "outflow"}
    whole = run(problem)
    half = run(problem, {"time.max_steps": 2}, ranks=3)
    run(problem, output=half.directory, flags=["--restart", "auto"], ranks=2)
    assert set(differing_results(whole.directory, half.directory)) <= {"case.hdf.series"}
    assert imbalance(whole.history, "energy", ["dye"]) < 1e-13


def test_viscosity_and_resistivity_heat_where_they_act(run):
    initial = {
        "density": 1,
        "pressure": COLD,
        "velocity": [0, "1e-4*sin(2*pi*x)", 0],
        "magnetic": [0, 0, "1e-5*sin(4*pi*x)"],
    }
    problem = with_physics(
        flows.problem_of("mhd", [128], initial, 0.01), viscosity=0.01, resistivity=0.02
    )
    last = run(problem).last
    x = 2 * np.pi * last.centres()[0]
    power = 0.01 * (2e-4 * np.pi * np.cos(x)) ** 2 + 0.02 * (4e-5 * np.pi * np.cos(2 * x)) ** 2
    assert 1.5 * (last["pres"] - COLD) == pytest.approx(0.01 * power, abs=1e-4 * power.max())


def test_a_coefficient_that_leaps_is_followed(run):
    problem, (name, _, size) = mode("dye", 1, 64, speed=1)
    last = run(problem, {"physics.scalar_diffusivity": "if(t > 2.4, 0.25, 1e-6)"}).last
    assert np.ptp(last[name]) / 2 / size == pytest.approx(np.exp(-0.1 * np.pi**2), rel=0.02)


def test_slow_diffusion_of_a_faint_mode_takes_double_precision(run):
    problem, _ = mode("dye", 1, 64, speed=100)
    outputs = run(
        problem | {"solver": {}}, {"initial.dye": "0.5 + 1e-4*sin(2*pi*x)", "time.max_steps": 1}
    )
    assert "chose double precision: diffusion changes dye" in outputs.stdout


BAD_PHYSICS = {
    "must be 0 or more": {"viscosity": -1},
    "is negative or not finite in some cell": {"viscosity": "x - 0.5"},
    "no effect on the hydro equations": {"resistivity": 1},
    "there is no field": {"conduction": {"conductivity": 1, "along_field": True}},
    "no effect without physics.scalars": {"scalar_diffusivity": 1},
}


@pytest.mark.parametrize("cause", BAD_PHYSICS)
def test_a_bad_coefficient_is_refused_with_its_line_and_cause(run, cause):
    outputs = run(with_physics(flows.stirred("hydro", [16], 1), **BAD_PHYSICS[cause]), status=2)
    assert cause in outputs.stderr
    assert "case.yaml:" in outputs.stderr
