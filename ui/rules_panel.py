"""The Rules subpanel: the active object's or collection's rule, pins, and Follow Terrain."""

from typing import Any

import bpy

from ..core import TerrainSnapError
from ..core.seating.settings import RULE_OPTIONS
from ..operators.option_layout import split_column
from ..operators.rules import rule_holder
from ..operators.session import session_of
from ..scene.settings.rules import PROPERTY, read_rule
from .main_panel import Subpanel
from .rule_fields import rulers_of, switch_name, value_name
from .wording import draw_sentence, length_text


class TERRAIN_SNAP_PT_rules(Subpanel, bpy.types.Panel):
    bl_label = "Rules"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        session = session_of(context)
        layout.row().prop(session, "holder_kind", expand=True)
        holder = rule_holder(context, session.holder_kind)
        if holder is None:
            draw_sentence(layout, context, "Click a prop to see its rule", "INFO")
        else:
            box = layout.box()
            box.enabled = context.mode == "OBJECT" and holder.is_editable
            _draw_title(box, holder, session.holder_kind)
            _draw_rule(box, context, holder)
        pins = layout.row(align=True)
        pins.operator("terrain_snap.pin", text="Pin", icon="PINNED")
        pins.operator("terrain_snap.unpin", text="Unpin", icon="UNPINNED")
        layout.prop(context.scene.terrain_snap, "follow")


def _draw_title(layout: Any, holder: Any, kind: str) -> None:
    row = layout.row(align=True)
    row.label(text=holder.name, translate=False)
    if PROPERTY in holder:
        if kind == "OBJECT":
            row.operator("terrain_snap.copy_rule", text="", icon="DUPLICATE", emboss=False)
        row.operator("terrain_snap.clear_rule", text="", icon="X", emboss=False).holder = kind


def _draw_rule(layout: Any, context: Any, holder: Any) -> None:
    try:
        fields = read_rule(holder)
    except TerrainSnapError as error:
        draw_sentence(layout, context, str(error), "ERROR")
        return
    column = split_column(layout)
    for option in RULE_OPTIONS:
        row = column.row(heading=option.label, align=True)
        row.prop(holder, switch_name(option), text="")
        value = row.row(align=True)
        value.active = option.name in fields
        value.prop(holder, value_name(option), text="")
    if "pin_height" in fields:
        height = length_text(context.scene, fields["pin_height"])
        layout.label(text=f"Pinned at {height}", icon="PINNED")
    if rulers := rulers_of(holder):
        names = ", ".join(each.name for each in rulers)
        draw_sentence(layout, context, f"Inherits from {names}", "OUTLINER_COLLECTION")
