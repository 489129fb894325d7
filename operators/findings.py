"""The props that are wrong, as the Check panel lists them."""

from collections import Counter
from typing import NamedTuple

import bpy
from bpy.types import Context, Object, Scene

from ..core.report import GOOD_STATUSES, describe_counts
from ..core.seating.settings import CHECK_OPTIONS
from ..scene.settings.panel import AUTO
from ..scene.settings.properties import with_options
from ..scene.workflows.seating.results import Result

MEASURED = ("floating", "buried", "stale")  # their distance says how wrong they are
_MOST_LISTED = 2000  # Blender filters the whole list on every redraw


class _Row(NamedTuple):
    name: str
    object_id: int
    status: str
    reason: str
    distance: float
    is_inner: bool
    place: tuple[float, ...]


def _show_active(findings: "TerrainSnapFindings", _context: Context) -> None:
    if findings.active >= 0 and bpy.ops.terrain_snap.show_finding.poll():
        bpy.ops.terrain_snap.show_finding("EXEC_DEFAULT", True)


class TerrainSnapFinding(bpy.types.PropertyGroup):
    object_id: bpy.props.IntProperty()  # its session_uid, which outlasts a rename and an undo
    status: bpy.props.StringProperty()
    reason: bpy.props.StringProperty()
    distance: bpy.props.FloatProperty()
    is_inner: bpy.props.BoolProperty()  # an instance or a part, and not the whole object
    place: bpy.props.FloatVectorProperty()


@with_options((*CHECK_OPTIONS, AUTO))
class TerrainSnapFindings(bpy.types.PropertyGroup):
    """With the options that they were checked with."""

    entries: bpy.props.CollectionProperty(type=TerrainSnapFinding)
    active: bpy.props.IntProperty(
        name="Finding", description="Select and frame this prop", default=-1, update=_show_active
    )
    summary: bpy.props.StringProperty()
    fixable: bpy.props.IntProperty()
    outdated: bpy.props.BoolProperty()
    scene_id: bpy.props.IntProperty()
    supports: bpy.props.StringProperty()
    everything: bpy.props.BoolProperty()  # whether it was Check All

    def are_of(self, scene: Scene) -> bool:
        return bool(self.scene_id == scene.session_uid)

    def replace(self, scene: Scene, result: Result, checked: list[Object]) -> None:
        """With the result of a check."""
        self.entries.clear()
        self.revise(scene, result)
        self["checked"] = [obj.session_uid for obj in checked]
        if not self.entries:
            count = len(result.report.items)
            self.summary = "The prop is seated" if count == 1 else f"All {count:,} props are seated"

    def revise(self, scene: Scene, result: Result) -> None:
        """What a report says of its props takes the place of what was known of them."""
        if not self.are_of(scene):
            self.entries.clear()
            self.pop("checked", None)
            self.scene_id = scene.session_uid
        if not self.entries:
            self.outdated = False
            self.pop("unlisted", None)
        revised = {obj.session_uid for obj in set(result.owners)}
        rows = [
            _Row._make(getattr(each, name) for name in _Row._fields)._replace(place=each.place[:])
            for each in self.entries
            if each.object_id not in revised
        ]
        for item, obj in zip(result.report.items, result.owners, strict=True):
            if item.status not in GOOD_STATUSES:
                distance = item.distance if item.status in MEASURED else 0.0
                place = tuple(item.after or (0, 0, 0))
                is_inner = item.name != obj.name
                rows.append(
                    _Row(
                        item.name,
                        obj.session_uid,
                        item.status,
                        item.reason,
                        distance,
                        is_inner,
                        place,
                    )
                )
        self._list(sorted(rows, key=lambda row: (-row.distance, row.status, row.name)))

    def _list(self, rows: list[_Row]) -> None:
        self.entries.clear()
        for row in rows[:_MOST_LISTED]:
            entry = self.entries.add()
            for name, value in row._asdict().items():
                setattr(entry, name, value)
        self["unlisted"] = list(
            {row.object_id for row in rows[_MOST_LISTED:] if row.status in self._fixable_statuses()}
        )
        counts = Counter(row.status for row in rows)
        self.active = -1
        self.fixable = sum(counts[status] for status in self._fixable_statuses())
        self.summary = describe_counts(counts) if rows else ""
        if len(rows) > _MOST_LISTED:
            self.summary += f"; the worst {_MOST_LISTED:,} are listed"

    def _fixable_statuses(self) -> tuple[str, ...]:
        """Only Auto does anything about a gap."""
        is_auto = self.auto or self.contact == "AUTO"
        return (*MEASURED, "unstable", "intersecting", *(["gap"] if is_auto else []))

    def checked_ids(self) -> set[int]:
        return set(self.get("checked", ()))

    def fixable_ids(self) -> set[int]:
        listed = {
            each.object_id for each in self.entries if each.status in self._fixable_statuses()
        }
        return listed.union(self.get("unlisted", ()))

    def note_undo(self) -> None:
        self.outdated = bool(self.entries)
        if not self.entries:
            self.summary = ""
