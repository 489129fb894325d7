"""Reading the rows of one task, from every kind of source, into one library of shapes."""

from contextlib import ExitStack

import numpy as np
from bpy.types import Object

from ....core.numeric.arrays import Floats
from ....core.numeric.rows import rows_of
from ....core.seating.overlaps import world_boxes
from ....core.seating.props import Props
from ....core.seating.settings import DEFAULTS, Settings, as_rules
from ....core.seating.shape.shapes import Shapes
from ...settings.rules import Rulebook
from ..evaluation import evaluated, shown_meshes
from ..meshes import ObjectFields
from ..terrain.scatter import has_nodes, has_particles, scatter_choice, scatter_count
from .grouping import Groups
from .hierarchy import Hierarchy
from .inner_rows import read_instance_rows, read_part_rows, read_particle_rows
from .object_rows import needs_shape, read_object_rows
from .rows import Rows, as_props, shape_numbers
from .shapes import ShapeLibrary
from .surroundings import things_near, visible_things


class RowReader:
    def __init__(
        self, hierarchy: Hierarchy, rulebook: Rulebook, metre: float, unmovable: dict[Object, str]
    ) -> None:
        self.library = ShapeLibrary()
        self._hierarchy = hierarchy
        self._rulebook = rulebook
        self._metre = metre
        self._unmovable = unmovable

    def family(self, root: Object) -> list[Object]:
        members = self._hierarchy.family(root)
        if len(members) == 1:
            return members
        return [obj for obj in members if not self._rulebook.ignores(obj)]

    def moving(self, groups: Groups) -> set[Object]:
        """All the objects that the props are made of, or take along."""
        roots = [obj for row, obj in enumerate(groups.roots) if row not in groups.skipped]
        roots += [obj for others in groups.companions.values() for obj in others]
        carried = (obj for root in roots for obj in self._hierarchy.descendants(root))
        return {*roots, *carried, *groups.containers}

    def read_sources(
        self, groups: Groups, hide_again: ExitStack, needs_every_shape: bool
    ) -> list[Rows]:
        hide_again.enter_context(evaluated(list(groups.containers)))
        inner: list[Rows] = []
        for obj, settings in groups.containers.items():
            found = self._inside(obj, settings)
            inner += found
            if not found:  # then it is one prop after all
                self._add_whole(groups, obj, settings)
        rules = as_rules(groups.settings)
        any_stack = any(each.stack for each in groups.containers.values())
        any_stack |= bool(rules["stack"].any())
        families = [
            self.family(root) if needed and row not in groups.skipped else []
            for row, (root, needed) in enumerate(
                zip(groups.roots, needs_shape(rules, any_stack or needs_every_shape), strict=True)
            )
        ]
        for row, others in groups.companions.items():
            families[row] = [
                obj for root in (groups.roots[row], *others) for obj in self.family(root)
            ]
        members = [obj for family in families if len(family) > 1 for obj in family]
        hide_again.enter_context(
            evaluated(list({*groups.roots, *members}) if members else groups.roots)
        )
        objects = read_object_rows(groups.roots, families, groups.companions, rules, self.library)
        objects.skipped |= groups.skipped
        return [objects, *inner]

    def _add_whole(self, groups: Groups, obj: Object, settings: Settings) -> None:
        if obj in self._unmovable:
            groups.skipped[len(groups.roots)] = self._unmovable[obj]
        groups.roots.append(obj)
        groups.settings.append(settings)

    def _inside(self, obj: Object, settings: Settings) -> list[Rows]:
        rules = as_rules([settings])
        found: list[Rows | None] = []
        if settings.grouping == "islands":
            found.append(read_part_rows(obj, rules, self.library, self._metre))
        if settings.grouping == "instances" and has_nodes(obj):
            found.append(read_instance_rows(obj, rules, self.library))
        if settings.grouping == "instances" and has_particles(obj):
            found.append(read_particle_rows(obj, rules, self.library))
        return [each for each in found if each and each.names]

    def around(self, props: Props, leave_out: set[Object], roaming: bool) -> list[Object]:
        """The visible things that are, or may come to be, over or under the props."""
        things = visible_things(leave_out, self._rulebook)
        if roaming:
            return things
        low, high = world_boxes(Shapes(self.library.shapes), props)
        finite = np.isfinite(high - low).all(1)
        return things_near(things, low[finite], high[finite], with_contents=False)

    def read_carriers(self, objects: list[Object], rank: int, hide_again: ExitStack) -> Props:
        """A row for each mesh that the objects show. The grass on them carries nothing."""
        objects = list(dict.fromkeys(objects))
        hide_again.enter_context(evaluated(objects))
        bare = {
            obj
            for obj in objects
            if scatter_choice(obj, self._rulebook) != "ground" and scatter_count(obj)
        }
        shown = shown_meshes(objects, self.library.reader, bare)
        placed = [
            (each.mesh, own if each.matrix is None else each.matrix)
            for own, meshes in zip(ObjectFields(objects).world_matrices(), shown, strict=True)
            for each in meshes
            if len(each.mesh.face_starts) and not (each.is_particle or each.is_helper)
        ]
        matrices: Floats = np.array([matrix for _, matrix in placed]).reshape(-1, 4, 4)
        shapes, _ = shape_numbers([self.library.single(mesh) for mesh, _ in placed])
        carriers = as_props(matrices, shapes, as_rules([DEFAULTS]))
        carriers.rank[:] = rank
        return rows_of(carriers, np.flatnonzero(np.isfinite(matrices).all((1, 2))))
