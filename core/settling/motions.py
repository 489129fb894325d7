"""The motion that is nearest to falling straight down, and that a prop's contacts allow.

A motion is six numbers: a shift of the centre of mass, and a small turn about it times the prop's
lever. Each contact allows a cone of motions, whose four sides are linear limits. So this is a small
quadratic programme, and it is solved for all the props at once by an active set on its dual:

1. Take the limit that the motion breaks by most into the set.
2. Find the forces with which the set's limits are just kept.
3. If one of them pulls, go only as far as makes it zero, drop it, and repeat step 2.
"""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.ragged import group_argmax
from ..proximity.features import cross, lengths

FREEDOMS = 6
_SLOTS = FREEDOMS + 1  # for limits in the set; the last is for one that is about to replace another
_GIVE = 2e-6  # a limit yields by this times its force, so that limits which repeat can be solved
_BROKEN = 2e-6  # metres
_MOST_ROUNDS = 40
_NEARLY_ALONG = 0.9  # a cosine


class Limits(NamedTuple):
    """`rows @ motion + room` may not be negative. They are sorted by `owner`."""

    owner: Ints
    rows: Floats  # (n, 6)
    room: Floats


def friction_limits(
    owner: Ints, arms: Floats, normals: Floats, room: Floats, axes: Floats, friction: float
) -> Limits:
    """For contacts at `arms` (3, n) from the centres, in levers, that push along unit `normals`.

    The cones' sides follow each prop's own `axes` (props, 3, 3), and so turn with the scene.
    """
    order = np.argsort(owner, kind="stable")
    owner = owner[order]
    arms = arms.take(order, 1)
    normals = normals.take(order, 1)
    first, second = axes[owner, :, :2].transpose(2, 1, 0)
    guide = np.where(abs((first * normals).sum(0)) < _NEARLY_ALONG, first, second)
    along = cross(normals, guide)
    along *= friction / lengths(along)
    across = cross(normals, along)
    pushes = normals[..., None] + np.stack([along, -along, across, -across], 2)
    rows = np.concatenate([pushes, cross(arms[..., None], pushes)]).reshape(FREEDOMS, -1)
    return Limits(owner.repeat(4), np.ascontiguousarray(rows.T), room[order].repeat(4))


def allowed_motions(limits: Limits, pulls: Floats) -> Floats:
    """(n, 6), for props that would each fall by its `pull` if it were free."""
    motions = np.zeros((len(pulls), FREEDOMS))
    motions[:, 2] = -pulls
    owner, rows, room = limits
    prop = np.arange(len(pulls))
    free = motions.copy()
    motion = motions.copy()
    # The set of each prop. An empty slot has a row of zeros, and no force.
    held = np.zeros((len(pulls), _SLOTS, FREEDOMS))
    excess = np.zeros((len(pulls), _SLOTS))
    force: Floats = np.zeros((len(pulls), _SLOTS))
    is_used = np.zeros((len(pulls), _SLOTS), bool)
    is_solved = np.ones(len(pulls), bool)
    give = _GIVE * np.eye(_SLOTS)
    for _ in range(_MOST_ROUNDS if len(owner) else 0):
        broken_by = -np.einsum("ij,ij->i", rows, motion.take(owner, 0)) - room
        worst = group_argmax(owner, broken_by)
        whose = owner[worst]
        is_new = broken_by[worst] > _BROKEN + 1.01 * _GIVE * force.max(1)[whose]
        is_new &= is_solved[whose] & ~is_used[whose].all(1)
        worst, whose = worst[is_new], whose[is_new]
        slot = is_used[whose].argmin(1)
        held[whose, slot] = rows[worst]
        excess[whose, slot] = -rows[worst, 2] * free[whose, 2] - room[worst]
        is_used[whose, slot] = True
        is_solved[whose] = False

        if is_solved.all():
            break
        if 2 * is_solved.sum() > len(prop):
            motions[prop] = motion
            goes_on = ~is_solved
            kept = np.flatnonzero(goes_on[owner])
            owner = (np.cumsum(goes_on) - 1)[owner[kept]]
            rows, room = rows.take(kept, 0), room[kept]
            prop, free, held, excess, force, is_used = (
                each[goes_on] for each in (prop, free, held, excess, force, is_used)
            )

        wanted: Floats = np.linalg.solve(held @ held.transpose(0, 2, 1) + give, excess[..., None])[
            ..., 0
        ]
        pulling = is_used & (wanted <= 0)
        is_solved = ~pulling.any(1)
        if is_solved.all():
            force = wanted
        else:
            shares = np.where(pulling, force / np.maximum(force - wanted, 1e-300), 1)
            force += shares.min(1, keepdims=True) * (wanted - force)
            whose = np.flatnonzero(~is_solved)
            slot = np.where(pulling, shares, np.inf)[whose].argmin(1)
            is_used[whose, slot] = False
            held[whose, slot] = excess[whose, slot] = force[whose, slot] = 0
        motion = free + np.einsum("ns,nsf->nf", force, held)
    motions[prop] = motion
    return motions
