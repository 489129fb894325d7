"""The panel's settings, stored with each scene as `scene.terrain_snap`."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import cast

import bpy
from bpy.types import Context, Object, PropertyGroup, Scene

from ...core import TerrainSnapError
from ...core.options import Option
from ...core.seating.settings import DEFAULTS, OPTIONS, Settings, Use, options_for
from ...core.tolerances import DEFAULT_TOLERANCE
from .properties import make_property, option_values, props, with_options
from .registration import attached, registered
from .rules import Holder, RuleError, read_rule, readable_rule, write_rule

FORMAT_VERSION = 2  # it adds `auto`
NO_TERRAIN = "No terrain is set; pick one in the sidebar's Terrain tab"
AUTO = Option(
    "auto",
    "Auto",
    "Leave what is held, plant what stands upright, and let the rest settle. It needs no terrain",
    "flag",
    False,
)
DECIDED_BY_AUTO = (
    "contact",
    "align",
    "align_axis",
    "max_tilt",
    "offset",
    "layer",
    "stack",
    "joined",
)
# Keep Held depends on what is selected, so the panel does not remember it.
_PANEL_OPTIONS = [each for each in options_for(Use.SNAP | Use.CHECK) if each.name != "keep_held"]


def _stamp(settings: PropertyGroup, _context: Context) -> None:
    """Blender saves only properties that were set, so the version is set along with any other."""
    settings["auto"] = _auto(settings)
    settings.version = max(settings.version, FORMAT_VERSION)


def _auto(settings: PropertyGroup) -> bool:
    """It is on in a new scene, and off where an earlier release has stored the panel."""
    return bool(settings.get("auto", settings.version == 0))


def _set_auto(settings: PropertyGroup, value: bool) -> None:
    settings["auto"] = value


def ignore_scatter_if_unset(terrain: Holder) -> None:
    """What a user means who picks a terrain by hand. A linked one keeps its warning."""
    if terrain.is_editable and "scatter" not in readable_rule(terrain):
        with suppress(RuleError):  # the Rules panel says what is wrong with it
            write_rule(terrain, read_rule(terrain) | {"scatter": "ignore"})


def _when_chosen(kind: str) -> Callable[[PropertyGroup, Context], None]:
    def chosen(settings: PropertyGroup, context: Context) -> None:
        _stamp(settings, context)
        terrain = getattr(settings, f"terrain_{kind.lower()}")
        if not terrain:
            return
        settings.terrain_kind = kind
        # Blender calls this for a script's assignment too, but then from that script's frame.
        if inspect.currentframe().f_back is None:
            ignore_scatter_if_unset(terrain)

    return chosen


def _tolerance(settings: PropertyGroup) -> float:
    """Until it is set, it is the same length in any unit."""
    return float(
        settings.get(
            "tolerance", DEFAULT_TOLERANCE / metres_per_unit(cast(Scene, settings.id_data))
        )
    )


def _set_tolerance(settings: PropertyGroup, value: float) -> None:
    settings["tolerance"] = value


def can_be_terrain(obj: Object) -> bool:
    """An empty can, for the meshes under it."""
    return obj.type in {"MESH", "CURVE", "SURFACE", "FONT", "META", "EMPTY"} or obj.is_instancer


@with_options(_PANEL_OPTIONS, update=_stamp, options=set())
class TerrainSnapSettings(bpy.types.PropertyGroup):
    version: bpy.props.IntProperty(options={"HIDDEN"})
    auto: make_property(AUTO, get=_auto, set=_set_auto, update=_stamp, options=set())
    tolerance: make_property(
        OPTIONS["tolerance"], get=_tolerance, set=_set_tolerance, update=_stamp, options=set()
    )
    terrain_kind: bpy.props.EnumProperty(
        name="Terrain Type",
        description="Whether the ground is one object or several",
        items=[
            ("OBJECT", "Object", "One object is the ground", "OBJECT_DATA", 0),
            ("COLLECTION", "Collection", "Tiles, roads and bridges", "OUTLINER_COLLECTION", 1),
        ],
        update=_stamp,
        options=set(),
    )
    terrain_object: bpy.props.PointerProperty(
        name="Terrain",
        description="The object that props stand on",
        type=bpy.types.Object,
        poll=lambda _settings, obj: can_be_terrain(obj),
        update=_when_chosen("OBJECT"),
    )
    terrain_collection: bpy.props.PointerProperty(
        name="Terrain",
        description="The collection whose objects props stand on",
        type=bpy.types.Collection,
        update=_when_chosen("COLLECTION"),
    )
    follow: bpy.props.BoolProperty(
        name="Follow Terrain",
        description="Take props along when a terrain edit ends; without Auto, those with a rule",
        update=_stamp,
        options=set(),
    )


def chosen_terrain(scene: Scene) -> Holder | None:
    """The object or collection picked in the panel, or None. Light enough for `draw` and `poll`."""
    settings = scene.terrain_snap
    if settings.terrain_kind == "COLLECTION":
        return settings.terrain_collection
    obj = settings.terrain_object
    # The picker keeps a deleted object alive, in no collection.
    return obj if obj and obj.users_collection else None


def panel_settings(scene: Scene, options: Iterable[Option]) -> Settings:
    """From those of the options that the panel has."""
    panel = scene.terrain_snap
    return Settings.checked(
        option_values(panel, [each for each in options if hasattr(panel, each.name)])
    )


def under_auto(settings: Settings) -> Settings:
    """With the options that Auto decides. What goes on a wall is turned flat against it."""
    decided = {name: getattr(DEFAULTS, name) for name in DECIDED_BY_AUTO}
    is_on_wall = settings.direction == "wall"
    return replace(replace(settings, **decided), contact="auto", align=float(is_on_wall))


def viewport_settings(scene: Scene, options: Iterable[Option]) -> Settings:
    """As `panel_settings`, for what a user does by hand, which obeys the Auto switch."""
    settings = panel_settings(scene, options)
    return under_auto(replace(settings, direction="down")) if scene.terrain_snap.auto else settings


def metres_per_unit(scene: Scene) -> float:
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else units.scale_length


def require_terrain(scene: Scene) -> Holder:
    terrain = chosen_terrain(scene)
    if terrain is None:
        raise TerrainSnapError(f"{NO_TERRAIN}.")
    return terrain


@contextmanager
def available() -> Iterator[None]:
    """Makes `scene.terrain_snap` work for the block, whether the add-on is enabled or not."""
    if hasattr(bpy.types.Scene, "terrain_snap"):
        yield
        return
    pointer = props.PointerProperty(type=TerrainSnapSettings)
    with registered(TerrainSnapSettings), attached(bpy.types.Scene, "terrain_snap", pointer):
        yield
