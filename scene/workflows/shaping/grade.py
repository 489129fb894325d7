"""Grading a terrain: afresh from the ungraded ground, for all that it remembers."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack

import bpy
import numpy as np

from ....core import TerrainSnapError
from ....core.numeric.arrays import Floats
from ....core.report import Item
from ....core.shaping.clearance import clearance
from ....core.shaping.grade.report import GradeReport
from ....core.shaping.grade.solver import Graded, balancing_rises, grade
from ....core.shaping.options import Grading
from ....core.steps import Steps
from ...read.evaluation import evaluated, update
from ...read.props.grouping import buildings_in
from ...read.props.hierarchy import Hierarchy, terrain_and_its_parents
from ...read.terrain.surface import read_terrain
from ...read.terrain.ungraded import Tile, not_ignored, read_ungraded
from ...read.things import followers_of
from ...settings.rules import Rulebook
from ...write.modifier.records import Gradings, grade_notes, recorded_count, recorded_gradings
from ...write.modifier.stack import ModifierEdits, why_no_modifier
from ...write.modifier.staleness import has_stale_points
from ..seating.results import NO_GROUND
from .drape import NOT_REPEATABLE
from .grade_beds import Families, Work, kind_of, read_work
from .grade_heights import lay_road, lift_buildings
from .grade_warnings import fit_warnings, guessed_pad_warnings, render_warnings, scatter_warnings


def grade_objects(
    objects: list[bpy.types.Object], terrain: list[bpy.types.Object], options: Mapping[str, object]
) -> Steps[GradeReport]:
    grading = Grading.checked(options)
    hierarchy = Hierarchy()
    rulebook = Rulebook()
    roots = hierarchy.topmost(not_ignored(objects), set(terrain_and_its_parents(terrain)))
    buildings = [obj for root in roots for obj in buildings_in(root, hierarchy, rulebook)]
    with ExitStack() as undo, ModifierEdits() as edits:
        report = yield from grade_each(dict.fromkeys(buildings, grading), terrain, edits, undo)
        report.warnings.extend(scatter_warnings(terrain))
        yield 1.0
        undo.pop_all()
    return report


def grade_each(
    asked: Gradings,
    terrain: list[bpy.types.Object],
    edits: ModifierEdits,
    undo: ExitStack,
    forgotten: Collection[bpy.types.Object] = (),
) -> Steps[GradeReport]:
    """Each of those asked for is graded, unchanged, missed or skipped.

    The terrain keeps what it was graded to before, but for the `forgotten`. `undo` learns how to
    put back the buildings that are moved.
    """
    scene = bpy.context.scene
    recorded = recorded_gradings(terrain)
    present = set(scene.objects).difference(forgotten) if recorded else set()
    kept = {obj: grading for obj, grading in recorded.items() if obj in present}
    site = _Site(terrain, edits, kept | asked)
    with evaluated(site.families.everything):
        before = {obj: _origin(obj) for obj in asked}
        site.read_works()
        # A call that is refused leaves its object graded as it was.
        site.fall_back({obj: kept[obj] for obj in asked if obj in kept})
        if asked and all(obj in site.skipped for obj in asked):
            return GradeReport("grade", [site.item(obj, before[obj]) for obj in asked])
        yield 0.2
        site.balance([obj for obj, grading in asked.items() if grading.balance], undo)
        yield 0.5
        site.grade()
        yield 0.9
        site.verify(terrain, asked)
        items = [site.item(obj, before[obj]) for obj in asked]
    graded = {item.name for item in items if item.status in ("graded", "unchanged")}
    return GradeReport(
        "grade",
        items,
        warnings=site.warnings(asked),
        kinds={obj.name: work.kind for obj, work in site.works.items() if obj.name in graded},
        cut=float(site.result.volumes.cut.sum()) if site.result else 0.0,
        fill=float(site.result.volumes.fill.sum()) if site.result else 0.0,
    )


def _origin(obj: bpy.types.Object) -> list[float] | None:
    origin = np.array(obj.matrix_world, float)[:3, 3]
    return origin.tolist() if np.isfinite(origin).all() else None


class _Site:
    """One terrain, with all that it is graded to."""

    def __init__(
        self, terrain: list[bpy.types.Object], edits: ModifierEdits, gradings: Gradings
    ) -> None:
        self._edits = edits
        self._ground, self._tiles = read_ungraded(terrain)
        unusable = terrain_and_its_parents(terrain)
        self.skipped = {obj: unusable[obj] for obj in gradings if obj in unusable}
        by_name = sorted(gradings.keys() - unusable.keys(), key=lambda obj: obj.name_full)
        self._gradings = {obj: gradings[obj] for obj in by_name}
        self.families = Families(by_name)
        self.works: dict[bpy.types.Object, Work] = {}
        self.result: Graded | None = None
        self._rows: dict[bpy.types.Object, int] = {}
        self._held: dict[bpy.types.Object, str] = {}
        self._is_changed = False

    def read_works(self) -> None:
        self._shapes = self.families.shapes()
        to_lay = [
            obj
            for obj, grading in self._gradings.items()
            if grading.max_gradient is not None
            and kind_of(obj, self._shapes[obj], grading) == "road"
        ]
        for obj, followers in followers_of(to_lay).items():
            laid = lay_road(
                [obj, *followers], self._gradings[obj], self._ground.geometry, self._edits
            )
            if isinstance(laid, str):
                self.skipped[obj] = laid
            self._is_changed |= laid is True
        update()
        for obj in [obj for obj in self._gradings if obj not in self.skipped]:
            work = read_work(obj, self._shapes[obj], self._gradings[obj])
            if isinstance(work, str):
                self.skipped[obj] = work
            else:
                self.works[obj] = work

    def fall_back(self, earlier: Gradings) -> None:
        for obj in earlier.keys() & self.skipped.keys() & self._gradings.keys():
            work = read_work(obj, self._shapes[obj], earlier[obj])
            if not isinstance(work, str):
                self._gradings[obj] = earlier[obj]
                self.works[obj] = work
        self.works = {obj: self.works[obj] for obj in self._gradings if obj in self.works}
        self._rows = {obj: row for row, obj in enumerate(self.works)}

    def balance(self, objects: list[bpy.types.Object], undo: ExitStack) -> None:
        pads = [obj for obj in objects if obj not in self.skipped and self.works[obj].kind == "pad"]
        if not pads:
            return
        beds = [work.bed for work in self.works.values()]
        wanted = balancing_rises(beds, [self._rows[obj] for obj in pads], self._ground)
        rises, self._held = lift_buildings(pads, wanted, undo)
        self._is_changed |= bool(rises.any())
        if rises.any():  # read again, so that the next run sees the very same numbers
            shapes = self.families.shapes()
            for obj in pads:
                work = read_work(obj, shapes[obj], self._gradings[obj])
                if not isinstance(work, str):
                    self.works[obj] = work

    def grade(self) -> None:
        beds = [work.bed for work in self.works.values()]
        self.result = grade(beds, self._ground) if beds else None
        rise = self.result.rise if self.result else np.zeros(len(self._ground.vertices))
        touched = self.result.is_touched if self.result else rise != 0
        written = [
            tile
            for tile in self._tiles
            if self._write(tile, rise[tile.rows], touched[tile.rows].any())
        ]
        self._is_changed |= bool(written)
        with evaluated([tile.obj for tile in written]):
            for tile in written:
                if has_stale_points(tile.obj):
                    raise TerrainSnapError(f'Cannot grade "{tile.obj.name}": {NOT_REPEATABLE}.')

    def verify(self, terrain: list[bpy.types.Object], asked: Gradings) -> None:
        """Other layers and structures are not graded, so on such terrain it measures the result."""
        is_plain = not self._ground.geometry.layered and len(self._tiles) == len(terrain)
        if is_plain or self.result is None:
            return
        ground = read_terrain(terrain, set(terrain)).geometry
        for obj in asked.keys() & self.works.keys():
            least = clearance(self.works[obj].bed.sheet, ground).least
            self.result.piercing[self._rows[obj]] = np.fmax(-least, 0)

    def _write(self, tile: Tile, rise: Floats, is_touched: bool | np.bool_) -> bool:
        if not (is_touched or recorded_count(tile.obj)):
            return False
        reason = why_no_modifier(tile.obj)
        if reason:
            raise TerrainSnapError(f'Cannot grade "{tile.obj.name}": {reason}.')
        if not is_touched:
            return self._edits.clear_points(tile.obj)
        notes = grade_notes(tile.obj, {obj: self._gradings[obj] for obj in self.works})
        offsets = np.outer(rise.astype(np.float32), tile.upward.astype(np.float32))
        return self._edits.move_points(tile.obj, tile.mesh.vertices, offsets, notes)

    def item(self, obj: bpy.types.Object, before: list[float] | None) -> Item:
        if obj in self.skipped or self.result is None:
            return Item(obj.name, "skipped", self.skipped[obj], before, before, None)
        row = self._rows[obj]
        if not self.result.has_ground[row]:
            return Item(obj.name, "missed", NO_GROUND, before, before, None)
        status = "graded" if self._is_changed else "unchanged"
        reason = f"as a {self.works[obj].kind}"
        return Item(obj.name, status, reason, before, _origin(obj), float(self.result.gap[row]))

    def warnings(self, asked: Gradings) -> list[str]:
        found = [f'"{obj.name}" was not balanced: {why}.' for obj, why in self._held.items()]
        found += [
            f'The ground is no longer graded to "{obj.name}": {why}.'
            for obj, why in self.skipped.items()
            if obj not in asked
        ]
        found += render_warnings([tile.obj for tile in self._tiles])
        pads = [obj for obj in asked if obj in self.works and self.works[obj].kind == "pad"]
        found += guessed_pad_warnings(
            {obj.name: self._shapes[obj] for obj in pads if asked[obj].kind == "auto"}
        )
        rows = {row: obj.name for obj, row in self._rows.items() if obj in asked}
        modes = [self._gradings[obj].mode for obj in self.works]
        return found + (fit_warnings(self.result, rows, modes) if self.result else [])
