"""Snapping: read the scene once, solve, write once, and verify."""

from typing import Any, NamedTuple

import numpy as np

from ...core.numeric.arrays import Flags, Floats, Ints
from ...core.numeric.matrices import turn_sizes
from ...core.report import Item, Report
from ...core.seating.props import Seats, rows_of
from ...core.seating.settings import ORIGIN, Settings
from ...core.surfaces.geometry import Geometry
from ..read.evaluation import update
from ..read.meshes import ObjectFields
from ..read.props import Level, read_level
from ..write.transforms import Mover, why_held
from .reshaping import unseated_by_own_change

NO_GROUND = "there is no ground under it; move it over the terrain"
_CHANGES_SHAPE = "its shape changes as it moves; apply what deforms it, or use origin contact"

# Smaller changes are rounding, and are not made: that is why a second snap changes nothing.
_LEAST_SHIFT, _LEAST_INEXACT_SHIFT, _LEAST_TURN = 4e-5, 5e-4, 1e-4
# Against a cliff, the rounding of a rotation is magnified in the height of the contact.
_LEAST_TURNED_SHIFT = 2e-3
_ARRIVED, _MOST_ROUNDING = 1e-3, 3e-3


class Moves(NamedTuple):
    """The arguments of `Mover.move`."""

    rows: Ints
    shifts: Floats
    turns: Floats
    turning: Flags


def _float32_step(values: Floats) -> Floats:
    return np.spacing(abs(np.nan_to_num(values)).astype(np.float32))


def _sideways_rounding(steps: Floats) -> Floats:
    """Through matrices, the rounding of X and Y reaches Z; far out, it must not hide real gaps."""
    return 8 * steps[:, 2] + np.minimum(8 * steps[:, :2].max(1), _MOST_ROUNDING)


def least_shifts(level: Level, turned: Flags) -> Floats:
    """How exactly float32 can set each prop's height."""
    steps = _float32_step(level.props.origin)
    exact = np.maximum(_LEAST_SHIFT, steps[:, 2])
    touching = (level.props.rule["contact"] != ORIGIN) & (level.props.shape >= 0)
    least = np.where(turned & touching, _LEAST_TURNED_SHIFT, _LEAST_INEXACT_SHIFT)
    return np.where(turned | level.inexact, least + _sideways_rounding(steps), exact)


def moves_for(level: Level, seats: Seats) -> Moves:
    """The moves that are worth making."""
    props = level.props
    angle = turn_sizes(seats.turn)
    least = least_shifts(level, angle > 0)
    solid = np.flatnonzero((angle > 0) & (props.shape >= 0))
    low, high = level.shapes.boxes(props.shape[solid], props.linear[solid])
    least[solid] += 2 * np.minimum(angle[solid], _LEAST_TURN) * np.maximum(-low, high).max(1)
    # A prop moves sideways only as part of a turn.
    size, turning = abs(seats.shift[:, 2]), angle > _LEAST_TURN
    rows = np.flatnonzero(~np.isnan(size) & (turning | (size > least)))
    return Moves(rows, seats.shift[rows], seats.turn[rows], turning[rows])


def snap_level(level: Level, surface: Geometry, shift_keyframes: bool, dry_run: bool) -> Report:
    mover = Mover(level.objects, level.props.frame, shift_keyframes)
    held: dict[int, str] = {}
    try:
        while True:
            seats = level.seats(surface)
            moves = moves_for(level, seats)
            stuck = mover.obstacles(*moves)
            moves = rows_of(moves, ~np.isin(moves.rows, [*stuck, *held]))
            if not (dry_run or (stuck and level.stack)):
                stuck |= _write(level, mover, moves, seats)
                unseated = unseated_by_own_change(level, surface, moves.rows)
                mover.restore(unseated)
                stuck = dict.fromkeys(unseated.tolist(), _CHANGES_SHAPE) | stuck
            held |= stuck
            if not (stuck and level.stack):
                break
            # Others were seated on props that turn out to stay where they are.
            mover.restore()
            level.props.fixed[list(stuck)] = True
        return Report("snap", _items(level, seats, moves, level.skipped | held), dry_run)
    except BaseException:
        mover.restore()
        raise
    finally:
        update()


def _write(level: Level, mover: Mover, moves: Moves, seats: Seats) -> dict[int, str]:
    """Makes the moves, and puts back and explains those that did not arrive."""
    rows = moves.rows
    fields = ObjectFields([level.objects[row] for row in rows.tolist()])
    origin, linear = level.props.origin[rows] + moves.shifts, seats.linear[rows]
    steps = _float32_step(np.maximum(abs(origin), abs(moves.shifts)))
    allowed = _ARRIVED + np.column_stack([*[8 * steps.max(1)] * 2, _sideways_rounding(steps)])
    pose_matters = moves.turning | (level.props.rule["contact"][rows] != ORIGIN)
    # The second attempt is for a prop that hangs on another by a constraint, and moved with it.
    for _ in range(2):
        mover.move(*moves)
        update()
        actual = fields.world_matrices()
        error = origin - actual[:, :3, 3]
        twisted = abs(linear - actual[:, :3, :3]).max((1, 2)) > _ARRIVED * abs(linear).max((1, 2))
        astray = ~(abs(error) <= allowed).all(1) | (twisted & pose_matters)
        if not astray.any():
            return {}
        moves = moves._replace(shifts=moves.shifts + np.nan_to_num(error) * astray[:, None])
    mover.restore(rows[astray])
    return {row: why_held(level.objects[row]) for row in rows[astray].tolist()}


def positions(origins: Floats) -> list[Any]:
    """As lists for a report; None for one that JSON cannot hold."""
    listed = origins.tolist()
    for row in np.flatnonzero(~np.isfinite(origins).all(1)):
        listed[row] = None
    return listed


def _items(level: Level, seats: Seats, moves: Moves, skipped: dict[int, str]) -> list[Item]:
    moved = np.setdiff1d(moves.rows, np.array(list(skipped), np.intp), assume_unique=True)
    shift = np.zeros_like(seats.shift)
    shift[moved] = seats.shift[moved]
    status, reason = np.full(len(shift), "unchanged", object), np.full(len(shift), "", object)
    missed = np.isnan(seats.shift[:, 2])
    status[missed], reason[missed], status[moved] = "missed", NO_GROUND, "moved"
    status[list(skipped)], reason[list(skipped)] = "skipped", list(skipped.values())
    return list(
        map(
            Item,
            [obj.name for obj in level.objects],
            status.tolist(),
            reason.tolist(),
            positions(level.props.origin),
            positions(level.props.origin + shift),
            np.linalg.norm(shift, axis=1).tolist(),
        )
    )


def seat_heights(
    objects: list[Any], surface: Geometry, terrain: list[Any], settings: Settings
) -> list[tuple[str, float]]:
    """Each prop's name, and how far it must rise to be seated as turned; NaN with no ground."""
    with read_level(objects, terrain, settings) as level:
        level.props.may_turn[:] = False
        lifts = level.seats(surface).shift[:, 2].tolist()
    return [
        (obj.name, lifts[row]) for row, obj in enumerate(level.objects) if row not in level.skipped
    ]
