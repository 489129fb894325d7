"""Which of the given objects are props of their own, and which move with another."""

from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cached_property

import bpy
from bpy.types import Collection, Object


def rendered_objects(collection: Collection) -> set[Object]:
    """Those in it that neither they nor the collections on the way to them keep out of renders."""
    found: set[Object] = set()
    pending = [collection]
    while pending:
        each = pending.pop()
        found |= {obj for obj in each.objects if not obj.hide_render}
        pending += [child for child in each.children if not child.hide_render]
    return found


def is_grouping_empty(obj: Object) -> bool:
    return obj.type == "EMPTY" and not obj.is_instancer


class Hierarchy:
    """Blender's own `children` scans the whole file on each call, so this scans it once."""

    def __init__(self) -> None:
        self._children: dict[Object, list[Object]] = defaultdict(list)
        for obj in bpy.data.objects:  # props may be in another scene
            if obj.parent and obj.users:
                self._children[obj.parent].append(obj)

    def children(self, obj: Object) -> list[Object]:
        return self._children.get(obj, [])

    def descendants(self, root: Object, stop_at: Container[Object] = ()) -> Iterator[Object]:
        pending = list(self.children(root))
        while pending:
            obj = pending.pop()
            yield obj
            if obj not in stop_at:
                pending += self.children(obj)

    @cached_property
    def _rendered(self) -> set[Object]:
        return set().union(*(rendered_objects(scene.collection) for scene in bpy.data.scenes))

    def family(self, root: Object) -> list[Object]:
        """The objects that make up a prop's shape.

        Those that never render, such as Boolean cutters and collision shapes, are no part of one
        that does.
        """
        if root not in self._children:
            return [root]
        members = [root, *self.descendants(root)]
        rendered = [obj for obj in members if obj in self._rendered]
        return members if all(map(is_grouping_empty, rendered)) else rendered

    def topmost(self, objects: list[Object], staying: set[Object]) -> list[Object]:
        """The objects with no ancestor among them. One that is `staying` carries nothing along."""
        if not self._children:
            return objects
        given = set(objects) - staying
        carried = {child for obj in given for child in self.descendants(obj, stop_at=given)}
        return [obj for obj in objects if obj not in carried]


def terrain_and_its_parents(terrain: list[Object]) -> dict[Object, str]:
    """The objects whose move would move the terrain, each with that reason."""
    reasons = dict.fromkeys(terrain, "it is the terrain")
    for obj in terrain:
        ancestor = obj.parent
        while ancestor and ancestor not in reasons:
            reasons[ancestor] = f'it is a parent of the terrain "{obj.name}"'
            ancestor = ancestor.parent
    return reasons
