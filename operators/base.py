"""What the operators share: the selection, the panel's options, and how they report."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..core import TerrainSnapError
from ..core.options import Option
from ..core.report import Report
from ..core.seating.settings import Settings
from ..scene.read.hierarchy import terrain_and_its_parents
from ..scene.read.objects import as_objects
from ..scene.settings.panel import NO_TERRAIN, chosen_terrain
from ..scene.settings.properties import option_values

NO_PROPS = "No props are selected; select the objects that stand on the terrain"


def without_terrain(objects: Iterable[Any], scene: Any) -> Iterator[Any]:
    terrain = chosen_terrain(scene)
    ground = terrain_and_its_parents(as_objects(terrain, "terrain")) if terrain else {}
    return (obj for obj in objects if obj not in ground)


def selected_props(context: Any) -> list[Any]:
    return list(without_terrain(context.selected_objects, context.scene))


def has_selected_props(context: Any) -> bool:
    """For `poll` and `draw`: it stops at the first."""
    return any(without_terrain(context.selected_objects, context.scene))


def why_not_object_mode(context: Any) -> str:
    """The other modes' undo does not record changes to objects."""
    return "" if context.mode == "OBJECT" else "This works in Object Mode; switch to it first"


def why_no_terrain(context: Any) -> str:
    return why_not_object_mode(context) or ("" if chosen_terrain(context.scene) else NO_TERRAIN)


def why_no_props(context: Any) -> str:
    return why_no_terrain(context) or ("" if has_selected_props(context) else NO_PROPS)


class TerrainOperator:
    """A mix-in. Subclasses write `why_disabled` and `run`, which may raise `TerrainSnapError`."""

    bl_options: Any = {"REGISTER", "UNDO"}
    why_disabled = staticmethod(why_no_props)

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        reason = cls.why_disabled(context)
        if reason:
            cls.poll_message_set(reason)
        return not reason

    def execute(self: Any, context: Any) -> set[Any]:
        try:
            self.run(context)
        except TerrainSnapError as error:
            return self.refuse(error)
        redraw_viewports(context)
        return {"FINISHED"}

    def refuse(self: Any, error: TerrainSnapError) -> set[Any]:
        self.report({"ERROR"}, str(error))
        return {"CANCELLED"}

    def settled_options(self: Any, context: Any, options: Iterable[Option]) -> Settings:
        """Options that the caller left out come from the panel, which follows the redo panel."""
        settings = context.scene.terrain_snap
        for name in (option.name for option in options):
            if not self.properties.is_property_set(name):
                setattr(self, name, getattr(settings, name))
            elif self.options.is_repeat and getattr(settings, name) != getattr(self, name):
                setattr(settings, name, getattr(self, name))
        return Settings.checked(option_values(self, options))

    def announce(self: Any, report: Report) -> None:
        problems = report.problems
        if problems:
            self.report({"WARNING"}, f"{report.summary()}. {problems[0].describe()}")
        else:
            self.report({"INFO"}, report.summary().capitalize())


def redraw_viewports(context: Any) -> None:
    """Blender does not know that the sidebar shows custom properties and session data."""
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()
