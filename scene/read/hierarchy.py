"""Which of the given objects are props of their own, and which move with another."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import bpy


def rendered_objects(collection: Any) -> set[Any]:
    """Those in it that neither they nor the collections on the way to them keep out of renders."""
    found, pending = set(), [collection]
    while pending:
        each = pending.pop()
        found |= {obj for obj in each.objects if not obj.hide_render}
        pending += [child for child in each.children if not child.hide_render]
    return found


class Hierarchy:
    """Blender's own `children` scans the whole file on each call, so this scans it once."""

    def __init__(self) -> None:
        self._children: dict[Any, list[Any]] = defaultdict(list)
        for obj in bpy.data.objects:  # props may be in another scene
            if obj.parent:
                self._children[obj.parent].append(obj)

    def descendants(self, root: Any, stop_at: set[Any] | None = None) -> Iterator[Any]:
        pending = list(self._children.get(root, ()))
        while pending:
            obj = pending.pop()
            yield obj
            if stop_at is None or obj not in stop_at:
                pending += self._children.get(obj, ())

    @cached_property
    def rendered(self) -> set[Any]:
        scene: Any = bpy.context.scene
        return rendered_objects(scene.collection)

    def is_parent(self, obj: Any) -> bool:
        return obj in self._children

    def topmost(self, objects: list[Any], unmovable: set[Any]) -> list[Any]:
        """The objects with no ancestor among them. An unmovable one carries nothing along."""
        if not self._children:
            return objects
        given = set(objects) - unmovable
        carried = {child for obj in given for child in self.descendants(obj, stop_at=given)}
        return [obj for obj in objects if obj not in carried]


def terrain_and_its_parents(terrain: list[Any]) -> dict[Any, str]:
    """The objects whose move would move the terrain, each with that reason."""
    reasons = dict.fromkeys(terrain, "it is the terrain")
    for obj in terrain:
        ancestor = obj.parent
        while ancestor and ancestor not in reasons:
            reasons[ancestor] = f'it is a parent of the terrain "{obj.name}"'
            ancestor = ancestor.parent
    return reasons
