"""Joins the parts of a body that periodic faces have cut."""

from dataclasses import dataclass

import numpy as np

from ._codes.record import Known, Unknown
from ._datasets import box_size, low_corner, refusal
from ._types import Integers, Values
from ._units import Dataset


@dataclass(frozen=True)
class Wrapping:
    """A body lies whole in the box that starts at `seam`, and it has its middle at `centre`."""

    low: Values  # of the dataset's box
    period: Values  # 0 along an axis that has none
    seam: Values
    centre: Values

    def periods_to_join(self, points: Values) -> Integers:
        return ((points < self.seam) & (self.seam > self.low)).astype(np.int64)

    def joined(self, points: Values) -> Values:
        return points + self.period * self.periods_to_join(points)

    def nearest(self, points: Values) -> Values:
        """Their images that are nearest to the body. Empty space lies beyond a box that holds it."""
        if not self.period.any():
            return points
        wraps = (self.seam > self.low) | (self.low <= points) & (
            points < self.low + self.period
        )
        away = (points - self.centre) / np.where(self.period > 0, self.period, np.inf)
        images: Values = points - wraps * self.period * np.rint(away)
        return images


def _widest_gap(centres: Values, widths: Values) -> tuple[float, float]:
    """Its length and its middle."""
    order = np.argsort(lows := centres - widths / 2)
    reached = np.maximum.accumulate((centres + widths / 2)[order])[:-1]
    gaps = lows[order[1:]] - reached
    widest = gaps.argmax()
    return gaps[widest], reached[widest] + gaps[widest] / 2


def wrapping_of(
    ds: Dataset,
    faces: Known[tuple[str, ...]] | Unknown,
    centres: Values,
    widths: Values,
) -> Wrapping:
    """Of cells and points, in the shape (n, 3). It puts the body's widest gap outside."""
    low, size = low_corner(ds), box_size(ds)
    is_known = isinstance(faces, Known)
    periodic = (
        np.equal(faces.value[::2], "periodic")
        if isinstance(faces, Known)
        else ds.periodicity
    )
    seam, centre = low.copy(), low + size / 2
    for axis in np.flatnonzero(periodic) if len(centres) else ():
        along, half = centres[:, axis], widths[:, axis] / 2
        first, end = (along - half).min(), (along + half).max()
        centre[axis] = (first + end) / 2
        if len(along) == 1 or end - first <= size[axis] / 2:
            continue
        gap, middle = _widest_gap(along, 2 * half)
        if gap <= (1 + 1e-6) * size[axis] - (end - first):
            continue
        if isinstance(faces, Unknown):
            raise refusal(
                ds,
                f"give faces, since a periodic one would join the object, and {faces.reason}",
            )
        seam[axis], centre[axis] = middle, middle + size[axis] / 2
    return Wrapping(low, size * periodic * is_known, seam, centre)
