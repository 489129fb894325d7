"""Whether props would stay where they are: if their contacts allow no motion downhill."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import identities
from ..numeric.rows import rows_of
from ..proximity.meshes import Bodies, Meshes
from ..proximity.queries import are_inside, crosses, distances
from ..tolerances import CLEARANCE, CONTACT, FRICTION
from .descent import Poses, Weights, levers
from .motions import allowed_motions, friction_limits
from .obstacles import Obstacles
from .pairs import pairs_within

_EASE = 1e-3  # metres: a prop that is flush with another is shrunk and lifted by this, to see a gap
_FLUSH = CLEARANCE / 10
# A little more than settling has, so that where it stops always passes.
_LENIENT_FRICTION = 1.15 * FRICTION
_OVERHANG = 1e-3  # metres, of the centre of mass beyond its contacts


class Pushes(NamedTuple):
    """Where the bodies of some pairs touch."""

    pair: Ints
    point: Floats  # (n, 3)
    normal: Floats  # (n, 3), toward the own body


def pushes(meshes: Meshes, own: Bodies, other: Bodies) -> tuple[Pushes, Flags]:
    """For pairs of bodies; and which pairs intersect."""
    is_flush = np.isfinite(distances(meshes, own, other, _FLUSH))
    eased = meshes.shrunk(own, _EASE).shifted(np.array([0, 0, _EASE]))
    own = Bodies(
        own.mesh,
        np.where(is_flush[:, None, None], eased.linear, own.linear),
        np.where(is_flush[:, None], eased.origin, own.origin),
    )
    intersects = are_inside(meshes, own, other)
    intersects[is_flush] |= crosses(meshes, rows_of(own, is_flush), rows_of(other, is_flush))

    apart = np.flatnonzero(~intersects)
    reach = np.where(is_flush, CONTACT + 2 * _EASE, CONTACT)
    own = rows_of(own, apart)
    unmoved = Poses(identities(len(reach)), np.zeros((len(reach), 3)))
    pairs = pairs_within(
        meshes, own, own, rows_of(other, apart), reach[apart], (apart, apart), unmoved.centre
    )
    point, separation, distance, _ = pairs.gaps(unmoved)
    near = np.flatnonzero((distance <= reach[pairs.owner]) & (distance > 0))
    normal = separation[:, near] / distance[near]
    return Pushes(pairs.owner[near], point.T[near], normal.T), intersects


def are_balanced(weights: Weights, prop: Ints, found: Pushes) -> Flags:
    """For all the `weights`. `prop` says which of them each push acts on."""
    lever = levers(weights)
    arms = (found.point - weights.centre[prop]).T / lever[prop]
    limits = friction_limits(
        prop, arms, found.normal.T, np.zeros(len(prop)), weights.axes, _LENIENT_FRICTION
    )
    motions = allowed_motions(limits, np.ones(len(lever)))
    # A prop that tips does so at a rate of its overhang over its lever.
    return np.linalg.norm(motions, axis=1) < np.clip(_OVERHANG / lever, 1e-3, 0.05)


def states_of(
    obstacles: Obstacles, props: Bodies, rows: Ints, weights: Weights
) -> tuple[Flags, Flags]:
    """For the props of some `rows`: which are at rest, and which intersect an obstacle."""
    prop, obstacle = obstacles.near(props, CONTACT)
    is_other = rows[prop] != obstacles.rows[obstacle]
    prop, obstacle = prop[is_other], obstacle[is_other]
    own, other = rows_of(props, prop), rows_of(obstacles.bodies, obstacle)
    found, pair_intersects = pushes(obstacles.meshes, own, other)
    intersects = np.bincount(prop[pair_intersects], minlength=len(rows)) > 0
    return are_balanced(weights, prop[found.pair], found) & ~intersects, intersects
