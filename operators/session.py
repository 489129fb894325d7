"""What the sidebar remembers between operators, as `window_manager.terrain_snap`.

It is kept outside the scene, so that checking and probing change neither the file nor its undo.
"""

import json
from collections import Counter
from typing import Any

import bpy

from ..core.report import Report, describe_counts
from ..core.seating.settings import CHECK_OPTIONS
from ..scene.live.probe import Reading
from ..scene.live.watch import WATCH
from ..scene.settings.properties import with_options

FIXABLE = ("floating", "buried")
HOLDER_KINDS = [
    ("OBJECT", "Object", "The active object's own rule", "OBJECT_DATA", 0),
    ("COLLECTION", "Collection", "The active collection's rule", "OUTLINER_COLLECTION", 1),
]


def session_of(context: Any) -> Any:
    return context.window_manager.terrain_snap


def _show_active(findings: Any, _context: Any) -> None:
    operators: Any = bpy.ops
    if findings.active >= 0 and operators.terrain_snap.show_finding.poll():
        operators.terrain_snap.show_finding("EXEC_DEFAULT", True)


class TerrainSnapFinding(bpy.types.PropertyGroup):
    object_id: bpy.props.IntProperty()  # its session_uid, which outlasts a rename and an undo
    status: bpy.props.StringProperty()
    reason: bpy.props.StringProperty()
    distance: bpy.props.FloatProperty()


@with_options(CHECK_OPTIONS)
class TerrainSnapFindings(bpy.types.PropertyGroup):
    """The props that are wrong, and the options that they were checked with."""

    entries: bpy.props.CollectionProperty(type=TerrainSnapFinding)
    active: bpy.props.IntProperty(
        name="Finding", description="Select and frame this prop", default=-1, update=_show_active
    )
    summary: bpy.props.StringProperty()
    fixable: bpy.props.IntProperty()
    outdated: bpy.props.BoolProperty()

    def replace(self, report: Report, props: list[Any]) -> None:
        """With the result of a check."""
        self.entries.clear()
        self["checked"] = [obj.session_uid for obj in props]
        self.revise(report, props)
        self.outdated = False
        if not self.entries:
            count = len(report.items)
            self.summary = "The prop is seated" if count == 1 else f"All {count:,} props are seated"

    def revise(self, report: Report, props: list[Any]) -> None:
        """What the report says of these props takes the place of what was known of them."""
        if not self.entries:
            self.outdated = False
        ids = {obj.name: obj.session_uid for obj in props}
        revised = {obj.session_uid for obj in props}
        rows = [
            (each.name, each.object_id, each.status, each.reason, each.distance)
            for each in self.entries
            if each.object_id not in revised
        ]
        for item in report.problems:
            distance = item.distance if item.status in FIXABLE else 0.0
            rows.append((item.name, ids[item.name], item.status, item.reason, distance))
        self.entries.clear()
        for row in sorted(rows, key=lambda row: (-row[4], row[2], row[0])):
            each = self.entries.add()
            each.name, each.object_id, each.status, each.reason, each.distance = row
        counts = Counter(row[2] for row in rows)
        self.active = -1
        self.fixable = sum(counts[status] for status in FIXABLE)
        self.summary = describe_counts(counts) if rows else ""

    def checked_ids(self) -> set[int]:
        return set(self.get("checked", ()))

    def note_undo(self) -> None:
        self.outdated = bool(self.entries)
        if not self.entries:
            self.summary = ""


class TerrainSnapSession(bpy.types.PropertyGroup):
    findings: bpy.props.PointerProperty(type=TerrainSnapFindings)
    holder_kind: bpy.props.EnumProperty(name="Rule Of", items=HOLDER_KINDS)
    reading_json: bpy.props.StringProperty()  # Blender's float properties would round it
    mark_json: bpy.props.StringProperty()  # the point that the probe measures from
    probed_attribute: bpy.props.StringProperty(
        name="Attribute",
        description="A vertex group or an attribute for the probe to show",
        search=lambda _session, _context, _text: WATCH.paint_names,
    )

    def keep(self, reading: Reading) -> None:
        self.reading_json = json.dumps(reading)

    def kept_reading(self) -> Reading | None:
        return Reading(*json.loads(self.reading_json)) if self.reading_json else None

    def forget(self) -> None:
        self.property_unset("findings")
        self.property_unset("reading_json")
        self.property_unset("mark_json")
