"""Datasets in memory, of all kinds of meshes."""

import numpy as np
import pytest
from exact import Ball, centres

yt = pytest.importorskip("yt")
yt.set_log_level("error")

BALL = Ball()
POTENTIAL = ("gravity", "potential")
ACCELERATION = [("gravity", f"acceleration_{axis}") for axis in "xyz"]
WALLS = (False, False, False)


def grids(density, root, boxes, refine_by=2, periodicity=WALLS, more=None, **settings):
    """A box is a grid's level, and its low and high corner in cells of the level before."""
    listed = []
    for level, low, high in [(0, 0, root), *boxes]:
        times = refine_by if level else 1
        width = 1 / (root[0] * refine_by**level)
        low, high = (times * np.broadcast_to(corner, 3) for corner in (low, high))
        points = centres(high - low, width) + width * low[:, None, None, None]
        listed.append(
            {
                "level": level,
                "left_edge": width * low,
                "right_edge": width * high,
                "dimensions": high - low,
                "density": (density(points), "code_mass/code_length**3"),
            }
        )
    listed[0] |= more or {}
    bbox = np.outer(root, [0, 1]) / root[0]
    return yt.load_amr_grids(
        listed, root, bbox, refine_by=refine_by, periodicity=periodicity, **settings
    )


def unaligned(times, density=BALL.density, **settings):
    boxes = [
        (1, (9, 7, 11), (21, 22, 20)),
        (1, (21, 11, 11), (24, 17, 18)),
        (2, (25, 23, 27), (38, 36, 36)),
    ]
    boxes = [(level, *times * np.array(corners)) for level, *corners in boxes]
    return grids(density, times * np.array([32, 29, 31]), boxes, **settings)


def refined_by_four(times):
    box = (1, *times * np.array([(11, 9, 13), (20, 19, 18)]))
    return grids(BALL.density, times * np.array([32, 29, 31]), [box], refine_by=4)


def octree(times):
    """Leaves of three sizes, smallest around the ball's centre."""
    refined, leaves = [], []

    def add_oct(low, width):
        refined.append(8)
        for octant in np.indices((2, 2, 2)).reshape(3, -1).T:
            add_cell(low + octant * width / 2, width / 2)

    def add_cell(low, width):
        distance = np.linalg.norm(low + width / 2 - BALL.centre)
        if width * times > (
            1 / 32 if distance < 0.12 else 1 / 16 if distance < 0.4 else 1 / 8
        ):
            add_oct(low, width)
        else:
            refined.append(0)
            leaves.append(low + width / 2)

    add_oct(np.zeros(3), 1)
    density = BALL.density(np.transpose(leaves))[:, None]
    data = {("gas", "density"): (density, "g/cm**3")}
    return yt.load_octree(
        np.uint8(refined),
        data,
        periodicity=WALLS,
        num_zones=1,
        partial_coverage=0,
    )


def uniform(density, cell_size=1, **settings):
    data = {"density": (density, "code_mass/code_length**3")} | settings.pop("more", {})
    bbox = np.outer(density.shape, [0, cell_size])
    return yt.load_uniform_grid(data, density.shape, bbox=bbox, **settings)


def leaves_of(data, name="gravity"):
    """The centres, the potential and the acceleration, in code units."""
    return (
        np.array([data["index", axis].to_value("code_length") for axis in "xyz"]),
        data[name, "potential"].to_value("code_length**2/code_time**2"),
        np.array(
            [
                data[name, f"acceleration_{axis}"].to_value("code_length/code_time**2")
                for axis in "xyz"
            ]
        ),
    )


def particle_fields(kind, mass, position, velocity=None):
    fields = {(kind, "particle_mass"): (np.asarray(mass, float), "code_mass")}
    for name, vectors in ("position", position), ("velocity", velocity):
        for axis, values in (
            zip("xyz", np.transpose(vectors)) if vectors is not None else ()
        ):
            units = "code_length" + "/code_time" * (name == "velocity")
            fields[kind, f"particle_{name}_{axis}"] = np.array(values, float), units
    return fields


def at_particles(data, kind, name="gravity"):
    """The positions, the potential and the acceleration, with a row for each."""
    return (
        data[kind, "particle_position"].to_value("code_length"),
        data[kind, f"{name}_potential"].to_value("code_length**2/code_time**2"),
        np.transpose(
            [
                data[kind, f"{name}_acceleration_{axis}"].to_value(
                    "code_length/code_time**2"
                )
                for axis in "xyz"
            ]
        ),
    )
