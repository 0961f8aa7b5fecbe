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
        """Points in the box take their images that are nearest to the body. Beyond the box lies
        empty space, where a body that a face has cut lies at both ends.
        """
        if not self.period.any():
            return points
        periods = _periods_in(points - self.centre, self.period)
        in_box = (self.low <= points) & (points < self.low + self.period)
        periods = np.where(self.seam > self.low, periods.clip(-1, 0), periods * in_box)
        return np.asarray(points - self.period * periods)


def _periods_in(offsets: Values, period: Values) -> Values:
    return np.asarray(np.rint(offsets / np.where(period > 0, period, np.inf)))


def shortest(offsets: Values, period: Values) -> Values:
    """To the nearest image, along each axis whose period is not 0."""
    return offsets - period * _periods_in(offsets, period)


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
    if isinstance(faces, Known):
        periodic = np.equal(faces.value[::2], "periodic")
        period = size * periodic
    else:
        periodic, period = np.array(ds.periodicity), 0 * size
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
    return Wrapping(low, period, seam, centre)
