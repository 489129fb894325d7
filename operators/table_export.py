"""File > Export > Heightmap."""

import json
import textwrap
from pathlib import Path

import bpy
from bpy.types import Context, Event, Object, UILayout
from bpy_extras.io_utils import ExportHelper

from ..core import TerrainSnapError
from ..core.options import Option, Value
from ..core.seating.settings import EXPORTED_PROP_OPTIONS
from ..core.steps import Steps
from ..core.tables.engines.presets import PRESETS
from ..core.tables.export.request import usual_suffix
from ..core.tables.export.result import ExportReport
from ..core.tables.formats import BY_SUFFIX, FORMATS
from ..core.tables.options import COMPANION_OPTIONS, EXPORT_OPTIONS, PRESET
from ..scene.read.objects import Objects, as_terrain
from ..scene.read.terrain.surface import read_terrain
from ..scene.settings.panel import chosen_terrain
from ..scene.settings.properties import option_values, with_options
from ..scene.workflows.tables.export import SceneExport, planned_layout
from ..scene.workflows.tables.placements import placed_scatters
from .long_work import LongOperator
from .option_layout import split_column
from .table_dialog import draw_options, section, settle_switches

LAST_EXPORT = "terrain_snap_last_export"  # the window manager's property for the report, as JSON

_OPTIONS = (*EXPORT_OPTIONS, *COMPANION_OPTIONS)
_BY_NAME = "AUTO"
_FORMAT_ITEMS = [
    (_BY_NAME, "Automatic", "By the file's extension, or else the engine's usual format"),
    *((each.suffixes[0][1:].upper(), f"{each.label} ({each.suffixes[0]})", "") for each in FORMATS),
]
_MAPS = {
    "slope": "How steep the ground is, from black for level to white for sheer",
    "normal": "Which way the ground faces, in the engine's axes",
    "materials": "A grey weight map for each material",
    "splat": "The materials' weights, four to an RGBA picture",
    "graded": "White where roads and plots have been graded",
}
_MAP_SWITCHES = tuple(
    Option(f"map_{name}", name.title(), text, "flag", False) for name, text in _MAPS.items()
)
_PLACEMENT_FORMATS = [
    ("GLB", "glTF (.glb)", "The props themselves, for Unity, Unreal and Godot to import"),
    ("JSON", "List (.json)", "Names and transforms in the engine's axes, for your own loader"),
    ("CSV", "List (.csv)", "The same, for a spreadsheet"),
]
_NO_TERRAIN = "Pick a terrain in the sidebar's Terrain tab, or select one"
_LETTER_WIDTH = 7.5  # in pixels at a UI scale of 1, with room to spare


def _terrain(context: Context) -> Objects:
    return chosen_terrain(context.scene) or _selected(context)


def _selected(context: Context) -> list[Object]:
    return list(context.view_layer.objects.selected)


@with_options((*_OPTIONS, *_MAP_SWITCHES))
@with_options(EXPORTED_PROP_OPTIONS, options={"SKIP_SAVE"})
class TERRAIN_SNAP_OT_export_heights(LongOperator, bpy.types.Operator, ExportHelper):
    bl_idname = "terrain_snap.export_heights"
    bl_label = "Export Heightmap"
    bl_description = "Write the terrain as a heightmap, with the numbers to enter in the engine"
    bl_options = {"PRESET"}

    filter_glob: bpy.props.StringProperty(
        default=";".join(f"*{suffix}" for suffix in BY_SUFFIX), options={"HIDDEN"}
    )
    file_format: bpy.props.EnumProperty(
        name="Format", description="The kind of file to write", items=_FORMAT_ITEMS
    )
    use_placements: bpy.props.BoolProperty(
        name="Placements",
        description="Also write the props, seated on the engine's ground, beside the heightmap",
    )
    placements_format: bpy.props.EnumProperty(
        name="As", description="The kind of file for the props", items=_PLACEMENT_FORMATS
    )
    try_props: bpy.props.BoolProperty(
        name="Try Selected Props",
        description="Name the selected objects that would float or sink on the engine's ground, "
        "or write only their placements",
        default=True,
    )

    @staticmethod
    def why_disabled(context: Context) -> str:
        return "" if _terrain(context) else _NO_TERRAIN

    @property
    def filename_ext(self) -> str:
        """The name's own extension, unless the format or the engine asks for another."""
        suffix = Path(self.filepath).suffix
        if self.file_format != _BY_NAME:
            chosen = f".{self.file_format.lower()}"
            return suffix if suffix.lower() in BY_SUFFIX[chosen].suffixes else chosen
        preset = option_values(self, [PRESET]).get("preset")
        allowed = PRESETS[preset].sample_types if preset else BY_SUFFIX
        return suffix if suffix.lower() in allowed else usual_suffix(preset)

    def check(self, context: Context) -> bool:
        suffix = Path(self.filepath).suffix
        if suffix and suffix.lower() not in BY_SUFFIX:  # as in level.v2, it is part of the name
            self.filepath += self.filename_ext
            return True
        return super().check(context)

    def invoke(self, context: Context, event: Event) -> set[str]:
        try:
            tiles = as_terrain(_terrain(context))
            self._ground = read_terrain(tiles)
            self._ground_under_placements = read_terrain(tiles, placed_scatters(tiles))
        except TerrainSnapError as error:
            return self.refuse(error)
        settle_switches(self, _OPTIONS)
        self.check(context)
        ExportHelper.invoke(self, context, event)
        return {"RUNNING_MODAL"}

    def draw(self, context: Context) -> None:
        def some(layout: UILayout | None, *names: str) -> None:
            draw_options(layout, self, _OPTIONS, *names)

        layout = self.layout
        some(layout, "preset", "file_format")
        self._draw_plan(layout.box().column(align=True), context)
        if props := section(layout, "props", "Props"):
            self._draw_placements(split_column(props))
        if maps := section(layout, "maps", "Maps"):
            self._draw_maps(split_column(maps))
        some(section(layout, "size", "Size"), "resolution", "spacing", "bounds", "tiles")
        heights = ("layer", "height_range", "fill", "fill_from")
        some(section(layout, "heights", "Heights", closed=True), *heights)
        encoding = ("sample_type", "byte_order", "first_sample", "diagonal", "unit_scale")
        some(section(layout, "encoding", "Encoding", closed=True), *encoding)

    def _draw_placements(self, layout: UILayout) -> None:
        if self.placements:  # a name from a script, or from an earlier release's preset
            layout.prop(self, "placements")
        else:
            layout.prop(self, "use_placements")
            row = layout.row()
            row.active = self.use_placements
            row.prop(self, "placements_format")
        layout.prop(
            self, "try_props", text="Selected Only" if self._places_props else "Try Selected"
        )
        layout.prop(self, "tolerance")

    def _draw_maps(self, layout: UILayout) -> None:
        column = layout.column(align=True)
        for switch in _MAP_SWITCHES:
            column.prop(self, switch.name)
        column.prop(self, "preview")
        layout.prop(self, "maps", text="Others", placeholder="Vertex groups")

    @property
    def _places_props(self) -> bool:
        return bool(self.placements or self.use_placements)

    def _draw_plan(self, layout: UILayout, context: Context) -> None:
        """The size and the spacing that will be written, or why nothing would be."""
        ground = self._ground_under_placements if self._places_props else self._ground
        try:
            plan = planned_layout(ground, f"table{self.filename_ext}", self._options())
        except TerrainSnapError as error:
            layout.alert = True
            scale = context.preferences.system.ui_scale or 1.0
            for line in textwrap.wrap(
                str(error), int(context.region.width / scale / _LETTER_WIDTH)
            ):
                layout.label(text=line)
            return
        tiles = f"{len(plan.tiles)} tiles of " if len(plan.tiles) > 1 else ""
        layout.label(text="{}{} × {} samples".format(tiles, *plan.tiles[0].size), icon="MESH_GRID")
        layout.label(text="Spacing {:.6g} × {:.6g}".format(*plan.spacing), icon="BLANK1")

    def _options(self) -> dict[str, Value]:
        options = option_values(self, _OPTIONS)
        if ticked := [name for name in _MAPS if getattr(self, f"map_{name}")]:
            options["maps"] = ",".join([*ticked, self.maps])
        name = options.get("placements")
        if name and Path(name).name == name:  # a dialog has no working folder
            options["placements"] = Path(bpy.path.abspath(self.filepath)).parent / name
        elif self.use_placements and not name:
            options["placements"] = f"*.props.{self.placements_format.lower()}"
        return options

    def execute(self, context: Context) -> set[str]:
        if self.options.is_invoke or self.file_format != _BY_NAME:
            self.check(context)
        return self.start(context) if self.options.is_invoke else super().execute(context)

    def steps(self, context: Context) -> Steps[None]:
        terrain = as_terrain(_terrain(context))
        selected = set(_selected(context)) - set(terrain) if self.try_props else set()
        props = sorted(selected, key=lambda obj: obj.name) or None
        settings = self.settled_options(context, EXPORTED_PROP_OPTIONS)
        export = SceneExport(
            terrain, self.filepath, self._options(), props, settings, on_scenery=True
        )
        self._announce(context, (yield from export.steps()))

    def _announce(self, context: Context, report: ExportReport) -> None:
        print(report)
        shown = report.to_dict()
        # The panel reads this on every redraw, and shows only the props that are wrong.
        shown["items"] = [item for item in shown["items"] if item["status"] != "ok"]
        setattr(context.window_manager, LAST_EXPORT, json.dumps(shown))
        for warning in report.warnings:
            self.report({"WARNING"}, warning)
        self.report(
            {"INFO" if report.ok and not report.warnings else "WARNING"},
            f"Wrote {report.summary()}",
        )
