"""Following rays from cell to cell of an unbroken grid, with their exact height over the ground."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...numeric.arrays import Floats, Ints
from .paths import Paths

_MOST_STEPS = 24
_FEWEST_RAYS = 200  # for fewer, a step costs more than it saves
_TINY = 1e-200

# 1 where the cell to the north-east of a sample is split NW-SE, else 0. One number is for all.
Splits = int | NDArray[np.int8]


def splits_at(nw_se: Splits, node: Ints) -> Splits:
    """Those of the sample numbers `node` (n,)."""
    return nw_se if isinstance(nw_se, int) else nw_se.take(node)


class _Profile(NamedTuple):
    """Rays' heights over the ground within one cell: two straight pieces. All are (rays,)."""

    to_diagonal: Floats  # the distance to the bend between the pieces
    to_exit: Floats
    at_entry: Floats
    at_diagonal: Floats
    at_exit: Floats

    def distance_to(self, gap: float) -> Floats:
        """Where each first comes down to the `gap`; infinite if that is not within the cell."""
        first_drop = np.maximum(self.at_entry - self.at_diagonal, _TINY)
        second_drop = np.maximum(self.at_diagonal - self.at_exit, _TINY)
        on_first = self.to_diagonal * ((self.at_entry - gap) / first_drop)
        on_second = (self.to_exit - self.to_diagonal) * ((self.at_diagonal - gap) / second_drop)
        distance = self.to_diagonal + on_second
        distance[self.at_exit > gap] = np.inf
        distance = np.where(self.at_diagonal <= gap, on_first, distance)
        distance[self.at_entry <= gap] = 0
        return distance


class CellWalk:
    def __init__(self, samples: Floats, nw_se: Splits) -> None:
        """`samples` are [row, column], with no holes."""
        self._samples = samples.reshape(-1)
        self._rows = samples.shape[0] - 1
        self._columns = samples.shape[1] - 1
        self._nw_se = nw_se

    def passage(
        self, paths: Paths, start: Floats, end: Floats, slack: float
    ) -> tuple[Floats, Floats]:
        """Where rays (n,) come within `slack` of the ground, and where they are that far under it.

        For one that ends first, or is followed no further, these are where it stopped and `end`.
        """
        reached = start.copy()
        near = np.full(len(start), np.inf)
        beyond = end.copy()
        ray: Ints = np.arange(len(start))
        column, row = self._cells(*paths.places(start))
        for _ in range(_MOST_STEPS):
            if len(ray) < _FEWEST_RAYS:
                break
            east, north = paths.places(start)
            east -= column
            north -= row
            to_column = ((paths.east > 0) - east) / paths.east
            to_row = ((paths.north > 0) - north) / paths.north
            to_exit = np.maximum(np.minimum(np.minimum(to_column, to_row), end - start), 0)
            node = row * (self._columns + 1) + column
            profile = self._profile(paths, start, node, east, north, to_exit)

            lowest = np.minimum(np.minimum(profile.at_entry, profile.at_diagonal), profile.at_exit)
            touching = np.flatnonzero(lowest <= slack)
            own = ray.take(touching)
            entry = start.take(touching)
            profile = _Profile(*(values.take(touching) for values in profile))
            near[own] = np.minimum(near.take(own), entry + profile.distance_to(slack))
            beyond[own] = np.minimum(beyond.take(own), entry + profile.distance_to(-slack))
            start = start + to_exit
            reached[ray] = start

            is_sideways = to_column < to_row
            column = column + is_sideways * np.sign(paths.east).astype(np.int32)
            row = row + ~is_sideways * np.sign(paths.north).astype(np.int32)
            is_inside = (column >= 0) & (column < self._columns) & (row >= 0) & (row < self._rows)
            rest = np.flatnonzero((lowest > -slack) & (start < end) & is_inside)
            paths = paths.take(rest)
            ray = ray.take(rest)
            start = start.take(rest)
            end = end.take(rest)
            column = column.take(rest)
            row = row.take(rest)
        return np.minimum(near, reached), beyond

    def lone_triangles(self, paths: Paths, start: Floats, end: Floats, clearance: float) -> Ints:
        """The slot of the triangle that each stretch (n,) stays over, `clearance` cells inside.

        It is -1 where there is none.
        """
        east, north = paths.places((start + end) / 2)
        column, row = self._cells(east, north)
        east -= column
        north -= row
        node = row * (self._columns + 1) + column
        past_diagonal = north - abs(splits_at(self._nw_se, node) - east)
        half_length = (end - start) / 2
        reach_east = half_length * abs(paths.east) + clearance
        reach_north = half_length * abs(paths.north) + clearance
        is_lone = abs(past_diagonal) > reach_east + reach_north
        is_lone &= abs(east - 0.5) + reach_east < 0.5
        is_lone &= abs(north - 0.5) + reach_north < 0.5
        return np.where(is_lone, 2 * (node - row).astype(np.intp) + (past_diagonal > 0), -1)

    def _cells(self, column: Floats, row: Floats) -> tuple[Ints, Ints]:
        """The nearest cell to places that are less than a cell outside the grid."""
        return (
            np.minimum(column.astype(np.int32), self._columns - 1),
            np.minimum(row.astype(np.int32), self._rows - 1),
        )

    def _profile(
        self, paths: Paths, start: Floats, node: Ints, east: Floats, north: Floats, to_exit: Floats
    ) -> _Profile:
        """From the fractions `east` and `north` across the cells north-east of samples `node`."""
        mirrored = splits_at(self._nw_se, node)
        eastward = paths.east
        if np.any(mirrored):  # seen in a mirror, NW-SE is SW-NE
            east = mirrored + (1 - 2 * mirrored) * east
            eastward = (1 - 2 * mirrored) * eastward
        west_node = (node + mirrored).astype(np.intp)
        east_node = west_node + (1 - 2 * mirrored)
        north_samples = self._samples[self._columns + 1 :]
        south_west = paths.side * self._samples.take(west_node)
        south_east = paths.side * self._samples.take(east_node)
        north_west = paths.side * north_samples.take(west_node)
        north_east = paths.side * north_samples.take(east_node)

        # The gap over the plane of the southern half, and its change with distance.
        rise_east = south_east - south_west
        rise_north = north_east - south_east
        gap = paths.z + start * paths.up - south_west - rise_east * east - rise_north * north
        rate = paths.up - rise_east * eastward - rise_north * paths.north
        # The northern half folds away from that plane, in step with the way past the diagonal.
        fold = rise_north - (north_west - south_west)
        past = north - east
        passing = paths.north - eastward
        # fmax passes over the NaN of a ray that runs along the diagonal.
        to_diagonal = np.minimum(np.fmax(-past / passing, 0), to_exit)

        def gap_after(distance: Floats | float) -> Floats:
            return gap + rate * distance + fold * np.maximum(past + passing * distance, 0)

        return _Profile(
            to_diagonal, to_exit, gap_after(0.0), gap_after(to_diagonal), gap_after(to_exit)
        )
