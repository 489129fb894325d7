"""What the operators share: the selection, the panel's options, and how they report."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import bpy
from bpy.types import Context, Object, Scene

from ..core import TerrainSnapError
from ..core.options import Option
from ..core.report import Report, headline
from ..core.seating.settings import Settings
from ..scene.read.objects import as_terrain
from ..scene.read.props.hierarchy import terrain_and_its_parents
from ..scene.read.props.prop_set import Task
from ..scene.read.props.surroundings import without_sky
from ..scene.settings.panel import NO_TERRAIN, chosen_terrain, metres_per_unit, under_auto
from ..scene.settings.properties import option_values, switch_name

NO_PROPS = "No props are selected; select the objects that stand on the terrain"
SUPPORTS = Option(
    "supports", "Supports", "An object or a collection to stand on that is not terrain", "text"
)

# Blender would register a real subclass of Operator as one, so only the type checker sees that.
if TYPE_CHECKING:
    _MixIn = bpy.types.Operator
else:
    _MixIn = object


def without_terrain(objects: Iterable[Object], scene: Scene) -> Iterator[Object]:
    terrain = chosen_terrain(scene)
    ground = terrain_and_its_parents(as_terrain(terrain)) if terrain else {}
    return (obj for obj in objects if obj not in ground)


def selected_props(context: Context) -> list[Object]:
    """Selecting all is safe: cameras and lights count only if nothing else is selected."""
    selected = list(context.selected_objects)
    return list(without_terrain(without_sky(selected) or selected, context.scene))


def has_selected_props(context: Context) -> bool:
    """For `poll` and `draw`: it stops at the first."""
    return any(without_terrain(context.selected_objects, context.scene))


def viewport_task(
    context: Context, props: list[Object], settings: Settings, supports: str = ""
) -> Task:
    """On the panel's terrain, or with none on all that is visible. `supports` is a name."""
    terrain = chosen_terrain(context.scene)
    named = [
        blocks[supports]
        for blocks in (bpy.data.objects, bpy.data.collections)
        if supports in blocks
    ]
    if supports and not named:
        raise TerrainSnapError(f'There is no object or collection "{supports}"; correct Supports.')
    return Task.checked(props, terrain, settings, named, on_scenery=True)


def why_not_object_mode(context: Context) -> str:
    """The other modes' undo does not record changes to objects."""
    return "" if context.mode == "OBJECT" else "This works in Object Mode; switch to it first"


def why_no_terrain(context: Context) -> str:
    return why_not_object_mode(context) or ("" if chosen_terrain(context.scene) else NO_TERRAIN)


def why_none_selected(context: Context) -> str:
    return why_not_object_mode(context) or ("" if has_selected_props(context) else NO_PROPS)


def why_no_props(context: Context) -> str:
    return why_no_terrain(context) or why_none_selected(context)


class TerrainOperator(_MixIn):
    """A mix-in. Subclasses write `why_disabled` and `run`, which may raise `TerrainSnapError`."""

    bl_options = {"REGISTER", "UNDO"}
    why_disabled = staticmethod(why_no_props)

    @classmethod
    def poll(cls, context: Context) -> bool:
        reason = cls.why_disabled(context)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    def execute(self, context: Context) -> set[str]:
        try:
            self.run(context)
        except TerrainSnapError as error:
            return self.refuse(error)
        redraw_viewports(context)
        return {"FINISHED"}

    def refuse(self, error: TerrainSnapError) -> set[str]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}

    def obeys_auto(self, context: Context) -> bool:
        """A key, a button or a menu does. A script does not, so that it keeps its results."""
        panel = context.scene.terrain_snap
        is_set = self.properties.is_property_set
        if not hasattr(self, "auto"):
            return bool(self.options.is_invoke and panel.auto)
        if not is_set("auto"):
            self.auto = self.options.is_invoke and panel.auto and not is_set("contact")
        elif self.options.is_repeat and panel.auto != self.auto:
            panel.auto = self.auto
        return bool(self.auto)

    def settled_options(self, context: Context, options: Iterable[Option]) -> Settings:
        """Options that the caller left out come from the panel, which follows the redo panel."""
        panel = context.scene.terrain_snap
        is_auto = self.obeys_auto(context)
        is_set = self.properties.is_property_set
        for option in options:
            # Under Auto the panel shows no direction, so it must not keep one.
            if not hasattr(panel, option.name) or (is_auto and option.name == "direction"):
                continue
            names = [option.name]
            if option.example:
                names.append(switch_name(option))
                if is_set(option.name) and not is_set(names[1]):
                    setattr(self, names[1], True)
            for name in names:
                if not is_set(name):
                    setattr(self, name, getattr(panel, name))
                elif self.options.is_repeat and getattr(panel, name) != getattr(self, name):
                    setattr(panel, name, getattr(self, name))
        settings = Settings.checked(option_values(self, options))
        return under_auto(settings) if is_auto else settings

    def announce(self, report: Report) -> None:
        """The status bar shows only the last message, so that one has the gist of all."""
        text = headline(report, metres_per_unit(bpy.context.scene))
        # A check's headline names the worst of these already.
        told = ("floating", "buried") if report.action == "check" else ()
        untold = [item for item in report.problems if item.status not in told]
        remarks = [item.describe() for item in untold[:1]] + report.warnings
        for warning in remarks[1:]:
            self.report({"WARNING"}, warning)
        if remarks:
            self.report({"WARNING"}, f"{text}. {remarks[0]}")
        else:
            self.report({"INFO" if report.ok else "WARNING"}, text[:1].upper() + text[1:])


def redraw_viewports(context: Context) -> None:
    """Blender does not know that the sidebar shows custom properties and session data."""
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
