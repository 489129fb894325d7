"""The quick `Collider`, for open ground: a prop's outermost points against the ground's heights.

It sees no wall, no other prop, and no ridge between those points. So it only brings a prop near to
its rest, at a tenth of the cost, and the exact one ends the work.
"""

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.ragged import expand, group_max
from ..surfaces.geometry import Geometry
from .descent import Contacts, Phase, Poses, Step, rotations

PHASES = (Phase(clearance=0, stride=0.5, stillness=2e-3, most_steps=60, is_last=True),)
_NEAR = 0.15  # radii: a point that is higher over the ground is no contact
_PROBE = 1e-4  # metres, between the heights that give a slope


class Roller:
    def __init__(
        self, ground: Geometry, metre: float, points: Floats, counts: Ints, radius: Floats
    ) -> None:
        """`points` (3, all) are from each prop's centre of mass, and `counts` are those of each."""
        self._ground = ground
        self._metre = metre
        self._points = points
        self._counts = counts
        self._first = np.cumsum(counts) - counts
        self._radius = radius
        self.has_strayed = np.zeros(len(counts), bool)

    def _heights(self, x: Floats, y: Floats) -> Floats:
        return self._ground.heights(x * self._metre, y * self._metre) / self._metre

    def advance(self, rows: Ints, poses: Poses, motion: Floats, clearance: Floats) -> Step:
        turn = rotations(motion[:, 3:]) @ poses.turn
        centre = poses.centre + motion[:, :3]
        counts = self._counts[rows]
        owner, point = expand(self._first[rows], counts)
        turns = turn.transpose(1, 2, 0).repeat(counts, 2)
        x, y, z = np.einsum("ijn,jn->in", turns, self._points.take(point, 1)) + centre.T.repeat(
            counts, 1
        )
        ground = self._heights(x, y)
        is_off = np.bincount(owner, np.isnan(ground), len(rows)) > 0
        lift = np.where(is_off, 0, group_max(owner, ground - z, len(rows)) + clearance)
        centre[:, 2] += lift
        z += lift.repeat(counts)

        radius = self._radius[rows]
        near = np.flatnonzero(z - ground < (_NEAR * radius).repeat(counts))
        x, y, z, ground = x[near], y[near], z[near], ground[near]
        rises = self._heights(x + _PROBE, y) - ground, self._heights(x, y + _PROBE) - ground
        normal = np.column_stack([*-np.nan_to_num(rises), np.full(len(near), _PROBE)])
        normal /= np.linalg.norm(normal, axis=1, keepdims=True)
        contacts = Contacts(
            owner[near], np.column_stack([x, y, z]), normal, (z - ground) * normal[:, 2]
        )
        nothing = np.zeros(len(rows), bool)
        # A leap is a step, a brink or another storey, which is not for this collider.
        is_stray = is_off | (abs(lift) > radius / 2)
        self.has_strayed[rows[is_stray]] = True
        return Step(Poses(turn, centre), contacts, nothing, nothing, is_stray)
