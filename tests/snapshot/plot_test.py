"""Tests the scripts on what the programs write. Usage: plot_test.py FOLDER_OF_THE_PROGRAM"""

import contextlib
import io
import json
import runpy
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped, import-not-found, unused-ignore]
import numpy as np

PROGRAM = Path(sys.argv[1], "PoissonGravity").resolve()
SCRIPTS = Path(__file__).parents[2] / "scripts"
SCRIPT = runpy.run_path(str(SCRIPTS / "plot"))
NESTED = (
    "--problem",
    "nested",
    "--root-size",
    "32",
    "--levels",
    "2",
    "--scheme",
    "direct",
)


def panel(figure: Any, title: str) -> Any:
    return next(axes for axes in figure.axes if axes.get_title().startswith(title))


class PlotTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def solve(self, name: str, *flags: str) -> Path:
        path = self.folder / name
        output = "--json" if path.suffix == ".json" else "--output"
        command = [
            str(PROGRAM),
            "--backend",
            "cpu",
            "--repeat",
            "1",
            output,
            str(path),
            *flags,
        ]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return path

    def draw(self, *arguments: object) -> Any:
        return SCRIPT["draw"](
            SCRIPT["parse"]([str(argument) for argument in arguments])
        )

    def main(self, *arguments: object) -> tuple[int, str]:
        text = io.StringIO()
        with contextlib.redirect_stdout(text), contextlib.redirect_stderr(text):
            code = SCRIPT["main"]([str(argument) for argument in arguments])
        return code, text.getvalue()

    def test_a_batch_shows_the_error_of_the_cusp(self) -> None:
        dump = self.solve("batch.h5", "-n", "1", "--scheme", "direct")
        radius, error = self.draw(dump).axes[1].lines[0].get_data()
        self.assertAlmostEqual(radius[error.argmax()], 3**0.5 / 2)
        analytic = 4e-5 * np.pi * 410**2.1 * (3**0.5 / 2) ** -0.1 / (0.9 * -0.1)
        with h5py.File(dump) as file:
            innermost = file["results/direct/cpu/potential"][0, 5, 5, 5]
        self.assertAlmostEqual(error.max(), abs(innermost / analytic - 1), places=5)

    def test_a_batch_from_a_file_shows_how_the_schemes_differ(self) -> None:
        dump = self.solve("again.h5", "--input", str(self.solve("batch.h5", "-n", "1")))
        differences = [line.get_ydata().max() for line in self.draw(dump).axes[1].lines]
        self.assertEqual(len(differences), 2)
        self.assertLess(max(differences), 1e-5)

    def test_a_slice_shows_the_finest_cell_at_each_place(self) -> None:
        for side in (8, 16):
            with self.subTest(side):
                self.check_slices(side)

    def test_boxes_are_drawn_in_their_place(self) -> None:
        path = self.folder / "boxes.h5"
        with h5py.File(path, "w") as file:
            file.attrs.update(
                format_version=2, root_cell_size=(1, 2, 1), gravity_faces="open"
            )
            mesh = file.create_group("hierarchy")
            mesh.update(root_cells=(16, 8, 8), origin=(-8, 0, 100), ratios=4)
            mesh.update(level=(1, 0), corner=[(4, 8, 12), (0, 0, 0)])
            mesh["end"] = [(16, 16, 16), (16, 8, 8)]
            mesh["density"] = np.arange(12 * 8 * 4 + 16 * 8 * 8.0)
        figure = self.draw(self.solve("dump.h5", "--input", str(path)), "--at", 103.3)
        picture = panel(figure, "density").images[0]
        self.assertEqual(tuple(picture.get_extent()), (-8, 8, 0, 16))
        pixels = picture.get_array()  # 64 to a unit of length
        self.assertEqual(pixels[5 * 64, 2 * 64], (1 * 8 + 2) * 12 + 4)
        self.assertEqual(pixels[13 * 64, 9 * 64], 12 * 8 * 4 + (3 * 8 + 6) * 16 + 9)

    def check_slices(self, side: int) -> None:
        path = self.solve("nested.h5", *NESTED, "--patch-size", str(side))
        weights = np.array([1, 10, 100])
        with h5py.File(path, "r+") as dump:
            levels = dump["hierarchy/level"][:]
            cells = (
                dump["hierarchy/corner"][:][..., None, None, None]
                + np.indices((side,) * 3)[::-1]
            )
            linear = np.einsum(
                "a,pazyx,p->pzyx", weights, cells + 0.5, 1 / (32 * 2.0**levels)
            )
            dump["results/direct/cpu/potential"][:] = linear
        # This window lies on the finest level, whose cells are 1/128 wide.
        for normal, axis in enumerate("xyz"):
            figure = self.draw(path, "--axis", axis, "--at", 0.51, "--zoom", 16)
            picture = panel(figure, "potential").images[0]
            left, right, bottom, top = picture.get_extent()
            for row, column in ((100, 700), (900, 300)):
                across = left + (right - left) * (column + 0.5) / 1024
                up = bottom + (top - bottom) * (row + 0.5) / 1024
                centre = (
                    np.floor(128 * np.insert([across, up], normal, 0.51)) + 0.5
                ) / 128
                self.assertAlmostEqual(
                    picture.get_array()[row, column], weights @ centre, places=4
                )

    def test_a_slice_shows_density_and_pull_for_any_order_of_patches(self) -> None:
        path = self.solve("nested.h5", *NESTED)
        with h5py.File(path, "r+") as dump:
            for name in ("level", "corner"):
                dump["hierarchy"][name][:] = dump["hierarchy"][name][:][::-1]
            levels = dump["hierarchy/level"][:][:, None, None, None]
            dump["hierarchy/density"][:] = levels * np.ones((8, 8, 8))
            vector = np.array([2, -3, 6])[:, None, None, None] * np.ones((8, 8, 8))
            dump["results/direct/cpu/acceleration"][:] = levels[:, None] * vector
        figure = self.draw(path)
        density = panel(figure, "density").images[0].get_array()
        self.assertEqual((density[0, 0], density[512, 512]), (0, 2))
        pull = panel(figure, "|acceleration|").images[0].get_array()
        np.testing.assert_array_equal(pull, 7 * density)

    def test_a_composite_solve_shows_its_residual_by_cycle(self) -> None:
        report = self.folder / "report.json"
        flags = ("--scheme", "direct,composite", "--json", str(report))
        figure = self.draw(self.solve("nested.h5", *NESTED, *flags))
        np.testing.assert_array_equal(
            panel(figure, "max |residual|").lines[0].get_ydata(),
            json.loads(report.read_text())["results"][1]["residual_by_cycle"],
        )

    def test_a_composite_solve_without_a_source_or_a_result_is_drawn(self) -> None:
        path = self.solve("nested.h5", *NESTED)
        for density, exit_code in ((0, 0), (np.nan, 1)):
            with h5py.File(path, "r+") as file:
                file["hierarchy/density"][:] = density
            dump = self.folder / "dump.h5"
            flags = ["--backend", "cpu", "--repeat", "1", "--output", str(dump)]
            solved = subprocess.run(
                [PROGRAM, "--input", path, *flags], check=False, capture_output=True
            )
            self.assertEqual(solved.returncode, exit_code)
            self.assertEqual(self.main(dump), (0, f"{dump.with_suffix('.png')}\n"))

    def test_the_suites_hierarchies_get_a_picture(self) -> None:
        suite = self.folder / "suite.json"
        flags = ["--benchmark_filter=^nested/.*/root:32/", f"--benchmark_out={suite}"]
        commands: list[list[object]] = [
            [f"{PROGRAM}Bench", "--backend", "cpu", "--repeat", "1", *flags],
            [sys.executable, SCRIPTS / "plot-results", suite, "--images", self.folder],
        ]
        for command in commands:
            subprocess.run(list(map(str, command)), check=True, capture_output=True)
        pictures = [path.name for path in self.folder.glob("*.png")]
        self.assertEqual(pictures, ["hierarchies.png"])

    def test_a_colour_bar_puts_no_exponent_beside_the_title(self) -> None:
        path = self.solve("nested.h5", *NESTED)
        with h5py.File(path, "r+") as dump:
            computed = dump["results/direct/cpu/potential"][:]
            dump["analytic/potential"][:] = computed * (1 + 1e-6)
        figure = self.draw(path)
        figure.draw_without_rendering()
        self.assertEqual(figure.axes[-1].yaxis.get_offset_text().get_text(), "")

    def test_reports_stand_side_by_side_whatever_their_names(self) -> None:
        paths = [
            self.solve(r"_$\nothing$ é.json", "-n", "1"),
            self.solve("b.json", *NESTED, "--patch-size", "16"),
        ]
        results = [
            result
            for path in paths
            for result in json.loads(path.read_text())["results"]
        ]
        axes = self.draw(*paths).axes[0]
        self.assertEqual(
            [label.get_text() for label in axes.get_legend().get_texts()],
            [f"{paths[0]}, patches of 8³ cells", f"{paths[1]}, patches of 16³ cells"],
        )
        np.testing.assert_allclose(
            [bar.get_width() for bar in axes.patches],
            [each["compute_ns_per_patch"] for each in results],
        )
        picture = self.folder / "new" / "times.png"
        self.assertEqual(self.main(*paths, "-o", picture), (0, f"{picture}\n"))
        self.assertEqual(picture.read_bytes()[:4], b"\x89PNG")

    def test_bad_input_gets_one_line_and_loses_nothing(self) -> None:
        dump = self.solve("nested.h5", *NESTED)
        before = dump.read_bytes()
        (self.folder / "cut.h5").write_bytes(before[:5000])
        (self.folder / "list.json").write_text("[1]")
        (self.folder / "newer.json").write_text('{"format_version": 2}')
        cases: dict[str, tuple[object, ...]] = {
            "No such file": (self.folder / "absent.h5",),
            "truncated": (self.folder / "cut.h5",),
            "neither a dump": (self.folder / "list.json",),
            "format version is 2": (self.folder / "newer.json",),
            "outside the domain": (dump, "--at", 2),
            "no result": (dump, "--scheme", "sor"),
            "drawn alone": (dump, dump),
            "is an input": (dump, "-o", dump),
        }
        for cause, arguments in cases.items():
            code, message = self.main(*arguments)
            self.assertEqual((code, message.count("\n")), (2, 1), message)
            self.assertIn(cause, message)
        self.assertTrue(dump.read_bytes() == before)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
