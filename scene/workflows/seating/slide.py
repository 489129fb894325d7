"""Sliding: props that are read once, and then seated at one place after another."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ....core import TerrainSnapError
from ....core.numeric.arrays import Floats
from ....core.numeric.matrices import identities, inverses, turn_sizes
from ....core.numeric.rows import rows_of
from ....core.seating.overlaps import bottoms_of, placed_meshes, world_boxes
from ....core.seating.props import Seats, seated, unseated
from ....core.seating.seater import failing_the_measure, seat_all
from ....core.seating.settings import ORIGIN
from ....core.seating.supports import measure_all
from ....core.surfaces.assembly import mesh_of
from ....core.surfaces.piercing import reciprocal, slab_interval
from ....core.surfaces.surface import Surface
from ...read.evaluation import update
from ...read.meshes import ObjectFields
from ...read.props.grouping import as_whole_objects
from ...read.props.prop_set import Task, read_props
from ...write.transforms import why_held
from ...write.writers import Moves, ObjectWriter
from .results import Result, Statuses
from .rounding import are_astray

_LEAST_TURN = 1e-6
_ANY_SHIFT = (1.0, 2.0, 3.0)


class Slide:
    """The props keep their spacing about `centre`, as seen from above."""

    def __init__(self, task: Task) -> None:
        with read_props(replace(task, roaming=True, adjust=as_whole_objects)) as found:
            self._found = found
            self._writer = ObjectWriter(found.objects, found.props, task.settings.shift_keyframes)
            self._statuses = Statuses(found, "moved")
        rows = found.usable
        anywhere = Moves(rows, np.tile(_ANY_SHIFT, (len(rows), 1)), identities(len(rows)), rows < 0)
        self._skipped = self._writer.obstacles(anywhere) | found.skipped
        self._rows = np.setdiff1d(rows, list(self._skipped))
        if not found.count:
            raise TerrainSnapError("All the selected props are ignored; untick Ignore in a rule.")
        if not len(self._rows):
            row, reason = next(iter(self._skipped.items()))
            raise TerrainSnapError(f'"{found.names[row]}" cannot slide: {reason}.')
        self._start = rows_of(found.props, self._rows)
        # The rotation in each parent's frame, without its scale.
        left, _, right = np.linalg.svd(self._start.frame)
        self._axes = left @ right
        self._feet = self._foot_heights()
        self.centre = np.append(self._start.origin[:, :2].mean(0), self._feet.mean())
        self._now = found.props
        self._seats: Seats = unseated(found.props)
        self._held: dict[int, str] = {}

    def _foot_heights(self) -> Floats:
        """The height of the ground that each prop would be seated on as it stands."""
        props = self._start
        touching = props._replace(shape=np.where(props.rule["contact"] == ORIGIN, -1, props.shape))
        feet = bottoms_of(self._found.shapes, touching) - props.rule["offset"]
        # A pile keeps its order.
        return np.full_like(feet, feet.min()) if props.rule["stack"].any() else feet

    def point_along(self, origin: Floats, direction: Floats) -> Floats | None:
        """Where a ray first meets anything that the props may stand on."""
        found = self._found
        carriers = np.arange(found.count, len(found.props.shape))
        low, high = world_boxes(found.shapes, rows_of(found.props, carriers))
        enter, leave = slab_interval(low.T, high.T, origin[:, None], reciprocal(direction)[:, None])
        crossed = carriers[(enter <= leave) & (found.props.shape[carriers] >= 0)]
        surfaces = [found.terrain.surface]
        if len(crossed):
            surfaces.append(Surface(mesh_of(placed_meshes(found.shapes, found.props, crossed))))
        hits = [each for surface in surfaces if (each := surface.raycast(origin, direction)).hit]
        return min(hits, key=lambda each: float(each.dist)).position if hits else None

    def move_to(self, centre: ArrayLike, angle: float) -> None:
        """Turned by `angle` about world Z. The centre's height chooses among layers of ground."""
        target = np.asarray(centre, float)
        if not (np.isfinite(target).all() and np.isfinite(angle)):
            raise TerrainSnapError("Expected a finite location and angle to slide to.")
        found = self._found
        start = self._start
        rows = self._rows
        cosine = np.cos(angle)
        sine = np.sin(angle)
        spin = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
        turn = self._axes.transpose(0, 2, 1) @ spin @ self._axes
        props = found.props._replace(
            origin=found.props.origin.copy(), linear=found.props.linear.copy()
        )
        props.origin[rows] = (start.origin - self.centre) @ spin.T + target
        props.origin[rows, 2] = start.origin[:, 2] - self._feet + target[2]
        props.linear[rows] = start.frame @ turn @ inverses(start.frame) @ start.linear

        fixed = np.ones(len(props.shape), bool)
        fixed[rows] = False
        self._seats = seat_all(found.site(), found.shapes, props, fixed)
        self._now = seated(props, self._seats)
        turn = self._seats.turn[rows] @ turn
        self._write(
            Moves(rows, self._now.origin[rows] - start.origin, turn, turn_sizes(turn) > _LEAST_TURN)
        )

    def _write(self, moves: Moves) -> None:
        self._held = self._writer.obstacles(moves)
        held = np.isin(moves.rows, list(self._held))
        self._writer.take_back(moves.rows[held])
        self._writer.write(rows_of(moves, ~held))

    def restore(self) -> None:
        self._writer.take_back()
        update()

    def finish(self) -> Result:
        """Puts back the props that did not arrive or do not stand, and reports on each."""
        found = self._found
        rows = self._rows
        update()
        actual = ObjectFields(found.objects.owners).world_matrices()[rows]
        astray = rows[are_astray(self._start.origin, rows_of(self._now, rows), actual, found.metre)]
        doubtful = rows[~self._seats.plain[rows] & ~np.isnan(self._seats.shift[rows, 2])]
        gaps = measure_all(found.site(), found.shapes, self._now, doubtful).gap
        back = failing_the_measure(doubtful, gaps, found.metre)
        back |= {row: why_held(found.objects.owners[row]) for row in astray.tolist()}
        back |= self._held
        self._writer.take_back(np.array(list(back), np.intp))
        update()
        after = self._now._replace(origin=self._now.origin.copy(), linear=self._now.linear.copy())
        after.origin[list(back)] = found.props.origin[list(back)]
        after.linear[list(back)] = found.props.linear[list(back)]
        shifts = (after.origin - found.props.origin)[: found.count]
        statuses = self._statuses
        statuses.distance[:] = np.linalg.norm(np.nan_to_num(shifts), axis=1)
        statuses.miss(rows[np.isnan(self._seats.shift[rows, 2])])
        statuses.skip(back | self._skipped)
        return statuses.result("slide", after, [])
