"""Grading a terrain: afresh from the ungraded ground, for all that it remembers."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack

import numpy as np
from bpy.types import Object

from .....core.numeric.arrays import Floats
from .....core.report import Item
from .....core.shaping.clearance import clearance
from .....core.shaping.grade.beds import Work
from .....core.shaping.grade.network import Floor, Network, Road
from .....core.shaping.grade.report import GradeReport
from .....core.shaping.grade.solver import Graded, balancing_rises, grade
from .....core.shaping.options import Grading
from .....core.steps import Steps, stage
from ....read.evaluation import evaluated, update
from ....read.metric import in_units, metric_ground
from ....read.props.grouping import buildings_in
from ....read.props.hierarchy import Hierarchy, terrain_and_its_parents
from ....read.terrain.surface import read_terrain
from ....read.terrain.ungraded import not_ignored, read_ungraded
from ....settings.rules import Rulebook
from ....write.modifier.data import put_helpers_away
from ....write.modifier.records import Entry, Gradings
from ....write.modifier.stack import ModifierEdits
from ...seating.results import NO_GROUND
from . import warnings as grade_warnings
from .beds import Families, kind_of, read_works
from .heights import UnlaidRoad, lay_road, lift_buildings, read_unlaid
from .ownership import is_over, read_holdings, thing_landmarks
from .tiles import write_tiles

Key = Object | int  # a thing, or the number of an entry that is kept without one


def buildings_among(objects: list[Object], terrain: list[Object]) -> list[Object]:
    """Those that are graded to by themselves, and not as part of another."""
    hierarchy = Hierarchy()
    rulebook = Rulebook()
    roots = hierarchy.topmost(not_ignored(objects), set(terrain_and_its_parents(terrain)))
    return [obj for root in roots for obj in buildings_in(root, hierarchy, rulebook)]


def grade_objects(
    objects: list[Object], terrain: list[Object], options: Mapping[str, object]
) -> Steps[GradeReport]:
    """All with the same options."""
    grading = Grading.checked(options)
    return grade_things(dict.fromkeys(buildings_among(objects, terrain), grading), terrain)


def grade_things(asked: Gradings, terrain: list[Object]) -> Steps[GradeReport]:
    """After an error or a cancel, every object is as it was."""
    put_helpers_away()
    with ExitStack() as undo, ModifierEdits() as edits:
        report = yield from grade_each(asked, terrain, edits, undo)
        report.warnings.extend(grade_warnings.scatter_warnings(terrain))
        yield 1.0
        undo.pop_all()
    return report


def grade_each(
    asked: Gradings,
    terrain: list[Object],
    edits: ModifierEdits,
    undo: ExitStack,
    forgotten: Collection[Object] = (),
) -> Steps[GradeReport]:
    """Each of those asked for is graded, unchanged, missed or skipped.

    The terrain keeps what it was graded to before, but for the `forgotten`. `undo` learns how to
    put back the buildings that are moved.
    """
    site = _Site(terrain, asked, forgotten, edits)
    with evaluated(site.families.everything):
        before = {obj: _origin(obj) for obj in asked}
        yield 0.1
        site.read()
        if asked and all(obj in site.skipped for obj in asked):
            return GradeReport("grade", [site.item(obj, before[obj]) for obj in asked])
        yield from stage(site.set_heights(undo), 0.2, 0.7)
        yield from stage(site.grade(), 0.7, 1)
        items = [site.item(obj, before[obj]) for obj in asked]
    graded = {item.name for item in items if item.status in ("graded", "unchanged")}
    volumes = site.result.volumes if site.result else None
    return GradeReport(
        "grade",
        items,
        warnings=site.warnings(),
        kinds={obj.name: site.works[obj].kind for obj in asked if obj.name in graded},
        cut=float(volumes.cut.sum()) * in_units(1) ** 3 if volumes else 0.0,
        fill=float(volumes.fill.sum()) * in_units(1) ** 3 if volumes else 0.0,
    )


def _origin(obj: Object) -> list[float] | None:
    origin = np.array(obj.matrix_world, float)[:3, 3]
    return origin.tolist() if np.isfinite(origin).all() else None


class _Site:
    """One terrain, with all that it is graded to."""

    def __init__(
        self,
        terrain: list[Object],
        asked: Gradings,
        forgotten: Collection[Object],
        edits: ModifierEdits,
    ) -> None:
        self._asked = asked
        self._forgotten = forgotten
        self._edits = edits
        self._holdings = read_holdings(terrain)
        self._ground, self._tiles = read_ungraded(self._holdings.tiles)
        earlier = self._holdings.gradings
        gradings = {obj: each for obj, each in earlier.items() if obj not in forgotten} | asked
        unusable = terrain_and_its_parents(self._holdings.tiles)
        self.skipped = {obj: unusable[obj] for obj in gradings if obj in unusable}
        self._gradings = {obj: each for obj, each in gradings.items() if obj not in unusable}
        self.families = Families(list(self._gradings))
        self.works: dict[Key, Work] = {}
        self._rows: dict[Key, int] = {}
        self.result: Graded | None = None
        self._unlaid: dict[Object, UnlaidRoad] = {}
        self._stored: dict[Key, Entry] = {}  # those whose bed is not read from a thing
        self._remarks: list[str] = []
        self._is_changed = False

    def read(self) -> None:
        """The works, with the roads that are to be laid still as they were modelled."""
        self._shapes = self.families.shapes()
        to_lay = {
            obj: grading
            for obj, grading in self._gradings.items()
            if grading.max_gradient is not None
            and kind_of(obj, self._shapes[obj], grading) == "road"
        }
        roads = read_unlaid(to_lay)
        self._unlaid = {obj: road for obj, road in roads.items() if not isinstance(road, str)}
        others = {obj: grading for obj, grading in self._gradings.items() if obj not in to_lay}
        works: dict[Key, Work] = {}
        for obj, found in (read_works(others, self._shapes) | roads).items():
            if isinstance(found, str):
                self.skipped[obj] = found
            else:
                works[obj] = found.work if isinstance(found, UnlaidRoad) else found

        # What cannot be read now stays graded as it was.
        own = self._holdings.own
        self._stored = {obj: own[obj] for obj in self.skipped if obj in own}
        self._stored |= dict(enumerate(filter(self._is_still_kept, self._holdings.kept)))
        works |= {key: entry.work for key, entry in self._stored.items() if entry.work}
        # Ties go by place, so that names make no difference.
        centres = {
            key: work.underside.vertices[:, :2].mean(0).round(2) for key, work in works.items()
        }
        self.works = {key: works[key] for key in sorted(works, key=lambda key: tuple(centres[key]))}
        self._rows = {key: row for row, key in enumerate(self.works)}

    def _is_still_kept(self, entry: Entry) -> bool:
        """Whoever asks for its thing on this terrain has said whose that is."""
        thing = entry.thing
        if thing is None or thing not in self._asked:
            return thing not in self._forgotten
        return thing in self.skipped or not is_over(thing, self._holdings.tiles)

    def set_heights(self, undo: ExitStack) -> Steps[None]:
        """Lays the roads and balances the buildings, as one network."""
        roads = [key for key, work in self.works.items() if work.kind == "road"]
        pads = [key for key, work in self.works.items() if work.kind == "pad"]
        may_move = {
            key for key in pads if key not in self._stored and self.works[key].grading.balance
        }
        moving = [obj for obj in self._asked if obj in may_move]
        if not (roads and (self._unlaid or may_move)):
            wanted = yield from self._balanced_levels(moving, {})
            self._lift(wanted, undo)
            return

        network = Network(
            [Road(self.works[key].underside, self._max_gradient(key)) for key in roads],
            [Floor(self.works[key].underside, key in may_move) for key in pads],
            self._ground.geometry,
        )
        at_ends = network.floors_at([row for row, key in enumerate(roads) if key in self._asked])
        yielding = {*moving, *(pads[row] for row in at_ends)}.intersection(may_move)
        moving = [obj for obj in self._gradings if obj in yielding]
        yield 0.1
        if moving:
            levels = np.where([key in yielding for key in pads], np.nan, self._levels(pads))
            rises = dict(zip(roads, network.lay(levels).rises, strict=True))
            wanted = yield from stage(self._balanced_levels(moving, rises), 0.2, 0.8)
            reached = network.reachable_levels(
                levels, np.array([wanted.get(key, 0) for key in pads])
            )
            floors = dict(zip(pads, reached.tolist(), strict=True))
            self._lift({obj: floors[obj] for obj in moving}, undo)
        yield 0.8
        laid = network.lay(self._levels(pads))
        rises = dict(zip(roads, laid.rises, strict=True))
        for obj, road in self._unlaid.items():
            self._is_changed |= lay_road(road, rises[obj], self._edits)
        update()
        self._read_again(list(self._unlaid))
        names = [self._name(key) for key in (*roads, *pads)]
        self._remarks += grade_warnings.miss_warnings(laid.misses, names)

    def _max_gradient(self, key: Key) -> float | None:
        return self.works[key].grading.max_gradient if key in self._unlaid else None

    def _levels(self, pads: list[Key]) -> Floats:
        return np.array([self.works[key].underside.vertices[0, 2] for key in pads])

    def _balanced_levels(
        self, pads: list[Object], road_rises: dict[Key, Floats]
    ) -> Steps[dict[Key, float]]:
        """The floor at which each building's cut equals its fill, beside the roads so raised."""
        if not pads:
            return {}
        beds = [
            work._replace(underside=work.underside.raised(road_rises.get(key, 0.0))).bed
            for key, work in self.works.items()
        ]
        rows = self._rows
        rises = yield from balancing_rises(beds, [rows[obj] for obj in pads], self._ground)
        return dict(zip(pads, (self._levels([*pads]) + rises).tolist(), strict=True))

    def _lift(self, levels: Mapping[Key, float], undo: ExitStack) -> None:
        pads = [key for key in levels if isinstance(key, Object)]
        if not pads:
            return
        rises = np.array([levels[obj] for obj in pads]) - self._levels([*pads])
        is_moved, held = lift_buildings(pads, rises, undo)
        self._remarks += [f'"{obj.name}" was not balanced: {why}.' for obj, why in held.items()]
        if is_moved.any():
            self._is_changed = True
            self._shapes = self.families.shapes()
            self._read_again(pads)

    def _read_again(self, objects: list[Object]) -> None:
        """As they are shown now, so that Check and the next run see the very same numbers."""
        found = read_works({obj: self._gradings[obj] for obj in objects}, self._shapes)
        self.works |= {obj: work for obj, work in found.items() if not isinstance(work, str)}

    def grade(self) -> Steps[None]:
        yield 0.0
        beds = [work.bed for work in self.works.values()]
        self.result = grade(beds, self._ground) if beds else None
        yield 0.7
        entries = [self._entry(key) for key in self.works]
        self._is_changed |= write_tiles(self._tiles, entries, self.result, self._edits)
        self._verify()

    def _entry(self, key: Key) -> Entry:
        if isinstance(key, int) or key in self._stored:
            stored = self._stored[key]
            return stored._replace(thing=None) if stored.is_adrift else stored
        return Entry(key.name, key, self._gradings[key], thing_landmarks(key), self.works[key])

    def _verify(self) -> None:
        """Other layers and structures are not graded, so on such terrain it measures the result."""
        terrain = self._holdings.tiles
        is_plain = not self._ground.geometry.layered and len(self._tiles) == len(terrain)
        if is_plain or self.result is None:
            return
        ground = metric_ground(read_terrain(terrain, set(terrain)).geometry)
        for key, row in self._rows.items():
            if key in self._asked:
                least = clearance(self.works[key].bed.sheet, ground).least
                self.result.piercing[row] = np.fmax(-least, 0)

    def _name(self, key: Key) -> str:
        return self._stored[key].name if isinstance(key, int) else key.name

    def item(self, obj: Object, before: list[float] | None) -> Item:
        if obj in self.skipped or self.result is None:
            return Item(obj.name, "skipped", self.skipped[obj], before, before, None)
        row = self._rows[obj]
        if not self.result.has_ground[row]:
            return Item(obj.name, "missed", NO_GROUND, before, before, None)
        status = "graded" if self._is_changed else "unchanged"
        reason = f"as a {self.works[obj].kind}"
        gap = in_units(self.result.gap[row] + self.works[obj].lift)
        return Item(obj.name, status, reason, before, _origin(obj), gap)

    def warnings(self) -> list[str]:
        found = self._remarks + self._holdings.warnings
        found += [
            f'The ground stays graded to "{obj.name}" as that was before, because {why}.'
            for obj, why in self.skipped.items()
            if obj not in self._asked
        ]
        tiles = [tile.obj for tile in self._tiles]
        found += grade_warnings.render_warnings(tiles) + grade_warnings.particle_warnings(tiles)
        asked = [obj for obj in self._asked if obj not in self.skipped]
        pads = [obj for obj in asked if self.works[obj].kind == "pad"]
        guessed = {obj.name: self._shapes[obj] for obj in pads if self._asked[obj].kind == "auto"}
        found += grade_warnings.guessed_pad_warnings(guessed)
        found += grade_warnings.origin_warnings(
            [obj for obj in asked if self.works[obj].kind == "road"]
        )
        if self.result:
            rows = self._rows
            names = {rows[obj]: obj.name for obj in asked}
            found += grade_warnings.fit_warnings(self.result, names, list(self.works.values()))
        return found
