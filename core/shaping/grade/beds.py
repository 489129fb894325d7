"""Beds: the surfaces that graded ground is to lie against."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ..graphs import one_of_each
from ..options import Grading
from ..plane import areas, convex_hull, cross, dot, length, to_the_left, unit
from ..sheets import Sheet
from ..tolerances import STEEPEST_UNDERSIDE, WELD

_STEPS_ROUND_A_CORNER = 4
_LONGEST_MITRE = 3.0  # times the width
_SHEET_SHARE = 0.9
_THIN = 8.0  # length over mean width


class Bed(NamedTuple):
    sheet: Sheet  # welded, and anticlockwise from above
    grading: Grading  # its margin is what is still to be added to the sheet


class Work(NamedTuple):
    """One building or road, as the ground sees it."""

    kind: str  # "pad" or "road"
    underside: Sheet  # welded, and anticlockwise from above; a pad's has its margin
    depth: float  # of the bed under that
    grading: Grading  # its margin is what is still to be added to the underside

    @property
    def bed(self) -> Bed:
        return Bed(self.underside.raised(-self.depth), self.grading)

    @property
    def lift(self) -> float:
        """The part of its depth that nobody asked for, and that so counts as a gap."""
        return self.depth if self.grading.offset is None else 0.0

    @property
    def cover(self) -> Sheet:
        """The bed with its margin, in triangles that may overlap."""
        sheet = self.underside
        if not self.grading.margin:
            return sheet
        start, end = sheet.vertices[sheet.edges.ends[sheet.edges.triangles[:, 1] < 0].T]
        ahead, left = np.zeros((2, *start.shape))
        ahead[:, :2] = self.grading.margin * unit(end - start)
        left[:, :2] = to_the_left(ahead)
        quads = np.stack([start - ahead, start - ahead - left, end + ahead - left, end + ahead], 1)
        triangles = np.arange(4 * len(quads)).reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]]
        return Sheet.joined([sheet, Sheet(quads.reshape(-1, 3), triangles.reshape(-1, 3))])


class Beds(NamedTuple):
    """Several beds as one sheet. The arrays are (beds,), but for `owner`."""

    sheet: Sheet
    owner: Ints  # (triangles,): the bed that each belongs to
    cuts: Flags
    fills: Flags
    margin: Floats
    slope: Floats  # of the banks
    reach: Floats  # beyond the margin; infinite where it is automatic

    @staticmethod
    def of(beds: Sequence[Bed]) -> "Beds":
        gradings = [bed.grading for bed in beds]
        return Beds(
            Sheet.joined([bed.sheet for bed in beds]),
            np.repeat(np.arange(len(beds)), [len(bed.sheet.triangles) for bed in beds]),
            np.array([each.mode != "fill" for each in gradings]),
            np.array([each.mode != "cut" for each in gradings]),
            np.array([each.margin for each in gradings], float),
            np.tan(np.radians([each.bank for each in gradings])),
            np.array([np.inf if each.reach is None else each.reach for each in gradings]),
        )


def is_sheet(thing: Sheet) -> bool:
    """Whether it has no thickness: nearly all of its area is gentle, and faces one way."""
    corners = thing.corners
    area = areas(corners)
    if abs(area.sum()) <= _SHEET_SHARE * abs(area).sum():
        return False
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    gentle = normals[length(normals) <= STEEPEST_UNDERSIDE * abs(normals[:, 2])]
    one_way = abs(np.sign(gentle[:, 2]) @ np.linalg.norm(gentle, axis=1))
    return bool(one_way > _SHEET_SHARE * np.linalg.norm(normals, axis=1).sum())


def pad_under(vertices: Floats, margin: float) -> Sheet | None:
    """A level pad at a building's lowest point, round its lower half. None if that has no area."""
    z = vertices[:, 2]
    outline = convex_hull(vertices[z <= (z.min() + z.max()) / 2 + WELD])
    if margin > WELD:
        outline = _widened(outline, margin)
    rim = np.arange(len(outline))
    points = np.concatenate([outline, outline.mean(0, keepdims=True)])
    fan = np.column_stack([rim, np.roll(rim, -1), np.full(len(rim), len(rim))])
    pad = Sheet(np.column_stack([points, np.full(len(points), z.min())]), fan)
    return pad if areas(pad.corners).sum() > WELD else None


def _widened(outline: Floats, margin: float) -> Floats:
    """A convex outline (k, 2), grown all round, with rounded corners."""
    outward = -to_the_left(unit(np.roll(outline, -1, 0) - outline))
    if not outward.any():  # a single point
        outward = np.array([[1.0, 0.0], [-1.0, 0.0]])
    arriving = np.roll(outward, 1, 0)
    turn = np.arctan2(abs(cross(arriving, outward)), dot(arriving, outward))
    angles = np.arctan2(arriving[:, 1:], arriving[:, :1]) + np.outer(
        turn, np.linspace(0, 1, _STEPS_ROUND_A_CORNER + 1)
    )
    points = (outline[:, None] + margin * np.stack([np.cos(angles), np.sin(angles)], -1)).reshape(
        -1, 2
    )
    return points[length(points - np.roll(points, 1, 0)) > 10 * WELD]


def ribbon(vertices: Floats, edges: Ints, tilts: Floats, width: float) -> Sheet:
    """A strip along edges (m, 2), banked by `tilts` (n,) in radians.

    Its vertices 2 i and 2 i + 1 are to the left and the right of vertex i.
    """
    headings = unit(vertices[edges[:, 1]] - vertices[edges[:, 0]])
    # The edges at a vertex may run either way. The last of them decides which way is forward.
    last_edge, last_end = np.divmod(one_of_each(edges.ravel()), 2)
    reference = np.zeros((len(vertices), 2))
    reference[: len(last_edge)] = headings[last_edge]
    is_last = last_edge[edges] == np.arange(len(edges))[:, None]
    is_forward = is_last | (last_end[edges] != (0, 1))
    aligned = np.where(is_forward[..., None], headings[:, None], -headings[:, None]).reshape(-1, 2)
    total = [np.bincount(edges.ravel(), aligned[:, axis], len(vertices)) for axis in range(2)]
    forward = unit(np.column_stack(total))
    mitre = 1 / np.maximum(dot(forward, reference), 1 / _LONGEST_MITRE)

    sideways = to_the_left(forward) * (mitre * np.cos(tilts))[:, None]
    half = width / 2 * np.column_stack([sideways, np.sin(tilts)])
    points = np.stack([vertices + half, vertices - half], 1).reshape(-1, 3)
    left = 2 * edges + ~is_forward
    right = 2 * edges + is_forward
    quads = np.column_stack([right[:, 0], right[:, 1], left[:, 1], left[:, 0]])
    return Sheet(points, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def is_long_and_thin(thing: Sheet, long: float) -> bool:
    """Whether it runs a `long` way over the ground and covers little of it, as a road or a wall."""
    if not (len(thing.vertices) and np.isfinite(thing.vertices).all()):
        return False
    extent = np.ptp(thing.vertices, axis=0)
    span = float(length(extent))
    area = areas(thing.corners)
    covered = max(area[area > 0].sum(), -area[area < 0].sum())
    return bool(span > max(long, 2 * extent[2]) and span**2 > _THIN * covered)
