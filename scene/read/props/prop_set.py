"""The source of props: all that a workflow needs to know of a scene, as rows for the solver."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import bpy
import numpy as np
from bpy.types import Object

from ....core import TerrainSnapError
from ....core.numeric.arrays import Flags, Floats, Ints
from ....core.numeric.rows import joined_rows, rows_of
from ....core.seating.mounting.targets import wall_reaches
from ....core.seating.overlaps import world_boxes
from ....core.seating.props import SCENERY_RANK, SUPPORT_RANK, Props, Site
from ....core.seating.settings import AUTO_CONTACT, DEFAULTS, FIXED, ORIGIN, Settings, as_rules
from ....core.seating.shape.shapes import Shapes
from ....core.surfaces.geometry import Geometry
from ...settings.panel import metres_per_unit
from ...settings.rules import Rulebook
from ..evaluation import evaluated, shown_meshes, update
from ..meshes import ObjectFields
from ..objects import Objects, as_list, as_objects, as_terrain
from ..terrain.scatter import has_nodes, has_particles, scatter_choice, scatter_count
from ..terrain.surface import Terrain, read_ground, read_terrain
from .grouping import Adjust, Grouper, Groups
from .hierarchy import Hierarchy, terrain_and_its_parents
from .opening import opening_for_auto, opening_scatters
from .rows import (
    ObjectRows,
    Rows,
    as_props,
    needs_shape,
    random_headings,
    read_instance_rows,
    read_object_rows,
    read_part_rows,
    read_particle_rows,
    shape_numbers,
    unusable_transforms,
)
from .shapes import NO_SHAPE, ShapeLibrary
from .surroundings import things_near, visible_things

MOST_PROPS = 1_000_000


@dataclass(frozen=True)
class Task:
    """Which props to work on, on what, and how. Every entry point makes one."""

    objects: list[Object]
    terrain: list[Object] | None  # None for every other visible mesh
    settings: Settings
    supports: list[Object] = field(default_factory=list)
    on_scenery: bool = False  # whether props that stack may land on any visible mesh
    scenery: list[Object] | None = None  # the visible things that matter, if they are known
    roaming: bool = False  # whether they will be moved about, so that far things matter too
    every_shape: bool = False  # also those that their contact has no use for
    finds_scatters: bool = False  # whether to take them by instance where no rule says how
    adjust: Adjust = lambda _obj, settings: settings  # has the last word, after an object's rules

    @staticmethod
    def checked(
        objects: Objects,
        terrain: Objects | None,
        settings: Settings,
        supports: Objects | None = None,
        on_scenery: bool = False,
    ) -> "Task":
        """A prop that is among the supports only as a member of their collection is a prop."""
        props = as_objects(objects, "objects")
        tiles = None if terrain is None else as_terrain(terrain)
        entries = [] if supports is None else as_list(supports)
        fixed = as_objects(entries, "supports")
        movable = set(props).difference(entries) if fixed else set()
        return Task(
            props, tiles, settings, [obj for obj in fixed if obj not in movable], on_scenery
        )


@dataclass
class PropSet:
    """The rows of all the sources, end to end, and after them the things that only carry."""

    objects: ObjectRows  # the first source
    sources: list[Rows]
    props: Props
    shapes: Shapes
    terrain: Terrain
    is_terrain_named: bool
    metre: float  # in Blender units
    skipped: dict[int, str]  # rows that cannot even be measured, and why

    @cached_property
    def first_rows(self) -> list[int]:
        """Where each source starts, and where the last ends."""
        return np.cumsum([0] + [len(each.names) for each in self.sources]).tolist()

    @property
    def count(self) -> int:
        """Of the props proper."""
        return self.first_rows[-1]

    @cached_property
    def names(self) -> list[str]:
        return [name for each in self.sources for name in each.names]

    @cached_property
    def inexact(self) -> Flags:
        return np.concatenate([each.inexact for each in self.sources])

    @property
    def usable(self) -> Ints:
        """The props proper that can be measured."""
        return np.delete(np.arange(self.count), list(self.skipped))

    def site(self, geometry: Geometry | None = None) -> Site:
        """On the terrain, or on other ground in its place, such as an engine's."""
        return Site(geometry or self.terrain.geometry, self.metre, is_named=self.is_terrain_named)


@contextmanager
def read_props(task: Task) -> Iterator[PropSet]:
    """Hidden props are evaluated for the length of the block, so that moves can be verified."""
    _refuse_too_many(len(task.objects))
    update()
    hierarchy = Hierarchy()
    rulebook = Rulebook(task.settings)
    unmovable = dict.fromkeys(task.supports, "it is given as a support; leave it out of those")
    unmovable |= terrain_and_its_parents(task.terrain or [])
    metre = 1 / metres_per_unit(bpy.context.scene)
    adjust = task.adjust
    if task.finds_scatters:
        adjust = opening_scatters(task.objects, task.terrain or [], rulebook)
    if task.settings.contact == "auto":
        adjust = opening_for_auto(hierarchy, rulebook, metre, adjust)
    groups = Grouper(hierarchy, rulebook, adjust, unmovable).group(task.objects)
    # Before the props are revealed, and so that a faulty terrain is refused at once.
    terrain = None if task.terrain is None else read_terrain(task.terrain, set(groups.containers))
    with ExitStack() as hide_again:
        reader = _RowReader(hierarchy, rulebook, metre, unmovable)
        sources = reader.read_sources(
            groups, hide_again, needs_every_shape=task.every_shape or terrain is None
        )
        props, skipped = _joined(sources, task.settings)
        _refuse_too_many(len(props.shape))
        # Auto needs each thing apart, to tell the ground, the water and the sky among them.
        is_auto = (props.rule["contact"] == AUTO_CONTACT).any()
        may_land = props.rule["stack"].any() or task.scenery is not None
        on_scenery = is_auto or (task.on_scenery and terrain is not None and may_land)
        moving = reader.moving(groups) if terrain is None or on_scenery or task.supports else set()
        if terrain is None:
            others = moving | set(task.supports)
            terrain = read_ground([] if is_auto else reader.around(props, others, task.roaming))
        supports = [
            obj for root in task.supports for obj in reader.family(root) if obj not in moving
        ]
        carriers = [reader.read_carriers(supports, SUPPORT_RANK, hide_again)] if supports else []
        if on_scenery:
            landing = rows_of(props, props.rule["stack"] | (task.terrain is None))
            others = {*moving, *supports, *(task.terrain or ())}
            if task.terrain is None:  # the ground may be the very object whose scatter is seated
                others -= {obj for obj in groups.containers if scatter_count(obj)}
            rank = SUPPORT_RANK if task.terrain is None else SCENERY_RANK
            scenery = [obj for obj in task.scenery or () if obj not in others]
            if task.scenery is None:
                scenery = reader.around(landing, others, task.roaming)
            carriers.append(reader.read_carriers(scenery, rank, hide_again))
        props = joined_rows(props, *carriers)
        objects = sources[0]
        assert isinstance(objects, ObjectRows)
        shapes = Shapes(reader.library.shapes)
        yield PropSet(
            objects, sources, props, shapes, terrain, task.terrain is not None, metre, skipped
        )


def _refuse_too_many(count: int) -> None:
    if count > MOST_PROPS:
        raise TerrainSnapError(
            f"That is {count:,} props, over the limit of {MOST_PROPS:,}; take fewer."
        )


def _joined(sources: list[Rows], settings: Settings) -> tuple[Props, dict[int, str]]:
    """Rows that cannot be measured are made harmless, so that no step need step round them."""
    props = joined_rows(*(each.props for each in sources))
    skipped = unusable_transforms(props)
    first = 0
    for source in sources:
        skipped |= {first + row: reason for row, reason in source.skipped.items()}
        first += len(source.names)
    if settings.random_heading:
        names = [name for source in sources for name in source.names]
        props.heading[:] = random_headings(names, settings.seed)
    rows = list(skipped)
    props.shape[rows] = NO_SHAPE
    props.frame[rows] = np.eye(3)
    props.rule["stack"][rows] = False
    contact = props.rule["contact"]
    # Nothing tells whether a marker was meant to be in the air.
    contact[(props.shape < 0) & (contact == AUTO_CONTACT) & settings.keep_held] = FIXED
    contact[(props.shape < 0) & (contact != FIXED)] = ORIGIN
    props.rule["stack"][contact == FIXED] = False
    props.rank[contact == FIXED] = SUPPORT_RANK
    return props, skipped


class _RowReader:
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
        sideways = np.outer(wall_reaches(props, self._metre), (1, 1, 0))
        low -= sideways
        high += sideways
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
