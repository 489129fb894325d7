"""Sliding: props that are read once, and then seated at one place after another."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core import TerrainSnapError
from ...core.numeric.arrays import Flags, Floats
from ...core.numeric.matrices import identities, inverses, turn_sizes
from ...core.report import Item, Report
from ...core.seating.props import Seats, rows_of
from ...core.seating.settings import ORIGIN, Settings
from ...core.surfaces.geometry import Geometry
from ..read.evaluation import update
from ..read.meshes import ObjectFields
from ..read.props import read_level
from ..write.transforms import Mover, why_held
from .snap import NO_GROUND, Moves, positions

_LEAST_TURN = 1e-6
_ARRIVED = 2e-3


class Slide:
    """The props keep their spacing about `centre`, as seen from above."""

    def __init__(
        self,
        objects: list[Any],
        terrain: list[Any],
        surface: Geometry,
        settings: Settings,
    ) -> None:
        with read_level(objects, terrain, settings) as level:
            self._level, self._surface = level, surface
            self._mover = Mover(level.objects, level.props.frame, settings.shift_keyframes)
        props, count = level.props, len(level.objects)
        anywhere = Moves(
            np.arange(count),
            np.tile([1.0, 2.0, 3.0], (count, 1)),
            identities(count),
            np.zeros(count, bool),
        )
        level.skipped = self._mover.obstacles(*anywhere) | level.skipped
        self._rows = np.delete(anywhere.rows, list(level.skipped))
        if not len(self._rows):
            row, reason = next(iter(level.skipped.items()))
            raise TerrainSnapError(f'"{level.objects[row].name}" cannot slide: {reason}.')
        # The rotation in each parent's frame, without its scale.
        left, _, right = np.linalg.svd(props.frame)
        self._axes = left @ right
        self._feet = self._foot_heights()
        self.centre = np.append(props.origin[self._rows, :2].mean(0), self._feet[self._rows].mean())
        self._targets = props.origin.copy()
        self._missed: Flags = np.zeros(count, bool)
        self._held: dict[int, str] = {}

    def _foot_heights(self) -> Floats:
        """The height of the ground that each prop would be seated on as it stands."""
        props = self._level.props
        feet = props.origin[:, 2] - props.rule["offset"]
        solid = np.flatnonzero((props.shape >= 0) & (props.rule["contact"] != ORIGIN))
        feet[solid] += self._level.shapes.boxes(props.shape[solid], props.linear[solid])[0][:, 2]
        # A pile keeps its order.
        return np.full_like(feet, feet[self._rows].min()) if self._level.stack else feet

    def move_to(self, centre: ArrayLike, angle: float) -> None:
        """Turned by `angle` about world Z. The centre's height chooses among layers of ground."""
        props, target = self._level.props, np.asarray(centre, float)
        if not (np.isfinite(target).all() and np.isfinite(angle)):
            raise TerrainSnapError("Expected a finite location and angle to slide to.")
        cosine, sine = np.cos(angle), np.sin(angle)
        spin = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
        turn = self._axes.transpose(0, 2, 1) @ spin @ self._axes
        origin = (props.origin - self.centre) @ spin.T + target
        origin[:, 2] = props.origin[:, 2] - self._feet + target[2]
        linear = props.frame @ turn @ inverses(props.frame) @ props.linear
        seats = self._level.seats(self._surface, props._replace(origin=origin, linear=linear))
        self._missed = np.isnan(seats.shift[:, 2])
        self._targets = origin + np.nan_to_num(seats.shift)
        self._write(Seats(self._targets - props.origin, seats.turn @ turn, seats.linear))

    def _write(self, seats: Seats) -> None:
        shift, turn, _ = rows_of(seats, self._rows)
        moves = Moves(self._rows, shift, turn, turn_sizes(turn) > _LEAST_TURN)
        self._held = self._mover.obstacles(*moves)
        held = np.isin(self._rows, list(self._held))
        self._mover.restore(self._rows[held])
        self._mover.move(*rows_of(moves, ~held))

    def restore(self) -> None:
        self._mover.restore()
        update()

    def finish(self) -> Report:
        """Puts back the props that did not arrive, and tells what became of each."""
        level, before = self._level, self._level.props.origin
        update()
        actual = ObjectFields(level.objects).world_matrices()[:, :3, 3]
        allowed = _ARRIVED + 1e-6 * abs(self._targets).max(1)
        astray = np.flatnonzero(~(abs(actual - self._targets).max(1) <= allowed))
        self._mover.restore(astray)
        update()
        skipped = {row: why_held(level.objects[row]) for row in astray.tolist()}
        skipped |= self._held | level.skipped
        after = self._targets.copy()
        after[list(skipped)] = before[list(skipped)]
        distances = np.linalg.norm(np.nan_to_num(after - before), axis=1).tolist()
        items = []
        for row, places in enumerate(zip(positions(before), positions(after), strict=True)):
            status, reason = ("missed", NO_GROUND) if self._missed[row] else ("moved", "")
            if row in skipped:
                status, reason = "skipped", skipped[row]
            items.append(Item(level.objects[row].name, status, reason, *places, distances[row]))
        return Report("slide", items)
