"""What the things need for a first press of Grade to come out right."""

import numpy as np
from bpy.types import Object

from .....core.shaping.layers import ground_under
from .....core.shaping.options import BALANCE, MAX_GRADIENT, WIDTH, Grading
from .....core.shaping.tolerances import NEAR_THE_GROUND
from ....read.evaluation import evaluated
from ....read.metric import in_units, metric_ground
from ....read.terrain.surface import read_terrain
from ....read.things import CURVE_TYPES
from ....write.modifier.records import Gradings
from .beds import Families, read_works

NEEDED_OPTIONS = (BALANCE, MAX_GRADIENT, WIDTH)

Needs = dict[Object, set[str]]  # the names of options


def find_needs(things: list[Object], terrain: list[Object], earlier: Gradings) -> Needs:
    """One that is far from the ground needs a height from it, and a bare curve needs a width.

    One that was graded before needs what it had.
    """
    ground = metric_ground(read_terrain(terrain, set(terrain)).geometry)
    families = Families(things)
    with evaluated(families.everything):
        shapes = families.shapes()
        works = read_works(dict.fromkeys(things, Grading(width=in_units(WIDTH.example[0]))), shapes)
    needs: Needs = {}
    for obj, work in works.items():
        had = earlier.get(obj, Grading())
        needs[obj] = {
            each.name for each in NEEDED_OPTIONS if getattr(had, each.name) != each.default
        }
        if isinstance(work, str):
            continue
        if obj.type in CURVE_TYPES and shapes[obj] is None:
            needs[obj].add(WIDTH.name)
        points = work.bed.sheet.vertices
        gaps = points[:, 2] - ground_under(ground, points).z
        gaps = gaps[~np.isnan(gaps)]
        if not len(gaps):
            continue
        # On a hillside, a building that is half dug in is at the right height.
        if work.kind == "pad" and abs(gaps.mean()) > NEAR_THE_GROUND:
            needs[obj].add(BALANCE.name)
        if work.kind == "road" and abs(gaps).mean() > NEAR_THE_GROUND:
            needs[obj].add(MAX_GRADIENT.name)
    return needs


def as_needed(grading: Grading, needs: set[str]) -> Grading:
    """Without those of `NEEDED_OPTIONS` that the thing has no need of."""
    unneeded = {each.name: each.default for each in NEEDED_OPTIONS if each.name not in needs}
    return grading._replace(**unneeded)
