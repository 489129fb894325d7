"""Pinning, and rules as a whole. Their single fields are edited as properties."""

import bpy
from bpy.types import Context

from ..core import TerrainSnapError
from ..core.seating.settings import Use, options_for
from ..scene.settings.panel import panel_settings, under_auto
from ..scene.settings.rules import (
    PIN_FIELDS,
    PROPERTY,
    Holder,
    Rulebook,
    holds_rule,
    read_rule,
    write_rule,
)
from ..scene.workflows.seating.pin import pin_props, unpin_objects
from .base import (
    TerrainOperator,
    selected_props,
    viewport_task,
    why_no_props,
    why_none_selected,
    why_not_object_mode,
)
from .session import HOLDER_KINDS

QUICK_RULES = [
    ("AUTO", "Auto", "Let Snap tell from their shapes what the selected props are"),
    ("SINK", "Plant", "Have the selected props stay upright, and sink until no daylight shows"),
    ("SETTLE", "Settle", "Have the selected props tip and topple into poses that would stay"),
    ("FIXED", "Fixed", "Have the selected props never move. Others may stand on them"),
    ("IGNORE", "Ignore", "Keep the selected objects out of snapping, checking and every report"),
]


def rule_holder(context: Context, kind: str) -> Holder | None:
    return context.active_object if kind == "OBJECT" else context.collection


class TERRAIN_SNAP_OT_pin(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.pin"
    bl_label = "Pin"
    bl_description = "Have Snap keep the selected props as they now stand to the ground"

    @staticmethod
    def why_disabled(context: Context) -> str:
        return (why_none_selected if context.scene.terrain_snap.auto else why_no_props)(context)

    def run(self, context: Context) -> None:
        settings = panel_settings(context.scene, options_for(Use.PIN))
        if self.obeys_auto(context):
            settings = under_auto(settings)
        self.announce(pin_props(viewport_task(context, selected_props(context), settings)).report)


class TERRAIN_SNAP_OT_unpin(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.unpin"
    bl_label = "Unpin"
    bl_description = "Remove the selected props' pins, and keep the rest of their rules"

    @staticmethod
    def why_disabled(context: Context) -> str:
        rules = (obj.get(PROPERTY) for obj in context.selected_objects)
        if any(hasattr(rule, "keys") and "pin_height" in rule for rule in rules):
            return why_not_object_mode(context)
        return "None of the selected objects is pinned"

    def run(self, context: Context) -> None:
        self.announce(unpin_objects(list(context.selected_objects)))


class TERRAIN_SNAP_OT_quick_rule(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.quick_rule"
    bl_label = "Give Rule"
    bl_description = "Say what the selected props are, in place of their pins"
    why_disabled = staticmethod(why_none_selected)

    kind: bpy.props.EnumProperty(name="Rule", items=QUICK_RULES, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, _context: Context, properties: bpy.types.OperatorProperties) -> str:
        return next(text for kind, _, text in QUICK_RULES if kind == properties.kind)

    def run(self, context: Context) -> None:
        props = selected_props(context)
        # Read first, so that a damaged rule stops it before anything is written.
        rules = {obj: read_rule(obj) for obj in props if obj.is_editable}
        rulebook = Rulebook()
        for obj, rule in rules.items():
            if self.kind == "IGNORE":
                write_rule(obj, rule | {"ignore": True})
                continue
            rule = {name: rule[name] for name in rule if name not in (*PIN_FIELDS, "ignore")}
            write_rule(obj, rule | {"contact": self.kind.lower()})
            if rulebook.ignores(obj):  # by its collection
                write_rule(obj, read_rule(obj) | {"ignore": False})
        label = next(label for kind, label, _ in QUICK_RULES if kind == self.kind)
        count = f"{len(rules):,} of {len(props):,} props"
        self.report({"INFO"}, f"Gave the {label} rule to {count}; it counts from the next Snap")


class TERRAIN_SNAP_OT_copy_rule(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.copy_rule"
    bl_label = "Copy Rule to Selected"
    bl_description = "Give the other selected props the active object's rule; each keeps its pin"

    @staticmethod
    def why_disabled(context: Context) -> str:
        if not (context.active_object and holds_rule(context.active_object)):
            return "The active object has no rule of its own; set one in the Rules panel"
        if all(obj == context.active_object for obj in selected_props(context)):
            return "No other props are selected; select those that are to get the rule"
        return why_not_object_mode(context)

    def run(self, context: Context) -> None:
        source = read_rule(context.active_object)
        shared = {name: value for name, value in source.items() if name not in PIN_FIELDS}
        others = [obj for obj in selected_props(context) if obj != context.active_object]
        # Read first, so that a damaged rule stops it before anything is written.
        rules = {obj: read_rule(obj) for obj in others if obj.is_editable}
        for obj, rule in rules.items():
            write_rule(obj, shared | {name: rule[name] for name in PIN_FIELDS if name in rule})
        self.report({"INFO"}, f"Copied the rule to {len(rules):,} of {len(others):,} props")


class TERRAIN_SNAP_OT_clear_rule(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.clear_rule"
    bl_label = "Remove Rule"
    bl_description = "Remove the rule of the active object or collection, with its pin"
    why_disabled = staticmethod(why_not_object_mode)

    holder: bpy.props.EnumProperty(
        name="Rule Of",
        description="Whose rule to remove",
        items=HOLDER_KINDS,
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def run(self, context: Context) -> None:
        holder = rule_holder(context, self.holder)
        if holder is None or not holds_rule(holder):
            raise TerrainSnapError(
                f"The active {self.holder.lower()} has no rule of its own; click one that has."
            )
        write_rule(holder, {})
