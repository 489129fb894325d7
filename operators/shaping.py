"""Draping, grading, and taking both back."""

import bpy

from ..core.report import Report
from ..core.shaping.options import (
    BALANCE,
    DRAPE_OFFSET,
    DRAPE_OPTIONS,
    GRADE_OPTIONS,
    KIND,
    MAX_GRADIENT,
    WIDTH,
)
from ..core.steps import Steps
from ..scene.read.objects import as_terrain
from ..scene.settings.panel import require_terrain
from ..scene.settings.properties import option_values, switch_name, with_options
from ..scene.workflows.level import with_owners
from ..scene.workflows.shaping.drape import drape_objects
from ..scene.workflows.shaping.grade import grade_objects
from ..scene.workflows.shaping.restore import restore_objects
from .base import (
    TerrainOperator,
    has_selected_props,
    selected_props,
    why_no_terrain,
    why_not_object_mode,
)
from .long_work import LongOperator
from .option_layout import split_column
from .session import session_of

_NOTHING = "Nothing is selected; select the roads, paths or buildings"
_KIND_NEEDED = {BALANCE: "PAD", WIDTH: "ROAD", MAX_GRADIENT: "ROAD"}


class ShapingOperator(LongOperator):
    """A mix-in for the two that need a terrain and something to shape."""

    @staticmethod
    def why_disabled(context: bpy.types.Context) -> str:
        return why_no_terrain(context) or ("" if has_selected_props(context) else _NOTHING)

    def conclude(self, context: bpy.types.Context, report: Report) -> None:
        session_of(context).findings.revise(context.scene, with_owners(report))
        self.announce(report)


def _terrain(context: bpy.types.Context) -> list[bpy.types.Object]:
    return as_terrain(require_terrain(context.scene))


@with_options(DRAPE_OPTIONS)
class TERRAIN_SNAP_OT_drape(ShapingOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.drape"
    bl_label = "Drape over Terrain"
    bl_description = "Make the selected paths, walls and curves follow the ground"

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        objects = selected_props(context)
        offset = option_values(self, DRAPE_OPTIONS)[DRAPE_OFFSET.name]
        report = yield from drape_objects(objects, _terrain(context), offset)
        self.conclude(context, report)


@with_options(GRADE_OPTIONS)
class TERRAIN_SNAP_OT_grade(ShapingOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.grade"
    bl_label = "Grade Terrain"
    bl_description = "Level the ground under the selected buildings, and fit it to selected roads"

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        objects = selected_props(context)
        options = option_values(self, GRADE_OPTIONS)
        report = yield from grade_objects(objects, _terrain(context), options)
        self.conclude(context, report)

    def draw(self, _context: bpy.types.Context) -> None:
        column = split_column(self.layout)
        kind = getattr(self, KIND.name)
        for option in GRADE_OPTIONS:
            row = column.row(heading=option.label if option.example else "", align=True)
            row.active = kind in ("AUTO", _KIND_NEEDED.get(option, kind))
            if option.example:
                row.prop(self, switch_name(option), text="")
                row = row.row(align=True)
                row.active = getattr(self, switch_name(option))
            row.prop(self, option.name, text="" if option.example else option.label)


class TERRAIN_SNAP_OT_restore(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.restore"
    bl_label = "Restore Original"
    bl_description = (
        "Undo the draping, the grading, and the seating of instances and parts "
        "of the selected objects"
    )

    @staticmethod
    def why_disabled(context: bpy.types.Context) -> str:
        if not context.selected_objects:
            return "Nothing is selected; select what is to be restored"
        return why_not_object_mode(context)

    def run(self, context: bpy.types.Context) -> None:
        self.announce(restore_objects(list(context.selected_objects)))


CLASSES = (TERRAIN_SNAP_OT_drape, TERRAIN_SNAP_OT_grade, TERRAIN_SNAP_OT_restore)
