"""Sliding: props that are read once, and then seated at one place after another."""

from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object
from numpy.typing import ArrayLike

from ....core import TerrainSnapError
from ....core.holding.dressing import dress, needs_survey
from ....core.holding.loose import Remark
from ....core.holding.sliding import carried_by, mounted_seats, quick_seating, quick_seats
from ....core.numeric.arrays import Floats, Ints
from ....core.numeric.matrices import identities, inverses, turn_sizes
from ....core.numeric.rows import rows_of
from ....core.seating.overlaps import bottoms_of, placed_meshes, world_boxes
from ....core.seating.props import Seats, seated, unseated
from ....core.seating.seater import failing_the_measure
from ....core.seating.settings import FIXED, ORIGIN, Settings
from ....core.seating.stacking import Refusals
from ....core.seating.supports import measure_all
from ....core.steps import run_steps
from ....core.surfaces.assembly import mesh_of, public_face
from ....core.surfaces.piercing import reciprocal, slab_interval
from ....core.surfaces.surface import Surface
from ....core.tolerances import DEFAULT_TOLERANCE, WALL_UPWARD
from ...read.evaluation import update
from ...read.meshes import ObjectFields
from ...read.props.grouping import as_whole_objects
from ...read.props.hierarchy import Hierarchy
from ...read.props.prop_set import PropSet, Task, read_props
from ...read.props.surroundings import Neighbourhood
from ...settings.panel import metres_per_unit
from ...write.transforms import why_held
from ...write.writers import Moves, ObjectWriter
from .results import Result, Statuses, remark_warnings
from .rounding import are_astray

_FIXED = "its rule says that it is fixed; move it with G"
_LEAST_TURN = 1e-6
_ANY_SHIFT = (1.0, 2.0, 3.0)


class Aim(NamedTuple):
    point: Floats  # (3,)
    normal: Floats  # (3,), toward the eye


class Slide:
    """The props keep their spacing about `centre`, as seen from above."""

    def __init__(self, task: Task) -> None:
        self._is_auto = task.settings.contact == "auto"
        if self._is_auto:
            task = replace(task, objects=[*task.objects, *_passengers(task)])
        task = replace(task, roaming=True, adjust=_for_sliding)
        with read_props(replace(task, settings=replace(task.settings, keep_held=False))) as found:
            self._found = found
            self._writer = ObjectWriter(found.objects, found.props, task.settings.shift_keyframes)
            self._statuses = Statuses(found, "moved")
        self._skipped = _why_they_stay(found, self._writer)
        self._rows = np.setdiff1d(found.usable, list(self._skipped))
        self._is_free = np.zeros(len(found.props.shape), bool)
        self._is_free[self._rows] = True
        self._quick = run_steps(
            quick_seating(found.site(), found.shapes, found.props, self._is_free)
        )
        self._start = rows_of(self._quick.props, self._rows)
        self._leads = ~self._quick.ties.rides[self._rows]
        # The rotation in each parent's frame, without its scale.
        left, _, right = np.linalg.svd(self._start.frame)
        self._axes = left @ right
        self._feet = self._foot_heights()
        places = self._start.origin[self._leads, :2]
        self.centre = np.append(places.mean(0), self._feet[self._leads].mean())
        self._now = found.props
        self._turn = identities(len(self._rows))
        self._seats: Seats = unseated(found.props)
        self._is_mounted = False
        self._held: dict[int, str] = {}

    def _foot_heights(self) -> Floats:
        """The height of the ground that each prop would be seated on as it stands."""
        props = self._start
        touching = props._replace(shape=np.where(props.rule["contact"] == ORIGIN, -1, props.shape))
        feet = bottoms_of(self._found.shapes, touching) - props.rule["offset"]
        # A pile keeps its order.
        return np.full_like(feet, feet.min()) if props.rule["stack"].any() else feet

    def aim_along(self, origin: Floats, direction: Floats) -> Aim | None:
        """Where a ray first meets anything that the props may stand or hang on."""
        found = self._found
        carriers = np.arange(found.count, len(found.props.shape))
        low, high = world_boxes(found.shapes, rows_of(found.props, carriers))
        enter, leave = slab_interval(low.T, high.T, origin[:, None], reciprocal(direction)[:, None])
        crossed = carriers[(enter <= leave) & (self._quick.props.shape[carriers] >= 0)]
        surfaces = [public_face(self._quick.site.geometry)]
        if len(crossed):
            surfaces.append(Surface(mesh_of(placed_meshes(found.shapes, found.props, crossed))))
        hits = [each for surface in surfaces if (each := surface.raycast(origin, direction)).hit]
        if not hits:
            return None
        nearest = min(hits, key=lambda each: float(each.dist))
        return Aim(nearest.position, nearest.normal)

    def move_to(self, centre: ArrayLike, angle: float, normal: ArrayLike = (0, 0, 1)) -> None:
        """Turned by `angle` about world Z. The centre's height chooses among layers of ground.

        Under Auto, the `normal` of the surface there may say that it is a wall or a ceiling.
        """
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
        props = self._quick.props
        props = props._replace(origin=props.origin.copy(), linear=props.linear.copy())
        props.origin[rows] = (start.origin - self.centre) @ spin.T + target
        props.origin[rows, 2] = start.origin[:, 2] - self._feet + target[2]
        props.linear[rows] = start.frame @ turn @ inverses(start.frame) @ start.linear

        outward = np.asarray(normal, float)
        self._is_mounted = self._is_auto and self._quick.can_hang and outward[2] < WALL_UPWARD
        quick = self._quick._replace(props=props)
        if self._is_mounted:
            self._seats = mounted_seats(quick, found.shapes, self._is_free, target, outward)
        else:
            self._seats = quick_seats(quick, found.shapes, self._is_free)
        self._now = props
        self._turn = turn
        self._go_on(self._seats)

    def _go_on(self, seats: Seats) -> None:
        rows = self._rows
        self._now = seated(self._now, seats)
        self._turn = seats.turn[rows] @ self._turn
        shifts = self._now.origin[rows] - self._start.origin
        self._write(Moves(rows, shifts, self._turn, turn_sizes(self._turn) > _LEAST_TURN))

    def _write(self, moves: Moves) -> None:
        self._held = self._writer.obstacles(moves)
        held = np.isin(moves.rows, list(self._held))
        self._writer.take_back(moves.rows[held])
        self._writer.write(rows_of(moves, ~held))

    def restore(self) -> None:
        self._writer.take_back()
        update()

    def _settle(self) -> Ints:
        """The quick seats of props under Auto or Settle become true ones. Gives their remarks."""
        found = self._found
        is_surveyed = needs_survey(found.props.rule) & self._is_free
        if self._is_mounted or not is_surveyed.any():
            return np.full(len(is_surveyed), Remark.NONE)
        props = found.props._replace(origin=self._now.origin, linear=self._now.linear)
        tolerance = DEFAULT_TOLERANCE * found.metre
        steps = dress(found.site(), found.shapes, props, is_surveyed, tolerance, keep_held=False)
        done = run_steps(steps)
        self._go_on(done.seats)
        return done.remark

    def _not_arrived(self) -> Refusals:
        """The rows that Blender holds back, or whose quick seat fails Check's measure."""
        found = self._found
        rows = self._rows
        actual = ObjectFields(found.objects.owners).world_matrices()[rows]
        astray = rows[are_astray(self._start.origin, rows_of(self._now, rows), actual, found.metre)]
        is_sure = self._seats.plain | np.isnan(self._seats.shift[:, 2]) | self._is_mounted
        is_sure |= needs_survey(found.props.rule) | self._quick.ties.rides
        doubtful = rows[~is_sure[rows]]
        gaps = measure_all(self._quick.site, found.shapes, self._now, doubtful).gap
        back = failing_the_measure(doubtful, gaps, found.metre)
        back |= {row: why_held(found.objects.owners[row]) for row in astray.tolist()}
        return back | self._held

    def finish(self) -> Result:
        """Settles the props, puts back those that did not arrive or do not stand, and reports."""
        found = self._found
        rows = self._rows
        remark = self._settle()
        update()
        back = self._not_arrived()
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
        return statuses.result("slide", after, remark_warnings(found, remark))


def _why_they_stay(found: PropSet, writer: ObjectWriter) -> Refusals:
    """Of the rows that cannot slide. It refuses if none can."""
    if not found.count:
        raise TerrainSnapError("All the selected props are ignored; untick Ignore in a rule.")
    rows = found.usable
    anywhere = Moves(rows, np.tile(_ANY_SHIFT, (len(rows), 1)), identities(len(rows)), rows < 0)
    fixed = rows[found.props.rule["contact"][rows] == FIXED]
    skipped = writer.obstacles(anywhere) | found.skipped | dict.fromkeys(fixed.tolist(), _FIXED)
    if np.isin(rows, list(skipped)).all():
        row, reason = next(iter(skipped.items()))
        raise TerrainSnapError(f'"{found.names[row]}" cannot slide: {reason}.')
    return skipped


def _for_sliding(obj: Object, settings: Settings) -> Settings:
    """A pin under Auto is about the place that the prop now leaves, unless it is a height."""
    if settings.pin_hold not in (None, "height"):
        settings = replace(settings, pin_hold=None)
    return as_whole_objects(obj, settings)


def _passengers(task: Task) -> list[Object]:
    """The other props that the task's props hold, also by way of each other."""
    things = Neighbourhood(task.terrain or [], 1 / metres_per_unit(bpy.context.scene))
    hierarchy = Hierarchy()
    own = {*task.objects, *(each for obj in task.objects for each in hierarchy.descendants(obj))}
    near = things.with_neighbours(things.beside(things.boxes_of(own)))
    others = [
        obj for obj in things.roots(near) if own.isdisjoint([obj, *hierarchy.descendants(obj)])
    ]
    if not others:
        return []
    wider = replace(task, objects=[*task.objects, *others], adjust=_by_looks)
    with read_props(wider) as found:
        is_free = np.zeros(len(found.props.shape), bool)
        is_free[found.usable] = True
        owners = found.objects.owners
        is_own = np.zeros(len(is_free), bool)
        is_own[: len(owners)] = [obj in own for obj in owners]
        goes_along = run_steps(carried_by(found.site(), found.shapes, found.props, is_free, is_own))
    return [owners[row] for row in np.flatnonzero(goes_along & ~is_own)]


def _by_looks(obj: Object, settings: Settings) -> Settings:
    contact = "fixed" if settings.contact == "fixed" else "auto"
    settings = replace(settings, contact=contact, stack=True, direction="down", pin_hold=None)
    return as_whole_objects(obj, settings)
