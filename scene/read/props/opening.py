"""Objects that are taken for many props though no rule says so: scatters, and folders."""

from dataclasses import replace

import numpy as np
from bpy.types import Object

from ....core.numeric.arrays import Floats
from ....core.seating.settings import Settings
from ....core.tolerances import VAST_WIDTH
from ...settings.rules import Rulebook
from ..evaluation import evaluated
from ..meshes import ObjectFields
from ..terrain.scatter import has_nodes, has_particles, scatter_count
from .grouping import Adjust
from .hierarchy import Hierarchy, is_grouping_empty
from .instances import read_instance_matrices

_MANY = 8  # parts, in a thing that is spread too wide to be one prop


def opening_scatters(objects: list[Object], terrain: list[Object], rulebook: Rulebook) -> Adjust:
    """For Check All, which takes every scatter by its instances."""
    candidates = [
        obj for obj in objects if obj.modifiers and not rulebook.setter_of(obj, "grouping")
    ]
    tiles = set(terrain)

    def is_scatter(obj: Object) -> bool:
        least = 1 if obj in tiles else 2  # a prop with one instance is just that prop
        return has_particles(obj) or (has_nodes(obj) and len(read_instance_matrices(obj)) >= least)

    with evaluated(candidates):
        scatters = set(filter(is_scatter, candidates))
    bare_terrain = tiles.intersection(candidates) - scatters

    def adjust(obj: Object, settings: Settings) -> Settings:
        grouping = "instances" if obj in scatters else settings.grouping
        return replace(settings, grouping=grouping, ignore=obj in bare_terrain)

    return lambda obj, settings: adjust(obj, settings) if obj.modifiers else settings


def opening_for_auto(
    hierarchy: Hierarchy, rulebook: Rulebook, metre: float, then: Adjust
) -> Adjust:
    """A forest of instances, or an empty with a whole street under it, is no one prop.

    Ground with a scatter on it is no prop at all. It is still there to stand on.
    """

    def is_spread(places: Floats) -> bool:
        return len(places) >= _MANY and np.ptp(places[:, :2], axis=0).max() > VAST_WIDTH * metre

    def opened(obj: Object, settings: Settings) -> Settings:
        if is_grouping_empty(obj):
            parts = ObjectFields(list(hierarchy.descendants(obj))).world_matrices()
            return (
                replace(settings, grouping="children") if is_spread(parts[:, :3, 3]) else settings
            )
        if not has_nodes(obj):
            return settings
        with evaluated([obj]):
            own = read_instance_matrices(obj)[:, :3, 3] @ np.array(obj.matrix_world)[:3, :3].T
            if not is_spread(own):
                return settings
            is_ground = bool(scatter_count(obj))
        return (
            replace(settings, ignore=True) if is_ground else replace(settings, grouping="instances")
        )

    def adjust(obj: Object, settings: Settings) -> Settings:
        may_open = settings.contact == "auto" and settings.grouping == "hierarchy"
        has_parts = (
            may_open and not settings.pin_hold and (obj.modifiers or hierarchy.children(obj))
        )
        if has_parts and not rulebook.setter_of(obj, "grouping"):
            settings = opened(obj, settings)
        return then(obj, settings)

    return adjust
