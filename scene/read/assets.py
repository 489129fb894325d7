"""The name by which an engine knows what a prop shows. Copies of one thing share it."""

import re

import bpy
from bpy.types import Collection, Object

_COPY_NUMBER = re.compile(r"\.\d{3,}$")


def asset_name(shown: Object | Collection) -> str:
    """That of an instanced collection, else of an object's data, else its own less any .001."""
    if isinstance(shown, Collection):
        return shown.name
    if shown.instance_type == "COLLECTION" and shown.instance_collection:
        return shown.instance_collection.name
    return shown.data.name if shown.data else _COPY_NUMBER.sub("", shown.name)


def particle_assets(obj: Object) -> list[str]:
    """One for each of its particles that shows a mesh, in Blender's order."""
    found: dict[tuple[str, int], str] = {}
    for each in bpy.context.evaluated_depsgraph_get().object_instances:
        if each.particle_system and each.parent.original == obj and each.object.type == "MESH":
            settings = each.particle_system.settings
            is_whole = settings.render_type == "COLLECTION" and settings.use_whole_collection
            shown = settings.instance_collection if is_whole else each.instance_object
            found.setdefault(
                (each.particle_system.name, each.persistent_id[0]), asset_name(shown.original)
            )
    return list(found.values())
