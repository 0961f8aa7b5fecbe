"""Meshes of boxes, each with an array of its own."""

from dataclasses import replace

import numpy as np
import poisson_gravity as pg
import pytest
from box_meshes import BY_FOUR, LEAVES, MESHES, NESTED, BoxMesh, assert_equal, cut, flat
from exact import Ball, assert_second_order, corners, error

WALLS = "dirichlet dirichlet periodic periodic mirror dirichlet"
PATCHES = [corners(0, 16), corners(8, 24)]
ALIGNED = BoxMesh((16, 16, 16), [np.stack([at, at + 8], 1) for at in PATCHES])


@pytest.mark.parametrize("faces", ["open", "periodic", WALLS])
@pytest.mark.parametrize("name", MESHES)
def test_gausss_law_holds_in_every_leaf(backend, name, faces):
    mesh, density = MESHES[name], MESHES[name].rough()
    plan = mesh.plan(faces, backend=backend)
    result = plan.solve(density, G=2, face_gradient=True)
    assert plan.shapes == [box.shape for box in result.potential]
    source = 8 * np.pi * mesh.on_leaves(density)
    if faces == "periodic":
        volumes = [0 * box + np.prod(h) for box, h in zip(density, mesh.cell_widths())]
        source -= np.average(source, weights=mesh.on_leaves(volumes))
    # The tolerance is 1e-10, and differences of the finest potential lose a few digits.
    assert error(mesh.on_leaves(mesh.laplacian(result.face_gradient)), source) < 1e-9


@pytest.mark.parametrize("name", ["nested", "by four", "unequal widths", "odd root"])
def test_a_ball_converges_at_second_order(backend, name):
    ball = Ball(np.add(NESTED.origin, (0.5, 0.42, 0.47)), 0.38)

    def errors_on(mesh, discretisation):
        points = mesh.centres()
        plan = mesh.plan(backend=backend, discretisation=discretisation)
        result = plan.solve(list(map(ball.density, points)))
        leaves = mesh.on_leaves(points)
        return np.array(
            [
                error(mesh.on_leaves(result.potential), ball.potential(leaves)),
                error(mesh.on_leaves(result.acceleration), ball.acceleration(leaves)),
            ]
        )

    meshes = MESHES[name].finer(2), MESHES[name].finer(4)
    plain, polished = (
        np.array([errors_on(mesh, discretisation) for mesh in meshes])
        for discretisation in ("amrex", "polished")
    )
    assert_second_order(*plain)
    # The polish at most doubles a smooth field's error, and lowers it on coarse meshes.
    assert np.all(polished < 2 * plain), (polished, plain)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_every_form_of_the_same_patches_gives_the_same_bits(backend, dtype):
    settings = {"backend": backend, "dtype": dtype}
    density = ALIGNED.rough()
    patches = replace(ALIGNED, levels=PATCHES).plan(**settings)
    mixed = replace(ALIGNED, levels=[PATCHES[0], ALIGNED.levels[1]]).plan(**settings)
    expected = patches.solve(np.array(density))
    for plan, given, kind in (
        (patches, density, np.ndarray),
        (mixed, density, list),
        (ALIGNED.plan(**settings), np.array(density), np.ndarray),
    ):
        found = plan.solve(given, face_gradient=True)
        assert type(found.potential) is type(found.face_gradient.along[0]) is kind
        assert found.face_gradient[-1][2].shape == (9, 8, 8)
        assert_equal(found.potential, expected.potential)
        assert_equal(found.acceleration, expected.acceleration)


def test_one_array_holds_the_octs_of_a_tree(backend):
    octs = [corners(0, 8, 2)[1:], corners(0, 4, 2)]
    mesh = BoxMesh((8, 8, 8), [np.stack([at, at + 2], 1) for at in octs])
    density = np.array(mesh.rough())
    result = mesh.plan(backend=backend).solve(density, face_gradient=True)
    assert result.acceleration.shape == (71, 3, 2, 2, 2)
    assert error(mesh.laplacian(result.face_gradient), 4 * np.pi * density) < 1e-9


@pytest.mark.parametrize(
    "change",
    [
        np.asfortranarray,
        lambda box: np.pad(box, 2, constant_values=np.nan)[2:-2, 2:-2, 2:-2],
        lambda box: box[::-1].copy()[::-1],
        lambda box: box.astype(">f8"),
        np.ndarray.tolist,
    ],
)
def test_a_density_may_have_any_layout(backend, change):
    plan, density = NESTED.plan(backend=backend), NESTED.rough()
    found = plan.solve(tuple(map(change, density)))
    assert_equal(found.potential, plan.solve(density).potential)


def test_a_density_may_be_one_broadcast_value(backend):
    plan = NESTED.plan(backend=backend)
    found = plan.solve([np.broadcast_to(3.0, shape) for shape in plan.shapes])
    expected = plan.solve([np.full(shape, 3) for shape in plan.shapes])
    assert_equal(found.potential, expected.potential)


def test_results_go_into_views_and_nowhere_else(backend):
    plan, density = NESTED.plan(WALLS, backend=backend), NESTED.rough()
    asked = {"face_gradient": True, "residual": True}
    expected = plan.solve(density, **asked)
    # Eight fields in each cell, with the cells in Fortran's order and two ghost layers.
    held = [np.full((*np.add(shape[::-1], 4), 8), np.nan).T for shape in plan.shapes]
    own = [box[:, 2:-2, 2:-2, 2:-2] for box in held]
    out = pg.HierarchyResult(
        [box[0] for box in own],
        [box[1:4] for box in own],
        residual=[box[4] for box in own],
        face_gradient=[
            (x[2:-2, 2:-2, 2:-1], y[2:-2, 2:-1, 2:-2], z[2:-1, 2:-2, 2:-2])
            for *_, x, y, z in held
        ],
    )
    assert plan.solve(density, out=out, **asked).potential is out.potential
    written = 0
    for name in "potential", "acceleration", "residual":
        assert_equal(getattr(out, name), getattr(expected, name))
        written += flat(getattr(out, name)).size
    for found, right in zip(out.face_gradient, expected.face_gradient, strict=True):
        assert_equal(found, right)
        written += flat(found).size
    assert np.isfinite(flat(held)).sum() == written


@pytest.mark.parametrize("mesh", [NESTED, BY_FOUR, ALIGNED])
def test_ghost_cells_difference_to_each_levels_own_face_gradient(backend, mesh):
    plan, density = mesh.plan(WALLS, backend=backend), mesh.rough()
    result = plan.solve(
        density, face_gradient=True, average_face_gradients=False, potential_ghost=2
    )
    widths = mesh.cell_widths()
    inside = [
        np.diff(box[2:-2, 2:-2, 2:-2], axis=1) / h[1]
        for box, h in zip(result.potential, widths)
    ]
    along_y = result.face_gradient.along[1]
    assert error(flat(box[:, 1:-1] for box in along_y), flat(inside)) < 1e-12
    finest = result.potential[-1][2:-2, 1:-1, 2:-2]
    assert error(np.diff(finest, axis=1) / widths[-1][1], along_y[-1]) < 1e-12

    again = pg.Gravity([np.full_like(box, np.nan) for box in result.potential])
    plan.solve(density, average_face_gradients=False, out=again)
    assert_equal(again.potential, result.potential)


def test_a_coarse_face_has_the_mean_of_the_finer_ones(backend):
    plan = replace(ALIGNED, levels=PATCHES).plan(backend=backend)
    gradient = plan.solve(np.array(ALIGNED.rough()), face_gradient=True).face_gradient
    coarse, fine = gradient[0][0], gradient[8][0]
    mean = fine[:, :, ::2].reshape(4, 2, 4, 2, 5).mean(axis=(1, 3))
    assert error(coarse[4:, 4:, 4:], mean) < 1e-14


def test_the_residual_is_what_gausss_law_misses(backend):
    density = ALIGNED.rough()
    result = ALIGNED.plan(WALLS, backend=backend).solve(
        density, plain_source=True, tolerance=1e-2, face_gradient=True, residual=True
    )
    missed = ALIGNED.on_leaves(
        np.subtract(density, ALIGNED.laplacian(result.face_gradient))
    )
    # The solver keeps its residual in single precision.
    assert error(ALIGNED.on_leaves(result.residual), missed) < 1e-6
    assert result.convergence.absolute_residual == pytest.approx(abs(missed).max())


def test_the_residual_of_a_given_potential_needs_no_solve(backend):
    mesh = replace(NESTED, levels=NESTED.levels[:1])
    density = mesh.rough()
    parabola = [y**2 for _, y, _ in mesh.centres(ghost=1)]
    for box in parabola:
        box.flags.writeable = False
    result = mesh.plan("dirichlet", backend=backend).solve(
        density,
        plain_source=True,
        wall_values=lambda x, y, z: y**2,
        out=pg.Gravity(parabola),
        evaluate_only=True,
        residual=True,
    )
    assert result.potential is parabola and result.convergence.cycles == 0
    assert error(flat(result.residual), flat(density) - 2) < 1e-6
    pull = flat(box[1] for box in result.acceleration)
    assert error(pull, flat(-2 * y for _, y, _ in mesh.centres())) < 1e-12


def test_each_call_has_its_own_tolerances(backend):
    plan, density = NESTED.plan(backend=backend), NESTED.rough()
    loose, absolute, tight = (
        plan.solve(density, **given).convergence
        for given in ({"tolerance": 1e-4}, {"absolute_tolerance": 1e-3}, {})
    )
    assert tight.residual <= 1e-10 < loose.residual <= 1e-4
    assert tight.absolute_residual < 1e-8 < absolute.absolute_residual <= 1e-3


def test_the_meshs_tolerance_is_named(backend):
    density = NESTED.rough()
    of_call = NESTED.plan(backend=backend).solve(density, tolerance="mesh")
    of_plan = NESTED.plan(backend=backend, tolerance="mesh").solve(density)
    assert 1e-6 < of_call.convergence.residual == of_plan.convergence.residual <= 1e-2
    with pytest.raises(TypeError, match="or 'mesh'"):
        NESTED.plan(tolerance="grid")


@pytest.mark.parametrize("name", MESHES)
def test_a_function_on_the_walls_gives_a_linear_potential(backend, name):
    def line(x, y, z):
        return 1 + x - 2 * y + 0.5 * z

    mesh = MESHES[name]
    result = mesh.plan("dirichlet", backend=backend).solve(
        [0 * box for box in mesh.rough()], wall_values=line
    )
    exact = line(*mesh.on_leaves(mesh.centres()))
    assert error(mesh.on_leaves(result.potential), exact) < 1e-9


def test_wall_values_have_the_resolution_of_each_level(backend):
    """The parabola through a ghost cell and two own ones meets the wall at the given value."""

    def ripple(x, y, z):
        return x * np.sin(40 * y) * np.cos(30 * z)

    mesh = replace(ALIGNED, levels=[ALIGNED.levels[0], [[(16, 8, 8), (32, 24, 16)]]])
    faces = ["mirror", "dirichlet", *["periodic"] * 4]
    plan, density = mesh.plan(faces, backend=backend), mesh.rough()
    result = plan.solve(density, wall_values=ripple, potential_ghost=1)
    inner, last, ghost = result.potential[-1][1:-1, 1:-1, -3:].T
    _, y, z = mesh.centres()[-1][..., 0]
    assert error((3 * ghost + 6 * last - inner).T / 8, ripple(0.5, y, z)) < 1e-12

    arrays = [ripple(0.5, y, z) for _, y, z in mesh.centres(ghost=1)]
    in_place = plan.solve(density, wall_values=arrays, out=pg.Gravity(arrays))
    assert error(flat(in_place.potential), flat(result.potential)) < 1e-12


def test_particles_lie_in_the_domain_that_starts_at_the_origin(backend):
    mesh = BY_FOUR.finer(2)
    position = np.add(mesh.origin, [(0.35, 0.4, 0.55), (0.6, 0.55, 0.35)])
    result = mesh.plan(max_particles=2, backend=backend).solve(
        [0 * box for box in mesh.rough()],
        particle_mass=[2, 5],
        particle_position=position,
    )
    towards = position[1] - position[0]
    exact = np.outer([5, -2], towards) / np.linalg.norm(towards) ** 3
    assert error(result.particle_acceleration, exact) < 0.02


@pytest.mark.parametrize("name", MESHES)
def test_a_converged_guess_costs_no_cycle(backend, name):
    plan, density = MESHES[name].plan(backend=backend), MESHES[name].rough()
    warm = plan.solve(density, out=plan.solve(density), warm_start=True)
    assert warm.convergence.cycles == 0


def test_a_range_takes_its_boundary_from_two_times(backend):
    plan, density = NESTED.plan(backend=backend), NESTED.rough()
    whole = plan.solve(density)
    coarse = len(NESTED.levels[0])
    later = [box + 1 for box in whole.potential[:coarse]]
    part = plan.solve(
        density,
        out=pg.Gravity(later + [0 * box for box in density[coarse:]]),
        state=whole.state,
        first_level=1,
        earlier_potential=[box - 4 for box in later] + [None] * len(density[coarse:]),
        earlier_weight=0.25,
    )
    assert error(flat(part.potential[coarse:]), flat(whole.potential[coarse:])) < 1e-8
    assert np.isnan(flat(part.acceleration[:coarse])).all()
    assert part.status.tolist() == [-1] * coarse + [0] * len(density[coarse:])


def test_regrids_go_between_patches_and_boxes(backend):
    mesh = replace(NESTED, levels=PATCHES)
    plan = mesh.plan(backend=backend)
    for first, given, boxes in (
        (1, NESTED.levels[1:], [ALIGNED.levels[0], *NESTED.levels[1:]]),
        (0, NESTED.levels[:2], NESTED.levels[:2]),
        (1, PATCHES[1:], [NESTED.levels[0], ALIGNED.levels[1]]),
        (1, [], NESTED.levels[:1]),
        (0, PATCHES, ALIGNED.levels),
    ):
        plan.regrid(first, given)
        with pytest.raises(ValueError, match="only a part"):
            plan.regrid(1, [[[(0, 0, 0), (3, 2, 2)]]])
        mesh = replace(mesh, levels=boxes)
        expected = mesh.plan(backend=backend).solve(mesh.rough())
        assert_equal(plan.solve(mesh.rough()).potential, expected.potential)


def test_one_ratio_serves_all_levels():
    levels = [[[(0, 0, 0), (8, 8, 8)]], [], [[(112, 112, 112), (128, 128, 128)]]]
    assert pg.HierarchyPlan((8, 8, 8), levels, ratios=4).patches == 2
    with pytest.raises(ValueError, match="outside the domain of 64 x"):
        pg.HierarchyPlan((8, 8, 8), levels, ratios=[4])


def test_balancing_shares_the_cells_to_within_a_box():
    fine = cut((0, 0, 0), (64, 64, 64), [8, 20, 44], [16, 36], [4, 28, 40])
    owners = pg.balance_patches((16,) * 3, [NESTED.levels[0], fine], 3, ratios=[4])
    cells = np.prod(fine[:, 1] - fine[:, 0], axis=1)
    assert abs(np.bincount(owners[1], cells) - 64**3 / 3).max() <= cells.max()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"levels": [[[(0, 0, 0), (16, 16, 15)]]]}, "does not cover the domain"),
        ({"levels": [[[(0, 0, 0), (16, 16, 16)]] * 2]}, "box 1 .* overlaps box 0"),
        ({"levels": [[[(0, 0, 0), (16, 16, 0)]]]}, "has no cells"),
        ({"levels": [[[(0, 0, 0), (16, 16, 15.5)]]]}, r"levels\[0\] must hold int"),
        ({"levels": [[[(0, 16)] * 3]]}, r"\(boxes, 2, 3\)"),
        ({"levels": []}, "number of levels"),
        ({"ratios": [2, 3]}, "^ratios"),
        ({"origin": (0, 0)}, "^origin"),
        ({"origin": (0, 0, np.inf)}, "origin is not finite"),
        ({"root_cell_size": (1, 2)}, "^root_cell_size"),
        ({"root_cell_size": (1, 2, -1)}, "^root_cell_size"),
        ({"scheme": "direct"}, "takes only patches"),
    ],
)
def test_refuses_a_mesh_by_name(settings, words):
    with pytest.raises((TypeError, ValueError), match=words):
        pg.HierarchyPlan(
            **{"root_cells": (16,) * 3, "levels": NESTED.levels} | settings
        )


def with_last(change, ghost=0):
    *others, last = (np.pad(box, ghost) for box in LEAVES.rough())
    return [*others, change(last)]


def read_only(box):
    box.flags.writeable = False
    return box


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"density": LEAVES.rough()[:3]}, "has 3 arrays; .* each of the 4 boxes"),
        ({"density": np.ones((4, 8, 8, 8))}, "only boxes of one shape"),
        ({"density": with_last(np.transpose)}, r"density\[3\] .* allowed: \(8, 24, 24"),
        ({"density": with_last(lambda box: None)}, r"\[3\].density is null"),
        ({"density": with_last(lambda box: 1j * box)}, r"density\[3\] holds complex"),
        ({"density": with_last(lambda box: np.nan * box)}, "level 2, box 0"),
        (
            {"density": with_last(lambda box: np.ma.masked_less(box, 1.5))},
            r"density\[3\] has masked",
        ),
        ({"out": pg.Gravity(with_last(np.float32))}, r"potential\[3\] holds float32"),
        ({"out": pg.Gravity(with_last(read_only))}, r"potential\[3\] .* written"),
        ({"out": pg.Gravity(with_last(np.flip))}, "none may be negative"),
        (
            {"out": pg.Gravity(with_last(lambda box: box[1:-1, 1:-1, 1:-1], 1))},
            r"potential\[3\] .* allowed: \(10, 26, 26\)",
        ),
        (
            {"out": pg.Gravity(LEAVES.rough()), "potential_ghost": 1},
            r"potential\[0\] has the shape",
        ),
        (
            {"density": (same := LEAVES.rough()), "out": pg.Gravity(same)},
            "are the same array",
        ),
        (
            {
                "out": pg.HierarchyResult(None, face_gradient=[()] * 4),
                "face_gradient": True,
            },
            "three arrays for each box",
        ),
        ({"face_gradients": True}, "unexpected keyword argument 'face_gradients'"),
        ({"potential_ghost": 5}, "^potential_ghost"),
        ({"face_gradient": "yes"}, "^face_gradient"),
        ({"evaluate_only": True}, "need the arrays in out"),
        ({"tolerance": -1}, "^tolerance"),
        ({"absolute_tolerance": np.nan}, "^absolute_tolerance"),
        ({"wall_values": LEAVES.rough()}, r"wall_values\[0\] has the shape"),
        ({"wall_values": lambda x, y, z: x[:2]}, "wall_values gave the shape"),
        ({"wall_values": lambda x, y, z: np.nan}, "not finite"),
        (
            {
                "wall_values": lambda x, y, z: 1,
                "face_potential": [np.ones((8, 8))] + [None] * 5,
            },
            "both wall_values and face_potential",
        ),
    ],
)
def test_refuses_fields_by_name(fields, words):
    with pytest.raises((TypeError, ValueError), match=words):
        LEAVES.plan("dirichlet").solve(**{"density": LEAVES.rough()} | fields)


def test_wall_values_need_a_wall():
    with pytest.raises(ValueError, match="no face is dirichlet"):
        LEAVES.plan().solve(LEAVES.rough(), wall_values=lambda x, y, z: 1)


@pytest.mark.parametrize("name", ["face_gradient", "residual", "plain_source"])
def test_the_patch_method_refuses_what_it_lacks(name):
    plan = pg.HierarchyPlan((8, 8, 8), [[(0, 0, 0)]], scheme="direct")
    with pytest.raises(ValueError, match=f"only the composite scheme has {name}"):
        plan.solve([np.ones((8, 8, 8))], **{name: True})
