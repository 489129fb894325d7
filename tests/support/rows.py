"""Rows for the solver, made with no Blender."""

import numpy as np

from terrain_snap.core.numeric.matrices import identities
from terrain_snap.core.seating.props import PLAIN_RANK, Props
from terrain_snap.core.seating.settings import Settings, as_rules


def props_at(origin, linear, shape, contact):
    count = len(origin)
    rules = as_rules([Settings(contact=contact)] * count)
    no_heading, ranks = np.full(count, np.nan), np.full(count, PLAIN_RANK)
    return Props(shape, linear, origin, identities(count), rules, no_heading, ranks)
