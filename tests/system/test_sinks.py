"""Sink particles."""

import numpy as np
import pytest

from gravitating import (
    EVERY_STEP,
    ISOTHERMAL,
    UNIT_G,
    accelerations,
    box,
    sink_rows,
    still,
    vectors,
)
from measures import DOUBLE, ON_GPU, imbalance, radii, slow_on_cpu
from results import differing_results

ONLY_SINKS = {"self_gravity": {"G": 1, "gas": False}}


def with_sinks(mesh, sinks, end, physics=ONLY_SINKS, gas=1e-12, **options):
    """`sinks` lists each one's mass, position and perhaps velocity. `gas` is its density."""
    keys = ("mass", "position", "velocity")
    initial = [dict(zip(keys, sink, strict=False)) for sink in sinks]
    problem = still(mesh, gas, physics=physics | {"sinks": {"initial": initial} | options})
    return problem | {"time": {"end": end}, "output": EVERY_STEP}


@pytest.mark.parametrize("orbits", [4, slow_on_cpu(100)])
def test_a_binary_keeps_its_energy_and_angular_momentum(run, orbits):
    speed = 0.5 * 3**-0.5
    pair = [(0.5, [0.75 * side, 0, 0], [0, speed * side, 0]) for side in (-1, 1)]
    problem = with_sinks(box(16), pair, 2 * np.pi * orbits, gas=1e-20, density=1e-19)
    problem["time"]["max_dt"] = 2 * np.pi / 500
    problem["output"] = {"history": {"steps": 20}, "checkpoints": "none"}
    rows = sink_rows(run(problem))
    way, velocity = (
        np.subtract(*vectors(rows, p).reshape(-1, 2, 3).swapaxes(0, 1)) for p in ("", "velocity_")
    )
    energy = (velocity**2).sum(1) / 8 - 0.25 / np.linalg.norm(way, axis=1)
    momentum = np.cross(way, velocity)[:, 2] / 4
    print("energy", np.abs(energy / -0.125 - 1).max(), "angular momentum", np.ptp(momentum))
    assert energy == pytest.approx(-0.125, rel=5e-4)
    assert momentum == pytest.approx(3**0.5 / 8, rel=1e-12)
    assert way[-1] == pytest.approx([-1.5, 0, 0], abs=2e-3 * orbits)


@pytest.mark.parametrize(
    ("cells", "boundary", "tolerance"),
    [
        (96, "diode", 2e-3),
        (96, "periodic", 6e-3),
        (64, "periodic", 0.02),
        (64, {"z": "diode"}, 0.02),
    ],
    ids=str,
)
def test_gas_falls_to_a_sink_as_to_a_clump_of_its_mass(run, cells, boundary, tolerance):
    """That holds for near and far patches, and with periodic images."""
    place, dt = [0.3, -0.2, 0.1], 1e-5
    mesh = box(cells, boundary=boundary)
    problem = with_sinks(mesh, [(1, place)], dt, density=1)
    problem["physics"]["sound_speed"] = 1e-3
    last = run(problem).last
    felt = np.array([last[f"vel{axis}"] for axis in "xyz"]) / dt

    width = 3 / cells
    squared = " + ".join(f"({axis} - {at})^2" for axis, at in zip("xyz", place, strict=True))
    clump = f"1e-12 + exp(-({squared})/{width}^2)/(sqrt(pi)*{width})^3"
    exact = accelerations(run(still(mesh, clump)).last)
    ways = [np.abs(x - at) for x, at in zip(last.centres(), place, strict=True)]
    distance = np.sqrt(sum(np.minimum(way, 2 - way) ** 2 for way in ways))
    error = (np.linalg.norm(felt - exact, axis=0) * distance**2)[distance > 0.6]
    print("rms error", np.sqrt(np.mean(error**2)))
    assert np.sqrt(np.mean(error**2)) < tolerance


@pytest.mark.parametrize("boundary", ["periodic", {"z": "diode"}], ids=str)
def test_sinks_half_a_period_apart_do_not_pull_each_other(run, boundary):
    sinks = [(1, [-0.6, 0.1, 0.2]), (2, [0.4, 0.1, 0.2])]
    rows = sink_rows(run(with_sinks(box(16, boundary=boundary), sinks, 0.01)))
    assert np.abs(vectors(rows, "velocity_")).max() < 1e-6


@pytest.mark.parametrize(("cells", "levels"), [(32, 0), (32, 1), slow_on_cpu(128, 1)])
def test_sinks_and_gas_exchange_mass_and_momentum_without_loss(run, cells, levels):
    sinks = [(1, [0.2, 0.1, 0], [1, 2, 0]), (0.5, [0.95, -0.3, 0.4], [3, 0, 1])]
    physics = UNIT_G | {"equations": "mhd", "scalars": ["dye"]}
    problem = with_sinks(
        box(cells, boundary="periodic"),
        sinks,
        0.05,
        physics,
        "1e-6*(1 + 0.2*sin(pi*x))",
        density=1.1e-6,
    )
    problem["initial"] |= {"magnetic": [3e-4, 0, 1e-4], "dye": 0.25}
    if levels:
        problem["refinement"] = {"levels": levels, "criteria": [{"jeans": 4}]}
    outputs = run(problem, DOUBLE)
    history, rows = outputs.history, sink_rows(outputs)
    assert history["sink_mass"][-1] > 1.5 + 1e-10
    assert np.ptp(history["mass"] + history["sink_mass"]) < 1e-14
    assert history["div_b"].max() < 1e-13
    assert outputs.last["dye"] == pytest.approx(0.25, rel=1e-12)
    of_sinks = (rows["mass"][:, None] * vectors(rows, "velocity_")).reshape(-1, 2, 3).sum(1)
    of_gas = vectors(history, "momentum_")
    lost = np.ptp(of_sinks + of_gas, axis=0).max() / np.ptp(of_gas, axis=0).max()
    print("momentum lost over that exchanged:", lost)
    assert lost < (1e-3 if levels else 1e-4)


def test_a_sink_records_the_spin_of_what_it_takes(run):
    problem = with_sinks(box(32), [(1e-9, [0, 0, 0])], 1e-9, gas=3, density=1)
    problem["initial"]["velocity"] = ["-y", "x", 0]
    outputs = run(problem, DOUBLE)
    x, y, _ = outputs.last.centres()
    inside = radii(outputs.last) < 2.5 / 16
    sink = sink_rows(outputs)[-1]
    assert sink["mass"] == pytest.approx(2 * outputs.last.integral(inside))
    assert sink["spin_z"] == pytest.approx(2 * outputs.last.integral(inside * (x**2 + y**2)))
    assert outputs.last["dens"] == pytest.approx(np.where(inside, 1, 3))


@pytest.mark.parametrize(
    ("strength", "rate", "levels", "tolerance"),
    [
        (3, 3.18595, 0, 0.1),
        *(slow_on_cpu(*case, 3, 0.02) for case in [(2.2, 1.45423), (3, 3.18595), (4, 5.59106)]),
    ],
)
def test_shus_sphere_forms_one_sink_that_grows_at_his_rate(run, strength, rate, levels, tolerance):
    # The sphere ends where the wave from its edge cannot reach the centre in time.
    problem = still(
        box(64), f"{strength}/(4*pi*r^2)*(r < 1) + 1e-2", physics=UNIT_G | {"sinks": True}
    )
    problem |= {"time": {"end": 0.35}, "output": EVERY_STEP}
    if levels:
        problem["refinement"] = {"levels": levels, "criteria": [{"jeans": 16}]}
    # Sampling 1/r^2 at cell centres misses 0.437 A dx of mass. On a coarse mesh a sink would so
    # form late, and a barely unstable sphere would first expand.
    seed = 0.437 * strength / 32 / 2**levels
    if not levels or strength < 3:
        problem["physics"]["sinks"] = {"initial": [{"mass": seed, "position": [0, 0, 0]}]}
    outputs = run(problem, threads=2)
    history = outputs.history
    late = history["time"] > 0.2
    found = np.polyfit(history["time"][late], history["sink_mass"][late], 1)[0]
    print("rate", found, "mass", imbalance(history, "mass"))
    assert history["sinks"].max() == 1
    assert found == pytest.approx(rate, rel=tolerance)
    assert imbalance(history, "mass") < 1e-6
    assert np.abs(vectors(sink_rows(outputs))[-1]).max() < 0.25 / 32 / 2**levels


@pytest.mark.parametrize("levels", [slow_on_cpu(3)])
def test_a_sink_accretes_at_bondis_rate(run, levels):
    thin = 1e-9  # So that the sink stays as it is.
    problem = with_sinks(
        box(64, 16), [(1, [0, 0, 0])], 12, gas=f"{thin}*exp(min(1/r, 2))", density=thin
    )
    regions = [
        {"lower": [-h] * 3, "upper": [h] * 3, "level": n + 1} for n, h in enumerate([7, 3, 1.5])
    ]
    problem["refinement"] = {"levels": levels, "regions": regions}
    problem["mesh"]["boundary"] = "hydrostatic"
    outputs = run(problem)
    history, last = outputs.history, outputs.last
    late = history["time"] > 10
    rate = np.polyfit(history["time"][late], history["sink_mass"][late] - 1, 1)[0] / thin
    density = last["dens"][np.abs(radii(last) - 0.5) < 0.01].mean() / thin
    print("rate", rate, "density", density)
    assert rate == pytest.approx(14.07964, rel=0.03)
    assert density == pytest.approx(4.48169, rel=0.03)


@pytest.mark.parametrize("problem", [slow_on_cpu("binary_formation.yaml")])
def test_boss_and_bodenheimers_core_forms_two_equal_sinks(run, problem):
    outputs = run(problem, {"output.snapshots": "none"}, threads=None)
    rows = sink_rows(outputs)
    pair = rows[rows["step"] == rows["step"][-1]]
    orbits = pair["mass"] * np.cross(vectors(pair), vectors(pair, "velocity_"))[:, 2]
    total = outputs.history["angular_momentum"][-1] + orbits.sum() + pair["spin_z"].sum()
    in_cgs = total * 1.98841e33 * 1.495979e16**2 / 3.15576e10
    print("masses", pair["mass"], "angular momentum", in_cgs)
    assert len(pair) == 2
    assert pair["mass"][0] == pytest.approx(pair["mass"][1], rel=0.02)
    assert in_cgs == pytest.approx(1.4317e54, rel=0.02)
    assert outputs.warnings == []


@pytest.mark.parametrize(
    ("changes", "sinks"),
    [
        ({}, 1),
        ({"initial.velocity": ["3*x", "3*y", "3*z"]}, 0),
        ({"initial.velocity": ["-400*y", "400*x", 0]}, 0),
        ({"physics.equations": "mhd", "initial.magnetic": [0, 0, 1000]}, 0),
        ({"physics.sound_speed": 10, "physics.sinks": {"density": 1000}}, 0),
    ],
    ids=["collapsing", "expanding", "spinning", "magnetised", "hot"],
)
def test_only_gas_that_collapses_forms_a_sink(run, changes, sinks):
    problem = still(box(32), "1 + 2000*exp(-r^2/0.01)", physics=UNIT_G | {"sinks": True})
    problem["initial"]["velocity"] = ["-x", "-y", "-z"]
    problem["time"] = {"end": 1, "max_steps": 3, "max_dt": 1e-6}
    assert run(problem, changes).history["sinks"][-1] == sinks


def cloud(gas):
    """Two clumps form sinks beside a given one, on a mesh that follows them."""
    clump = "3000*exp(-((abs(x) - 0.45)^2 + (y - 0.1*x)^2 + z^2)/0.003)"
    given = [(0.3, [0, 0.6, 0], [2, 0, 1])]
    problem = with_sinks(box(32, boundary="periodic"), given, 1, UNIT_G, f"1 + {clump}")
    problem["physics"] = UNIT_G | gas | {"sinks": problem["physics"]["sinks"]}
    if "gamma" in gas:
        problem["initial"]["pressure"] = f"(1 + {clump})/2"
    problem["refinement"] = {"levels": 1, "criteria": [{"jeans": 4}]}
    problem["time"]["max_steps"] = 4
    problem["output"] = {"history": {"steps": 1}}
    return problem


@pytest.mark.parametrize("gas", [slow_on_cpu(ISOTHERMAL), {"gamma": 1.1}], ids=str)
def test_ranks_threads_and_restarts_change_no_bit(run, gas):
    problem = cloud(gas)
    whole = run(problem, threads=2)
    assert whole.history["sinks"][-1] == 3
    assert imbalance(whole.history, "mass") < 1e-6
    assert "gamma" not in gas or imbalance(whole.history, "energy") < 1e-6
    first = run(problem, {"time.max_steps": 1, "output.checkpoints": {"steps": 1}}, ranks=5)
    run(problem, output=first.directory, flags=["--restart", "auto"], ranks=2)
    assert differing_results(whole.directory, first.directory) == []


def test_the_pull_on_sinks_is_the_same_where_a_rank_sums_it_in_several_copies(run):
    sinks = [(1, [0.2, 0.1, 0]), (0.5, [-0.7, -0.3, 0.4])]
    problem = with_sinks(box(96), sinks, 1e-4, UNIT_G, "2 + x + y*z", density=9)
    problem["output"] = EVERY_STEP | {"snapshots": "none"}
    assert (sink_rows(run(problem)) == sink_rows(run(problem, ranks=2))).all()


def test_a_sink_takes_the_finest_level_along(run):
    problem = with_sinks(box(32, boundary="periodic"), [(1e-6, [0.9, 0.3, 0.3], [8, 0, 0])], 0.04)
    problem["refinement"] = {"levels": 2, "criteria": [{"jump": "density", "refine_above": 9}]}
    problem["output"] = EVERY_STEP | {"snapshots": {"every": 0.02}}
    outputs = run(problem, threads=2)
    rows = sink_rows(outputs)
    assert rows["x"][-1] == pytest.approx(0.9 + 0.32 - 2, abs=1e-6)
    for snapshot in outputs.snapshots:
        place = vectors(rows[rows["step"] == snapshot.step])[0]
        holds = ((snapshot.boxes[:, :, 0] <= place) & (place < snapshot.boxes[:, :, 1])).all(1)
        assert snapshot.levels[holds] == 2


def test_sinks_feel_external_gravity_and_moving_frames(run):
    problem = with_sinks(box(16, 4, "periodic"), [(1e-12, [1, 0, 0], [0, -1, 0])], 1)
    problem["physics"]["self_gravity"] = {"G": 1, "gas": False, "boundary": "isolated"}
    problem["time"]["max_dt"] = 0.01
    rotating = {"physics.frame": {"rotation": [0, 0, 1]}, "physics.gravity": [0, 0, -1]}
    place = vectors(sink_rows(run(problem, rotating)))[-1]
    assert place == pytest.approx([np.cos(1), -np.sin(1), -0.5], abs=1e-4)
    following = {"physics.frame": {"follow": "density"}, "initial.velocity": [0.5, 0, 0]}
    velocity = vectors(sink_rows(run(problem, following)), "velocity_")[-1]
    assert velocity == pytest.approx([-0.5, -1, 0], abs=1e-5)


def test_a_run_stops_on_its_sinks_and_a_restart_cannot_lose_them(run):
    problem = cloud(ISOTHERMAL)
    outputs = run(problem, {"time.stop_when": "sinks > 1 and sink_mass > 0.3"}, threads=2)
    assert outputs.summary["steps"] < 4
    again = {"output": outputs.directory, "flags": ["--restart", "auto"]}
    assert "would be lost" in run(problem, {"physics.sinks": False}, status=2, **again).stderr


@pytest.mark.skipif(ON_GPU, reason="the files do not depend on the device")
def test_yt_finds_sinks_and_images_mark_them(run):
    import matplotlib.image
    import yt

    mesh = {"cells": [32] * 3, "upper": ["1 pc"] * 3}
    sinks = [
        ("2 Msun", ["0.7 pc", "0.2 pc", "0.5 pc"], ["1 km/s", 0, 0]),
        ("3 Msun", ["0.1 pc"] * 3),
    ]
    problem = with_sinks(mesh, sinks, 0, {"self_gravity": True}, "1e-22 g/cm^3")
    problem["physics"]["sound_speed"] = "1 km/s"
    problem["output"] = {"images": [{"slice": "density"}, {"projection": "density"}]}
    outputs = run(problem)
    data = yt.load(outputs.last.path).all_data()
    order = np.argsort(data["all", "particle_index"].d)
    assert data["all", "particle_mass"].to("Msun").d[order] == pytest.approx([2, 3], rel=1e-3)
    assert data["all", "particle_position_x"].to("pc").d[order] == pytest.approx([0.7, 0.1])
    assert data["all", "particle_velocity_x"].to("km/s").d[order] == pytest.approx([1, 0])
    for kind, marks in [("slice", 1), ("projection", 2)]:
        pixels = matplotlib.image.imread(next(outputs.directory.glob(f"*{kind}*.png")))
        assert (pixels[..., :3] == [0, 1, 1]).all(-1).sum() == 25 * marks


@pytest.mark.parametrize("count", [300, slow_on_cpu(10_000)])
def test_many_sinks_keep_their_momentum_across_a_restart(run, count):
    places = np.random.default_rng(1).uniform(-1, 1, (count, 3)).round(3).tolist()
    problem = with_sinks(box(16), [(1 / count, place) for place in places], 1e-3)
    problem |= {"time": {"end": 2e-3, "max_dt": 1e-3}, "output": {}}
    first = run(problem, {"time.max_steps": 1}, threads=None)
    rows = sink_rows(
        run(problem, output=first.directory, flags=["--restart", "auto"], threads=None)
    )
    assert rows["id"][-count:].tolist() == list(range(1, count + 1))
    velocities = vectors(rows[-count:], "velocity_")
    assert np.abs(velocities.mean(0)).max() < 1e-12 * np.abs(velocities).max()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"physics.self_gravity": False}, "need physics.self_gravity"),
        ({"mesh": box(16, dimensions=2)}, "in 3D"),
        ({"physics.sinks.initial": [{"mass": 1, "position": [0, 2, 0]}]}, "outside the box"),
        ({"physics.sinks.initial": [{"mass": 0, "position": [0, 0, 0]}]}, "mass = 0"),
        ({"physics.sinks.initial": [{"mass": 1}]}, "position"),
        ({"physics.sinks": True}, "forms none"),
        ({"time.stop_when": "sink_mass > density"}, "`density` is not defined"),
    ],
)
def test_bad_input_is_refused(run, changes, cause):
    assert cause in run(with_sinks(box(16), [(1, [0, 0, 0])], 1), changes, status=2).stderr


def test_check_takes_a_mesh_too_large_to_set_up_whole(run):
    problem = with_sinks(box(512), [(1, [0, 0, 0])], 1, UNIT_G, gas="1 + x^2")
    assert "134,217,728" in run.program(["check", run.problem_file(problem)], threads=2).stdout


def test_a_users_own_sinks_csv_is_never_replaced(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/sinks.csv").write_text("mine\n")
    problem = with_sinks(box(16), [(1, [0, 0, 0])], 0)
    run(problem, output=tmp_path / "out", flags=["--overwrite"], status=2)
    assert (tmp_path / "out/sinks.csv").read_text() == "mine\n"


@pytest.mark.parametrize("kind", ["checkpoint", "snapshot"])
def test_a_start_from_a_file_warns_that_its_sinks_stay_behind(run, kind):
    earlier = run(with_sinks(box(16), [(1, [0, 0, 0])], 0) | {"output": {}})
    file = earlier.checkpoints[-1] if kind == "checkpoint" else earlier.last.path
    (warning,) = run(still(box(16), 1) | {"initial": {"file": str(file)}}).warnings
    assert "holds sinks, and only its gas is read" in warning
