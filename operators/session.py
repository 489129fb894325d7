"""What the sidebar remembers between operators, as `window_manager.terrain_snap`.

It is kept outside the scene, so that checking and probing change neither the file nor its undo.
"""

import json
from collections import Counter
from collections.abc import Sequence

import bpy
from bpy.types import Context, Scene

from ..core import TerrainSnapError
from ..core.report import describe_counts
from ..core.tolerances import FAR_MOVE
from ..scene.live.probe import Reading
from ..scene.live.watch import WATCH
from ..scene.settings.panel import metres_per_unit
from ..scene.workflows.seating.results import Result
from .findings import TerrainSnapFindings

HOLDER_KINDS = [
    ("OBJECT", "Object", "The active object's own rule", "OBJECT_DATA", 0),
    ("COLLECTION", "Collection", "The active collection's rule", "OUTLINER_COLLECTION", 1),
]


def session_of(context: Context) -> "TerrainSnapSession":
    return context.window_manager.terrain_snap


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

    follow_note: bpy.props.StringProperty()  # what Follow Terrain could not do

    def note_moves(self, scene: Scene, result: Result) -> None:
        """After a Snap."""
        self.findings.revise(scene, result)
        far = FAR_MOVE / metres_per_unit(scene)
        moves = zip(result.report.items, result.owners, strict=True)
        self["far"] = list({obj.session_uid for item, obj in moves if (item.distance or 0) > far})

    def far_ids(self) -> Sequence[int]:
        return self.get("far", ())

    def note_following(self, scene: Scene, outcome: Result | TerrainSnapError) -> None:
        if isinstance(outcome, TerrainSnapError):
            self.follow_note = str(outcome)
            return
        self.findings.revise(scene, outcome)
        problems = outcome.report.problems
        self.follow_note = ""
        if problems:
            counts = describe_counts(Counter(item.status for item in problems))
            self.follow_note = f"{counts}, listed under Check. {problems[0].describe()}"

    def keep(self, reading: Reading) -> None:
        self.reading_json = json.dumps(reading)

    def kept_reading(self) -> Reading | None:
        return Reading(*json.loads(self.reading_json)) if self.reading_json else None

    def forget(self) -> None:
        self.property_unset("findings")
        self.property_unset("reading_json")
        self.property_unset("mark_json")
        self.property_unset("follow_note")
        self.pop("far", None)
