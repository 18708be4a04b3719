"""What must not change the answer, for each mixture of features."""

from dataclasses import dataclass

import numpy as np
import pytest

import flows
from measures import block_mean, order, slow_on_cpu

pytestmark = pytest.mark.usefixtures("each_scheme")

END = 0.1
SHIFT = 0.25  # Of the box, along x and against y, by a boost or a fall.
MIXTURES = [
    "",
    "field scalars",
    "field levels",
    "scalars local",
    "dual",
    "dual field scalars local",
    "dual scalars levels",
    "isothermal scalars",
    "isothermal field",
    "isothermal levels",
    "isothermal field scalars local",
    "diffusing fed field scalars levels",
    "diffusing fed dual",
    "diffusing fed isothermal field local",
    "attracting field levels",
    "attracting isothermal scalars",
]
each_mixture = pytest.mark.parametrize("features", MIXTURES, ids=lambda text: text or "plain")
each_mixture_and_3d = pytest.mark.parametrize(
    ("features", "dimensions"),
    [(features, 2) for features in MIXTURES]
    + [(pytest.param if n in (1, 5) else slow_on_cpu)(f, 3) for n, f in enumerate(MIXTURES)],
)


@dataclass
class Frame:
    """The flow's axis n lies along the box's `axes[n]`, and the first may point backwards."""

    axes: tuple = (0, 1, 2)
    sign: int = 1

    def place(self, n):
        name = "xyz"[self.axes[n]]
        return f"(1 - {name})" if n == 0 and self.sign < 0 else name

    def vector(self, components, axial=False):
        handedness = self.sign * round(np.linalg.det(np.eye(3)[list(self.axes)])) if axial else 1
        signs = handedness * np.array([self.sign, 1, 1])
        along = [self.axes.index(axis) for axis in range(3)]
        return [0 if components[n] == 0 else f"{signs[n]}*({components[n]})" for n in along]

    def state(self, snapshot):
        """Each variable on the finest grid, along the flow's own axes."""
        dimensions, result = snapshot.dimensions, {}
        for name in snapshot.variables:
            values = snapshot.uniform(name).T.transpose(self.axes[:dimensions])[:: self.sign]
            if name[:3] in ("vel", "mag"):
                n = self.axes.index("xyz".index(name[3]))
                name, values = name[:3] + "xyz"[n], values * (self.sign if n == 0 else 1)
            result[name] = values
        return result


def diffusion(features):
    physics = {"viscosity": "0.004/density"}
    if "field" in features:
        physics["resistivity"] = 0.003
    if "scalars" in features:
        physics["scalar_diffusivity"] = 0.002
    if "isothermal" not in features:
        physics["conduction"] = {"conductivity": 0.01, "along_field": "field" in features}
    return physics


def sources(features, where, warmth):
    """They have no velocity of their own, so that they are the same in any frame."""
    rates = {"mass": "-density"}
    held = {"density": 1} | ({} if "isothermal" in features else {"pressure": warmth})
    return [
        {"name": "drain", "where": where, "rates": rates},
        {"name": "bath", "where": where, "hold": held, "timescale": 1},
    ]


def flow(features, cells, dimensions=2, frame=None, rough=False):
    """It has no symmetry of its own. If `rough`, it has a dense blob, gravity and walls too."""
    frame = frame or Frame()
    x, y, z = (f"2*pi*{frame.place(n)}" if n < dimensions else "1" for n in range(3))
    warmth = 1e-6 if "dual" in features else 1
    blob = f"(cos({x} - 2) + cos({y} - 1) + cos({z} - 1) > 2.3)" if rough else 0
    initial = {
        "density": f"1 + 0.3*sin({x} + 1)*cos({y} + {z}) + 5*{blob}",
        "pressure": f"{warmth}*(1 + 0.4*cos({x} - {y})*sin({z} + 2) + 3*{blob})",
        "velocity": frame.vector(
            [f"0.4*sin({x} + {y})", f"0.3*cos({x} - {z})", f"0.2*sin({y} - {x})"]
        ),
    }
    if "field" in features:
        potential = [f"0.03*sin({y} + {z})", f"0.04*cos({x} + {z})", f"0.05*sin({x} - {y})"]
        potential = [f"{warmth**0.5}*{a}" + (f"*sin({y})" if rough else "") for a in potential]
        initial["vector_potential"] = frame.vector(potential, axial=True)
        initial["magnetic"] = frame.vector([0.5 * warmth**0.5, 0, -0.2 * warmth**0.5])
    equations = "mhd" if "field" in features else "hydro"
    problem = flows.problem_of(equations, [cells] * dimensions, initial, END)
    if "scalars" in features:
        initial["dye"] = blob or f"0.5 + 0.4*sin({x})*cos({y} + 1)"
        problem["physics"]["scalars"] = ["dye"]
    if "dual" in features:
        problem["solver"]["dual_energy"] = True
    if "levels" in features or "local" in features:
        lower = [0.5 * (frame.sign < 0 and axis == frame.axes[0]) for axis in range(dimensions)]
        problem |= flows.refined_box(lower, [corner + 0.5 for corner in lower])
        problem["time"]["stepping"] = "local" if "local" in features else "global"
    if "diffusing" in features:
        problem["physics"] |= diffusion(features)
    if "attracting" in features:
        sides = "isolated" if rough else "mesh"
        problem["physics"]["self_gravity"] = {"G": 1, "boundary": sides, "tolerance": 1e-6}
    if "fed" in features:
        problem["physics"]["sources"] = sources(
            features, f"cos({x}) + sin({y} + {z}) > 1.501" if rough else 1, warmth
        )
    if rough:
        problem["physics"]["gravity"] = frame.vector([f"0.5*sin({x} + 1)", -1, 0])
        problem["mesh"]["boundary"] = {"xyz"[frame.axes[1]]: "reflect"}
        problem["time"]["end"] = END / (dimensions - 1) ** 2
    return flows.isothermal(problem) if "isothermal" in features else problem


def difference(one, other, mean=np.max):
    """The largest of any variable, over the range of that variable."""
    assert one.keys() == other.keys()
    return np.max([mean(np.abs(one[name] - other[name])) / np.ptp(one[name]) for name in one])


def rounding(run, features):
    """Self-gravity is solved for inexactly, and interpolates between levels within one patch. The
    pressure of cold gas has ten digits, and the parabolic scheme passes it on to the density."""
    if "attracting" in features:
        return 1e-4
    return 1e-9 if "dual" in features and "parabolic" in run.always.values() else 1e-11


def difference_in_frame(run, features, dimensions, frame):
    one, other = (
        view.state(run(flow(features, 32, dimensions, view, rough=True)).last)
        for view in (Frame(), frame)
    )
    return difference(one, other)


@each_mixture_and_3d
def test_a_mirror_changes_only_rounding(run, features, dimensions):
    assert difference_in_frame(run, features, dimensions, Frame(sign=-1)) < rounding(run, features)


@each_mixture_and_3d
def test_a_change_of_axes_changes_only_rounding(run, features, dimensions):
    axes = (1, 0, 2) if dimensions == 2 else (1, 2, 0)
    assert difference_in_frame(run, features, dimensions, Frame(axes)) < rounding(run, features)


@each_mixture
def test_the_patch_size_changes_only_rounding(run, features):
    """Local substeps follow each patch's fastest signal, so here max_dt sets them for both."""
    problem = flow(features, 64, rough="local" not in features)
    if "local" in features:
        problem["time"]["max_dt"] = END / (8 if "dual" in features else 36)
    small, large = (run(problem, {"mesh.patch": patch}) for patch in (16, 32))
    assert (small.summary["saved_updates"] > 0) == ("local" in features)
    assert difference(Frame().state(small.last), Frame().state(large.last)) < rounding(
        run, features
    )


def boosted(problem):
    speed = SHIFT / END
    x, y, z = problem["initial"]["velocity"]
    return {"initial.velocity": [f"{x} + {speed}", f"{y} - {speed}", z]}, SHIFT, speed


def falling(_problem):
    pull = 2 * SHIFT / END**2
    return {"physics.gravity": [pull, -pull, 0]}, SHIFT, pull * END


def often_written(_problem):
    return {"output.snapshots.every": END / 23}, 0, 0


@pytest.mark.parametrize(
    "features",
    [slow_on_cpu(f, id=f) if "diffusing fed field" in f else f for f in MIXTURES],
    ids=lambda text: text or "plain",
)
@pytest.mark.parametrize("change", [boosted, falling, often_written])
def test_the_effect_vanishes_with_the_cell_size(run, features, change):
    errors = []
    for cells in (32, 128):
        problem = flow(features, cells)
        settings, shift, speed = change(problem)
        plain, changed = (
            {name: block_mean(values, 32) for name, values in Frame().state(last).items()}
            for last in (run(problem).last, run(problem, settings).last)
        )
        moved = round(32 * shift)
        changed = {name: np.roll(v, (-moved, moved), (0, 1)) for name, v in changed.items()}
        changed["velx"] -= speed
        changed["vely"] += speed
        errors.append(difference(plain, changed, np.mean))
    assert errors[1] < 1e-3
    assert order(*errors) / 2 > 1
