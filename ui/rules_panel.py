"""The Rules subpanel: the active object's or collection's rule."""

import bpy
from bpy.types import Context, UILayout

from ..core import TerrainSnapError
from ..core.options import Option
from ..core.seating.settings import RULE_OPTIONS
from ..core.shaping.options import SHAPING, SHAPING_RULE_OPTIONS
from ..operators.option_layout import MAIN_OPTIONS, folded, split_column
from ..operators.rules import rule_holder
from ..operators.session import session_of
from ..scene.settings.panel import DECIDED_BY_AUTO
from ..scene.settings.rules import ALL_RULE_OPTIONS, Holder, holds_rule, read_rule
from .main_panel import Subpanel
from .rule_fields import is_in_force, rulers_of, switch_name, value_name
from .wording import draw_sentence, length_text

_MAIN_UNDER_AUTO = ("contact", "offset")


class TERRAIN_SNAP_PT_rules(Subpanel, bpy.types.Panel):
    bl_label = "Rules"

    def draw(self, context: Context) -> None:
        layout = self.layout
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


def _draw_title(layout: UILayout, holder: Holder, kind: str) -> None:
    row = layout.row(align=True)
    row.label(text=holder.name, translate=False)
    if holds_rule(holder):
        if kind == "OBJECT":
            row.operator("terrain_snap.copy_rule", text="", icon="DUPLICATE", emboss=False)
        row.operator("terrain_snap.clear_rule", text="", icon="X", emboss=False).holder = kind


def _draw_rule(layout: UILayout, context: Context, holder: Holder) -> None:
    try:
        fields = read_rule(holder)
    except TerrainSnapError as error:
        draw_sentence(layout, context, str(error), "ERROR")
        return
    main = _MAIN_UNDER_AUTO if context.scene.terrain_snap.auto else MAIN_OPTIONS
    # What the rule sets is never folded away.
    shown = [each for each in ALL_RULE_OPTIONS if each.name in main or each.name in fields]
    if getattr(holder, value_name(SHAPING)) == "GRADE":
        shown = list(dict.fromkeys([*shown, *SHAPING_RULE_OPTIONS]))
    _draw_fields(layout, holder, shown)
    if body := folded(layout, "rule", "More"):
        _draw_fields(body, holder, [each for each in (*RULE_OPTIONS, SHAPING) if each not in shown])
    if "pin_height" in fields:
        height = length_text(context.scene, fields["pin_height"])
        layout.label(
            text="Pinned" if "pin_hold" in fields else f"Pinned at {height}", icon="PINNED"
        )
    if rulers := rulers_of(holder):
        names = ", ".join(each.name for each in rulers)
        draw_sentence(layout, context, f"Inherits from {names}", "OUTLINER_COLLECTION")


def _draw_fields(layout: UILayout, holder: Holder, options: list[Option]) -> None:
    column = split_column(layout)
    for option in options:
        row = column.row(heading=option.label, align=True)
        row.prop(holder, switch_name(option), text="")
        value = row.row(align=True)
        value.active = getattr(holder, switch_name(option))
        if not (value.active or is_in_force(holder, option)):
            is_auto = bpy.context.scene.terrain_snap.auto and option.name in DECIDED_BY_AUTO
            value.label(text="Auto" if is_auto else "Off")
        elif option.kind == "flag":
            state = "On" if getattr(holder, value_name(option)) else "Off"
            value.prop(holder, value_name(option), text=state, toggle=True)
        else:
            value.prop(holder, value_name(option), text="")
