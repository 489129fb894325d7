"""Scatter: instances that Geometry Nodes put on an object that also has faces of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import bpy
from bpy.types import Object

from ...settings.rules import Rulebook, readable_rule
from ...write.modifier.stack import find_modifier
from ..props.instances import read_instance_matrices

_forced_choice: ContextVar[str | None] = ContextVar("forced_choice", default=None)


def has_nodes(obj: Object) -> bool:
    """Geometry Nodes of the user's own."""
    ours = find_modifier(obj)
    return any(each.type == "NODES" and each != ours for each in obj.modifiers)


def has_particles(obj: Object) -> bool:
    kinds = (system.settings.render_type for system in obj.particle_systems)
    return any(kind in ("OBJECT", "COLLECTION") for kind in kinds)


def scatter_count(obj: Object) -> int:
    """Ground that is only instances, such as tiles, has none. Call it inside `evaluated`."""
    if obj.type != "MESH" or not has_nodes(obj):
        return 0
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    has_faces = obj.mode == "EDIT" or bool(mesh.polygons)
    return len(read_instance_matrices(obj)) if has_faces else 0


def scatter_choice(obj: Object, rulebook: Rulebook) -> str | None:
    """ "ignore", "ground" or None. An empty that stands for a terrain chooses for its children."""
    choice = _forced_choice.get() or rulebook.readable_settings_for(obj).scatter
    while not choice and obj.parent:
        obj = obj.parent
        choice = readable_rule(obj).get("scatter")
    return choice


@contextmanager
def scatter_taken_as(choice: str | None) -> Iterator[None]:
    """Overrules every terrain's own choice for the length of the block, and stores nothing."""
    token = _forced_choice.set(choice)
    try:
        yield
    finally:
        _forced_choice.reset(token)
