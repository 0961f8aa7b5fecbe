#!/usr/bin/env python3
"""Draws what suits the file: a batch's dump, a hierarchy's dump, or JSON reports side by side."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped, import-not-found, unused-ignore]
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

Values = NDArray[Any]
Panel = tuple[str, Values, str, Normalize]  # a title, an image, its colours and scale

JSON_VERSIONS = (1,)
DUMP_VERSIONS = (1, 2)
AXES = "xyz"
PIXELS = 1024


def require_version(version: Any, known: tuple[int, ...]) -> None:
    if version not in known:
        allowed = " or ".join(map(str, known))
        raise ValueError(f"its format version is {version}, and must be {allowed}")


def results_in(dump: h5py.File, wanted: argparse.Namespace) -> dict[str, h5py.Group]:
    """The chosen results by name: composite, then direct, and the GPU before the CPU."""
    results = {
        f"{scheme} on the {backend.upper()}": group
        for scheme, backends in sorted(dump["results"].items())
        for backend, group in sorted(backends.items(), reverse=True)
        if wanted.scheme in (None, scheme) and wanted.backend in (None, backend)
    }
    if not results:
        raise ValueError("it holds no result of that scheme and backend")
    return results


def radial_profiles(
    dump: h5py.File, wanted: argparse.Namespace
) -> tuple[Values, dict[str, Values]]:
    """Patch 0's radii and potentials. The first potential is the one to compare with."""
    results = results_in(dump, wanted)
    if "profile" in dump:
        computed = {
            name: result["radial_potential"][:] for name, result in results.items()
        }
        return dump["profile/radius"][:], {
            "analytic": dump["profile/analytic"][:],
            **computed,
        }
    cubes = {name: result["potential"][0] for name, result in results.items()}
    shape = next(iter(cubes.values())).shape
    offsets = (np.indices(shape) - (shape[0] - 1) / 2) * dump.attrs["cell_size"]
    return np.linalg.norm(offsets, axis=0).ravel(), {
        n: cube.ravel() for n, cube in cubes.items()
    }


def draw_batch(dump: h5py.File, wanted: argparse.Namespace) -> Figure:
    radius, potentials = radial_profiles(dump, wanted)
    (reference_name, reference), *others = potentials.items()
    figure = Figure(figsize=(7, 6.5), layout="constrained")
    upper = figure.add_subplot(
        2 if others else 1, 1, 1, title="Patch 0", ylabel="potential"
    )
    lower = figure.add_subplot(2, 1, 2, sharex=upper) if others else upper
    for index, (name, potential) in enumerate(others):
        # The results agree, so later ones are drawn smaller to leave earlier ones visible.
        size = (11 if "profile" in dump else 5) * 0.75**index
        upper.plot(radius, potential, "o", markersize=size, label=name)
        with np.errstate(all="ignore"):
            lower.plot(radius, np.abs(potential / reference - 1), "o", markersize=size)
        lower.set(ylabel=f"|potential / {reference_name.split()[0]} - 1|")
    upper.plot(
        radius, reference, "k+", markersize=3, markeredgewidth=0.6, label=reference_name
    )
    upper.legend()
    if others and lower.dataLim.ymax > 0:
        lower.set_yscale("log", nonpositive="mask")
    lower.set(xlabel="distance from the patch's centre")
    return figure


class Slice:
    """The boxes that a plane cuts, coarse to fine, and the window in which they are seen."""

    def __init__(
        self, dump: h5py.File, normal: int, position: float | None, zoom: float
    ) -> None:
        mesh = dump["hierarchy"]
        levels, corners = mesh["level"][:], mesh["corner"][:]
        ends = mesh["end"][:] if "end" in mesh else corners + mesh["density"].shape[-1]
        self.extents = ends - corners
        self.starts = np.append(0, self.extents.prod(axis=1).cumsum())
        ratios = mesh["ratios"][:] if "ratios" in mesh else np.full(levels.max(), 2)
        root_widths = np.broadcast_to(dump.attrs["root_cell_size"], 3)
        widths = root_widths / np.cumprod([1.0, *ratios])[levels, None]
        origin = mesh["origin"][:] if "origin" in mesh else np.zeros(3)
        low = origin + corners * widths

        finest = (low + widths / 2)[levels == levels.max()]
        focus = finest[np.abs(finest - np.median(finest, axis=0)).sum(axis=1).argmin()]
        self.normal = normal
        self.position = focus[normal] if position is None else position

        depth = (self.position - origin[normal]) / widths[:, normal]
        layers = np.floor(depth) - corners[:, normal]
        cut = np.flatnonzero((layers >= 0) & (layers < self.extents[:, normal]))
        self.rows = cut[np.argsort(levels[cut], kind="stable")]
        if len(self.rows) == 0:
            raise ValueError(
                f"the plane {AXES[normal]} = {position} lies outside the domain"
            )
        self.layers = layers[self.rows].astype(int)
        self.levels = levels[self.rows]
        self.low, self.widths, self.cells = (
            np.delete(values[self.rows], normal, axis=1)
            for values in (low, widths, self.extents)
        )

        first = np.delete(origin, normal)
        domain = np.delete(mesh["root_cells"][:] * root_widths, normal)
        self.size = domain / zoom
        self.origin = np.clip(
            np.delete(focus, normal) - self.size / 2, first, first + domain - self.size
        )

    def values(self, field: h5py.Dataset, row: int) -> Values:
        """One box of a field, as [components][z][y][x]."""
        if field.ndim > 1:
            stored = field[row]
        else:
            first, end = self.starts[row : row + 2] * (field.size // self.starts[-1])
            stored = field[first:end]
        return np.reshape(stored, (-1, *self.extents[row, ::-1]))

    def image(self, field: h5py.Dataset) -> Values:
        """Each pixel takes the finest cell under its centre, or its vector's length."""
        centres = (
            self.origin[:, None]
            + self.size[:, None] * (np.arange(PIXELS) + 0.5) / PIXELS
        )
        image = np.full((PIXELS, PIXELS), np.nan)
        for at, row in enumerate(self.rows):
            cells = np.floor(
                (centres - self.low[at, :, None]) / self.widths[at, :, None]
            )
            across, up = map(
                np.flatnonzero, (cells >= 0) & (cells < self.cells[at, :, None])
            )
            parts = self.values(field, row).take(self.layers[at], axis=-1 - self.normal)
            plane = (
                parts[0]
                if len(parts) == 1
                else np.linalg.norm(parts.astype(float), axis=0)
            )
            chosen = np.ix_(cells[1, up].astype(int), cells[0, across].astype(int))
            image[np.ix_(up, across)] = plane[chosen]
        return image

    def draw(
        self, axes: Axes, image: Values, colours: str, norm: Normalize
    ) -> AxesImage:
        (left, bottom), (right, top) = self.origin, self.origin + self.size
        sides = self.cells * self.widths
        squares = self.low[:, None] + sides[:, None] * [
            (0, 0),
            (1, 0),
            (1, 1),
            (0, 1),
        ]
        # Small boxes get thin outlines, or they would hide the picture.
        widths = np.minimum(0.5, 12 * sides.min(axis=1) / self.size.max())
        outlines = PolyCollection(
            list(squares), facecolor="none", edgecolor="black", alpha=0.6
        )
        outlines.set_linewidth(widths)
        axes.add_collection(outlines)
        across, up = np.delete(list(AXES), self.normal)
        axes.set(xlim=(left, right), ylim=(bottom, top), xlabel=across, ylabel=up)
        return axes.imshow(
            image, colours, norm, origin="lower", extent=(left, right, bottom, top)
        )


def finite_range(values: Values) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (finite.min(), finite.max()) if finite.size else (0, 1)


def magnitude_scale(values: Values) -> Normalize:
    """Logarithmic if the values span a factor of 100, down to 1e-8 of the largest."""
    low, high = finite_range(values)
    if low < 0 or high <= 100 * low or high == 0:
        return Normalize(low, high)
    return LogNorm(
        max(finite_range(values[values > 0])[0], 1e-8 * high), high, clip=True
    )


def slice_panels(dump: h5py.File, result: h5py.Group, plane: Slice) -> list[Panel]:
    density = plane.image(dump["hierarchy/density"])
    potential = plane.image(result["potential"])
    pull = plane.image(result["acceleration"])
    of_gas = ", without the particles" if "particles" in dump else ""
    panels = [
        (f"density{of_gas}", density, "inferno", magnitude_scale(density)),
        ("potential", potential, "viridis", Normalize(*finite_range(potential))),
        ("|acceleration|", pull, "cividis", magnitude_scale(pull)),
    ]
    for group, word in (("expected", "stored"), ("analytic", "analytic")):
        if group in dump:
            reference = plane.image(dump[group]["potential"])
            difference = (potential - reference) / (
                finite_range(np.abs(reference))[1] or 1
            )
            most = finite_range(np.abs(difference))[1] or np.finfo(float).eps
            title = f"(potential - {word}) / max |{word}|"
            panels.append((title, difference, "RdBu_r", Normalize(-most, most)))
    return panels


def draw_residuals(axes: Axes, residuals: dict[str, Values]) -> None:
    for (name, values), marker in zip(residuals.items(), "o+", strict=False):
        axes.plot(values, marker=marker, label=name)
    if axes.dataLim.ymax > 0:
        axes.set_yscale("log", nonpositive="mask")
    axes.set(title="max |residual| / max |source|", xlabel="cycle", box_aspect=1)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend()


def draw_hierarchy(dump: h5py.File, wanted: argparse.Namespace) -> Figure:
    results = results_in(dump, wanted)
    name, result = next(iter(results.items()))
    plane = Slice(dump, AXES.index(wanted.axis), wanted.at, wanted.zoom)
    panels = slice_panels(dump, result, plane)
    residuals = {
        label: each["residual_by_cycle"][:]
        for label, each in results.items()
        if "residual_by_cycle" in each
    }
    count = len(panels) + bool(residuals)
    rows, columns = (2, 2) if count == 4 else ((count + 2) // 3, 3)
    figure = Figure(figsize=(5.4 * columns, 0.4 + 4.5 * rows), layout="constrained")
    for place, (title, values, colours, norm) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, place, title=title)
        picture = plane.draw(axes, values, colours, norm)
        # A shared exponent above the bar would run into the title of a narrow panel.
        labels = None if isinstance(norm, LogNorm) else "%g"
        figure.colorbar(picture, ax=axes, format=labels)
    if residuals:
        draw_residuals(figure.add_subplot(rows, columns, count), residuals)
    position = f"{wanted.axis} = {plane.position:.4g}"
    figure.suptitle(f"{name}, levels 0 to {plane.levels[-1]}, at {position}")
    return figure


def read_timings(
    path: Path, wanted: argparse.Namespace
) -> tuple[str, dict[str, float]]:
    """The report's name in the legend, and its time a patch in each row."""
    report = json.loads(path.read_text(encoding="utf-8-sig"))
    require_version(report["format_version"], JSON_VERSIONS)
    timings = {}
    for result in report["results"]:
        scheme, backend = result["scheme"], result["backend"]
        if wanted.scheme in (None, scheme) and wanted.backend in (None, backend):
            compute = result["compute_ns_per_patch"]
            total = result["total_ns_per_patch"]
            timings[f"{scheme}, {backend.upper()}"] = compute
            work = ", potential alone" if result.get("levels") else ""
            if backend == "gpu":
                timings[f"{scheme}, GPU with transfers{work}"] = total
            elif report.get("device") and total != compute:
                timings[f"{scheme}, CPU{work}"] = total
    if not any(timings.values()):
        raise ValueError("it holds no timing of that scheme and backend")
    side = report["settings"]["patch_size"]
    name = f"{path}, patches of {side}³ cells" if side else f"{path}, boxes"
    return name, {row: time for row, time in timings.items() if time}


def draw_timings(reports: dict[str, dict[str, float]]) -> Figure:
    rows = sorted({row for timings in reports.values() for row in timings})
    times = [time for timings in reports.values() for time in timings.values()]
    height = 0.8 / len(reports)
    figure = Figure(
        figsize=(8, 1.5 + len(rows) * (0.15 + 0.2 * len(reports))), layout="constrained"
    )
    axes = figure.subplots()
    groups = []
    for index, timings in enumerate(reports.values()):
        places = [rows.index(row) - 0.4 + (index + 0.5) * height for row in timings]
        groups.append(axes.barh(places, list(timings.values()), height, log=True))
        axes.bar_label(
            groups[-1],
            [f"{time:,.{int(time < 100)}f}" for time in timings.values()],
            padding=3,
        )
    axes.set_yticks(range(len(rows)), rows)
    axes.set(xlabel="nanoseconds a patch", xlim=(min(times) / 5, max(times) * 3))
    axes.invert_yaxis()
    legend = axes.legend(
        groups, [""] * len(groups), loc="lower left", bbox_to_anchor=(0, 1)
    )
    for label, name in zip(legend.get_texts(), reports, strict=True):
        label.set(text=name, parse_math=False)  # a name may hold $, or start with _
    return figure


def draw(wanted: argparse.Namespace) -> Figure:
    reports = {}
    for path in wanted.files:
        try:
            if not h5py.is_hdf5(path):
                name, timings = read_timings(path, wanted)
                reports[name] = timings
                continue
            if len(wanted.files) > 1:
                raise ValueError(
                    "a dump is drawn alone; only JSON reports go side by side"
                )
            with h5py.File(path) as dump:
                if "results" not in dump:
                    raise ValueError(
                        "it holds no results; PoissonGravity --output writes a dump"
                    )
                require_version(dump.attrs["format_version"], DUMP_VERSIONS)
                return (draw_hierarchy if "hierarchy" in dump else draw_batch)(
                    dump, wanted
                )
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError) as error:
            cause = f"neither a dump nor a JSON report of PoissonGravity ({error})"
            raise ValueError(f"{path}: {cause}") from error
        except (OSError, ValueError) as error:
            raise ValueError(
                f"{path}: {getattr(error, 'strerror', None) or error}"
            ) from error
    return draw_timings(reports)


def save(figure: Figure, path: Path) -> None:
    """Leaves an earlier picture whole if this one cannot be written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        figure.savefig(draft, format=path.suffix[1:] or "png", dpi=100)
        draft.replace(path)


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument(
        "-o", "--output", type=Path, help="default: the first FILE, ending in .png"
    )
    parser.add_argument(
        "--scheme",
        choices=("sor", "mg", "direct", "composite"),
        help="draw only this scheme",
    )
    parser.add_argument(
        "--backend", choices=("cpu", "gpu"), help="draw only this backend"
    )
    parser.add_argument(
        "--axis", choices=tuple(AXES), default="z", help="the slice's normal"
    )
    parser.add_argument(
        "--at", type=float, help="its position; default: amid the finest level"
    )
    parser.add_argument(
        "--zoom", type=float, default=1, help="magnify around the finest level"
    )
    wanted = parser.parse_args(arguments)
    if not 1 <= wanted.zoom < np.inf:
        parser.error("--zoom must be a finite number, at least 1")
    return wanted


def main(arguments: list[str] | None = None) -> int:
    wanted = parse(arguments)
    try:
        figure = draw(wanted)
        output = wanted.output or wanted.files[0].with_suffix(".png")
        if output.exists() and any(output.samefile(path) for path in wanted.files):
            raise ValueError(f"{output} is an input; name another file with -o")
        save(figure, output)
    except (OSError, ValueError) as error:
        print(f"plot: {error}", file=sys.stderr)
        return 3 if isinstance(error, OSError) else 2
    print(output)
    return 0


if __name__ == "__main__":
    sys.exit(main())
