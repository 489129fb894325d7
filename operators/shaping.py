"""Draping, grading, and taking both back."""

import bpy

from ..core import TerrainSnapError
from ..core.options import Option, Value
from ..core.report import Report
from ..core.shaping.grade.report import GradeReport
from ..core.shaping.options import (
    BALANCE,
    CLEAR,
    DRAPE_OFFSET,
    DRAPE_OPTIONS,
    GRADE_OPTIONS,
    KIND,
    MAX_GRADIENT,
    WIDTH,
    Grading,
)
from ..core.steps import Steps
from ..scene.read.metric import in_units
from ..scene.read.objects import as_terrain
from ..scene.settings.panel import ignore_scatter_if_unset, require_terrain
from ..scene.settings.properties import (
    from_property_value,
    option_values,
    switch_name,
    to_property_value,
    with_options,
)
from ..scene.workflows.level import with_owners
from ..scene.workflows.shaping.drape import drape_objects
from ..scene.workflows.shaping.grade.needs import NEEDED_OPTIONS, as_needed, find_needs
from ..scene.workflows.shaping.grade.ownership import read_holdings
from ..scene.workflows.shaping.grade.site import buildings_among, grade_things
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
# With Blender's own Clip Start, depth is too coarse beyond 40 m to tell a road from its bed.
_FACTORY_CLIP = 0.01
_CLIP_START = 0.25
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

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        if not self.properties.is_property_set(DRAPE_OFFSET.name):
            self.offset = in_units(DRAPE_OFFSET.default)
        return self.start(context)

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

    only_as_needed: bpy.props.BoolProperty(
        name="Only Where Needed",
        description="Give Auto Height and Max Gradient only to things that are far from the "
        "ground, and Width only to bare curves",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        try:
            self._start_right(context)
        except TerrainSnapError as error:
            return self.refuse(error)
        return self.start(context)

    def _start_right(self, context: bpy.types.Context) -> None:
        """Sets the options that the caller left out, from what is selected. The redo shows them."""
        is_set = self.properties.is_property_set
        terrain = _terrain(context)
        things = buildings_among(selected_props(context), terrain)
        earlier = read_holdings(terrain).gradings
        needs = find_needs(things, terrain, earlier)
        needed = set().union(*needs.values())
        free = [option for option in GRADE_OPTIONS if not self._was_passed(option)]
        known = [earlier[obj] for obj in things if obj in earlier]
        for option in free:
            had = [getattr(each, option.name) for each in known]
            value = next((each for each in had if each != option.default), option.default)
            if known and (value != option.default or option not in NEEDED_OPTIONS):
                self._set(option, value, value is not None)
            elif option in NEEDED_OPTIONS:
                self._set(option, self._first_value(option), option.name in needed)
            elif option is CLEAR and not is_set(CLEAR.name):
                self.clear = True
        if not is_set("only_as_needed") and set(NEEDED_OPTIONS) <= set(free):
            self.only_as_needed = bool(needed) and any(own != needed for own in needs.values())

    def _was_passed(self, option: Option) -> bool:
        names = [option.name, switch_name(option)] if option.example else [option.name]
        return any(self.properties.is_property_set(name, ghost=False) for name in names)

    def _first_value(self, option: Option) -> Value:
        """What the last press used, or else the example, which is in metres."""
        if option is BALANCE:
            return True
        if self.properties.is_property_set(option.name):
            return from_property_value(option, getattr(self, option.name))
        return in_units(option.example[0]) if option is WIDTH else option.example[0]

    def _set(self, option: Option, value: Value, is_on: bool) -> None:
        if option.example:
            setattr(self, switch_name(option), is_on)
        setattr(
            self,
            option.name,
            to_property_value(option, value) if is_on or option.example else False,
        )

    def steps(self, context: bpy.types.Context) -> Steps[None]:
        terrain = _terrain(context)
        things = buildings_among(selected_props(context), terrain)
        grading = Grading.checked(option_values(self, GRADE_OPTIONS))
        asked = dict.fromkeys(things, grading)
        if self.only_as_needed:
            needs = find_needs(things, terrain, read_holdings(terrain).gradings)
            asked = {obj: as_needed(grading, needs[obj]) for obj in things}
        report = yield from grade_things(asked, terrain)
        if self.options.is_invoke:
            self._suit_the_view(context, report, terrain)
        self.conclude(context, report)

    def _suit_the_view(
        self, context: bpy.types.Context, report: GradeReport, terrain: list[bpy.types.Object]
    ) -> None:
        for tile in terrain if self.clear else ():
            ignore_scatter_if_unset(tile)
        view = context.space_data
        is_factory = isinstance(view, bpy.types.SpaceView3D) and view.clip_start <= _FACTORY_CLIP
        if is_factory and "road" in report.kinds.values():
            view.clip_start = in_units(_CLIP_START)
            self.report({"INFO"}, "The view's Clip Start is now 25 cm, so far roads do not flicker")

    def draw(self, _context: bpy.types.Context) -> None:
        column = split_column(self.layout)
        kind = getattr(self, KIND.name)
        for option in GRADE_OPTIONS:
            row = column.row(heading=option.label if option.example else "", align=True)
            row.active = kind in ("AUTO", _KIND_NEEDED.get(option, kind))
            if option.example:
                row.prop(self, switch_name(option), text="")
                if not getattr(self, switch_name(option)):
                    row.label(text="Not set")
                    continue
            row.prop(self, option.name, text="" if option.example else option.label)
        column.prop(self, "only_as_needed")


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
