"""Seats on walls and ceilings, and Check's measure of them.

1. Find each prop's wall or ceiling, and bring its box up to that.
2. Fit a plane to the wall behind the whole prop, since on rough rock one face says little.
3. With Align, turn the prop about Z until its back looks at that plane.
4. Turn the scene until the surface is a floor, seat the prop there, and turn the move back.
5. Repeat from the new place, until a second snap would leave it there.
"""

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.chunks import even_slices
from ...numeric.matrices import identities
from ...numeric.rows import put_rows, rows_of
from ...tolerances import (
    AT_BACK_SHARE,
    BROAD_BACK_SHARE,
    LEAST_TURN,
    ROUGH_WALL_TURN,
    SUNK_DEPTH,
    SUPPORT_GRADIENT,
    TOUCHING,
)
from ..contact.gaps import ground_slopes
from ..floor.floors import choose_floors
from ..measure import Measures, measure
from ..poses import UP, end_normals, nearest_ends, standing_turns, turned, unit, yaw_turns
from ..props import Props, Seats, Site, followed_by, seated, unseated
from ..settings import TO_WALL, UPWARD
from ..shape.shapes import UP_AXES, Shapes
from ..solver import is_a_move, solve
from .stage import staged
from .targets import Targets, ceilings_over, contact_boxes, nearest_walls, no_targets

_BATCH = 512  # props on one stage
_MOST_STEPS = 6
_MOST_FITS = 4
_ABOUT_FLAT = 0.5  # cosine
_CLEAR_LEAD = 3  # more than the cosines of any two directions differ


def mount(site: Site, shapes: Shapes, props: Props) -> Seats:
    """For props whose `direction` is up or wall. They ignore each other."""
    seats = unseated(props)
    with np.errstate(all="ignore"):
        for batch in even_slices(len(props.shape), _BATCH):
            rows = np.arange(batch.start, batch.stop)
            put_rows(seats, rows, _mount_some(site, shapes, rows_of(props, batch)))
    return seats


def mount_at(site: Site, shapes: Shapes, props: Props, points: Floats, normal: Floats) -> Seats:
    """Each prop's middle goes in front of one of the `points` (n, 3) of a wall or a ceiling.

    `normal` (3,) points out of that surface, and tells which of the two it is.
    """
    is_ceiling = np.hypot(*normal[:2]) < -SUPPORT_GRADIENT * normal[2]
    props = props._replace(rule=props.rule.copy())
    props.rule["direction"] = UPWARD if is_ceiling else TO_WALL
    outward = np.tile(-UP if is_ceiling else unit(normal * (1, 1, 0)), (len(points), 1))
    turn = _turns_to_wall(shapes, props, outward)
    posed = turned(props, shapes, turn)
    boxes = contact_boxes(shapes, posed)
    clearance = boxes.reach(outward) + props.rule["offset"]
    origin = posed.origin + points + clearance[:, None] * outward - boxes.centre
    brought = unseated(posed)._replace(shift=origin - props.origin, turn=turn)
    return followed_by(brought, mount(site, shapes, seated(props, brought)))


def measure_mounts(site: Site, shapes: Shapes, props: Props) -> Measures:
    """The gap is along the way to the wall or the ceiling, and is negative inside it."""
    found = Measures(*np.full((3, len(props.shape)), np.nan))
    with np.errstate(all="ignore"):
        for batch in even_slices(len(props.shape), _BATCH):
            some = rows_of(props, batch)
            targets = _targets(site, shapes, some)
            rows = np.flatnonzero(~np.isnan(targets.approach[:, 0]))
            if len(rows):
                measures = _measured(site, shapes, rows_of(some, rows), rows_of(targets, rows))
                put_rows(found, batch.start + rows, measures)
    return found


def _measured(site: Site, shapes: Shapes, props: Props, targets: Targets) -> Measures:
    """The nearest face may be a brick that only clips a prop, so it is also measured in place."""
    found = _measured_at_target(site, shapes, props, targets)
    is_off = ~(abs(found.gap) <= TOUCHING * site.metre)
    is_close = np.linalg.norm(targets.approach, axis=1) <= SUNK_DEPTH * site.metre
    rows = np.flatnonzero(is_off & is_close)
    if len(rows):
        in_place = rows_of(targets, rows)._replace(approach=np.zeros((len(rows), 3)))
        again = _measured_at_target(site, shapes, rows_of(props, rows), in_place)
        is_farther = np.isnan(again.gap) | (abs(again.gap) >= abs(found.gap[rows]))
        put_rows(found, rows[~is_farther], rows_of(again, ~is_farther))
    return found


def _measured_at_target(site: Site, shapes: Shapes, props: Props, targets: Targets) -> Measures:
    near = props._replace(origin=props.origin + targets.approach)
    stage = staged(site, shapes, near, targets.normal, targets.is_flipped)
    measures = measure(stage.site, shapes, stage.props)
    way = measures.gap[:, None] * targets.normal - targets.approach
    gap = np.copysign(np.linalg.norm(way, axis=1), (way * targets.normal).sum(1))
    return measures._replace(gap=gap, daylight=measures.daylight + gap - measures.gap)


def _mount_some(site: Site, shapes: Shapes, props: Props) -> Seats:
    # Align decides the heading on a wall. Elsewhere, a heading that is asked for comes first.
    is_aligned = (props.rule["align"] > 0) & (props.rule["direction"] == TO_WALL)
    unaligned = props._replace(
        rule=props.rule.copy(), heading=np.where(is_aligned, np.nan, props.heading)
    )
    unaligned.rule["align"] = 0
    turn = standing_turns(unaligned, nearest_ends(props))
    posed = turned(props, shapes, turn)
    seats = unseated(posed)._replace(shift=posed.origin - props.origin, turn=turn)

    rows: Ints = np.arange(len(props.shape))
    for step_number in range(_MOST_STEPS):
        so_far = rows_of(seats, rows)
        step = _step(site, shapes, seated(rows_of(props, rows), so_far))
        goes_on = is_a_move(site, step)
        is_taken = goes_on | (step_number == 0)
        put_rows(seats, rows[is_taken], rows_of(followed_by(so_far, step), is_taken))
        rows = rows[goes_on]
        if not len(rows):
            break
    seats.restless[rows] = True
    seats.plain[:] = False  # the choice of a wall can be wrong, so each is measured
    missed = np.flatnonzero(np.isnan(seats.shift[:, 2]))
    put_rows(seats, missed, unseated(rows_of(props, missed)))
    return seats


def _step(site: Site, shapes: Shapes, props: Props) -> Seats:
    seats = unseated(props)
    targets = _targets(site, shapes, props)
    rows = np.flatnonzero(~np.isnan(targets.approach[:, 0]))
    if not len(rows):
        return seats
    some = rows_of(props, rows)
    approach, normal, is_flipped, least_turn = rows_of(targets, rows)
    turn = _turns_to_wall(shapes, some, normal, least_turn)
    near = _turned_at_wall(shapes, some, turn, approach, normal)
    stage = staged(site, shapes, near, normal, is_flipped)
    on_stage = solve(stage.site, shapes, stage.props)
    step = on_stage._replace(
        shift=near.origin - some.origin + stage.in_world(on_stage.shift),
        turn=on_stage.turn @ turn,
        linear=stage.axes.transpose(0, 2, 1) @ on_stage.linear,
    )
    is_seated = ~np.isnan(step.shift[:, 2])
    put_rows(seats, rows[is_seated], rows_of(step, is_seated))
    return seats


def _turned_at_wall(
    shapes: Shapes, props: Props, turn: Floats, approach: Floats, normal: Floats
) -> Props:
    """After the `approach` and a `turn`, with each box as near to the surface as before that."""
    posed = turned(props, shapes, turn)
    before, after = (
        (boxes.centre * normal).sum(1) - boxes.reach(normal)
        for boxes in (contact_boxes(shapes, props), contact_boxes(shapes, posed))
    )
    return posed._replace(origin=posed.origin + approach + (before - after)[:, None] * normal)


def _targets(site: Site, shapes: Shapes, props: Props) -> Targets:
    targets = no_targets(len(props.shape))
    if np.isnan(site.geometry.bounds).any():
        return targets
    rows = np.flatnonzero(props.rule["direction"] == UPWARD)
    put_rows(targets, rows, ceilings_over(site, shapes, rows_of(props, rows)))
    rows = np.flatnonzero(props.rule["direction"] == TO_WALL)
    put_rows(targets, rows, nearest_walls(site, shapes, rows_of(props, rows)))
    _fit_walls(site, shapes, props, targets, rows[~np.isnan(targets.approach[rows, 0])])
    return targets


def _fit_walls(site: Site, shapes: Shapes, props: Props, targets: Targets, rows: Ints) -> None:
    """Turns the normals of some `rows`, until the wall behind each prop is square to its own."""
    # A prop that is at its wall keeps its place along it, whichever face was nearest.
    face_normal = targets.normal.copy()
    depth = (targets.approach * targets.normal).sum(1)
    is_straight = np.isclose(targets.approach, depth[:, None] * targets.normal).all(1)
    is_there = is_straight & (abs(depth) <= SUNK_DEPTH * site.metre)
    # And the fit starts from where its back looks, so that it finds the same plane each time.
    aligned = rows[is_there[rows] & (props.rule["align"][rows] > 0)]
    facing = -unit(_backs(shapes, rows_of(props, aligned), -targets.normal[aligned]) * (1, 1, 0))
    is_about_right = (facing * targets.normal[aligned]).sum(1) > _ABOUT_FLAT
    targets.normal[aligned[is_about_right]] = facing[is_about_right]
    for _ in range(_MOST_FITS):
        targets.approach[is_there] = depth[is_there, None] * targets.normal[is_there]
        if not len(rows):
            break
        some = rows_of(props, rows)
        approach, normal, is_flipped, _ = rows_of(targets, rows)
        turn = _turns_to_wall(shapes, some, normal)
        near = _turned_at_wall(shapes, some, turn, approach, normal)
        stage = staged(site, shapes, near, normal, is_flipped)
        ends = nearest_ends(stage.props)
        slopes = ground_slopes(stage.site, shapes, stage.props, ends, choose_floors)
        sideways = np.nan_to_num(slopes[:, 0])
        targets.normal[rows] = unit(normal - sideways[:, None] * stage.axes[:, 0])
        rows = rows[abs(sideways) > ROUGH_WALL_TURN]
    targets.approach[is_there] = depth[is_there, None] * targets.normal[is_there]
    is_rough = np.linalg.norm(targets.normal - face_normal, axis=1) > LEAST_TURN
    targets.least_turn[is_rough & is_there] = ROUGH_WALL_TURN


def _turns_to_wall(
    shapes: Shapes, props: Props, normal: Floats, least: Floats | float = 0
) -> Floats:
    """(n, 3, 3): with Align, the turn about Z after which a prop's back looks at its wall."""
    turn = identities(len(normal))
    rows = np.flatnonzero((props.rule["align"] > 0) & (props.rule["direction"] == TO_WALL))
    some = rows_of(props, rows)
    back = _backs(shapes, some, -normal[rows])
    angle = np.arctan2(np.cross(back, -normal[rows])[:, 2], (back * -normal[rows]).sum(1))
    turn[rows] = yaw_turns(
        some, np.where(abs(angle) > np.broadcast_to(least, len(turn))[rows], angle, 0)
    )
    return turn


def _backs(shapes: Shapes, props: Props, toward: Floats) -> Floats:
    """(n, 3): where each prop's back looks, given the direction `toward` (n, 3) its wall.

    The back is the side that the origin is on, or else a broad side of a flat thing. Among equals,
    it is the one that looks most nearly at the wall.
    """
    normals = end_normals(props.linear)
    is_side = UP_AXES[nearest_ends(props)] @ UP_AXES.T == 0
    solid = np.flatnonzero(props.shape >= 0)
    low = shapes.low[props.shape[solid]]
    high = shapes.high[props.shape[solid]]
    # All of these are (n, 6), with a column for each of `UP_AXES`.
    own_depth = (high - low) @ abs(UP_AXES).T
    from_origin = np.maximum(low @ UP_AXES.T, high @ UP_AXES.T)
    depth = own_depth * (np.linalg.norm(props.linear[solid], axis=1) @ abs(UP_AXES).T)
    is_broad, has_origin = np.zeros((2, *is_side.shape), bool)
    is_broad[solid] = depth < BROAD_BACK_SHARE * (depth * is_side[solid]).max(1, keepdims=True)
    has_origin[solid] = is_side[solid] & (abs(from_origin) <= AT_BACK_SHARE * own_depth)
    is_at_a_corner = has_origin.sum(1, keepdims=True) > 1
    has_origin &= is_broad | ~is_at_a_corner

    cosine = (normals * toward[:, None]).sum(2)
    score = cosine + _CLEAR_LEAD * (is_broad + 2 * has_origin)
    return normals[np.arange(len(toward)), np.where(is_side, score, -np.inf).argmax(1)]
