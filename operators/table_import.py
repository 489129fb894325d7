"""File > Import > Heightmap."""

import textwrap
from pathlib import Path

import bpy
from bpy.types import Context, Event, UILayout

from ..core.options import Value
from ..core.tables.formats import READERS
from ..core.tables.read.fitting import resized
from ..core.tables.read.hints import HINTS, TO_ORIGIN
from ..core.tables.read.naming import hints_called
from ..core.tables.read.table import Table
from ..scene.settings.panel import chosen_terrain
from ..scene.settings.properties import option_values, with_options
from ..scene.workflows.tables.importing import add_terrain, open_tables, placed_in_scene, resolved
from .base import TerrainOperator, why_not_object_mode
from .option_layout import split_column
from .table_dialog import draw_options, section, settle_switches
from .table_summary import NO_FILE, NOT_READ, Summary, summarise, summary_of
from .viewport import select_only

_LABELS = {
    **{choice.value: choice.label for option in HINTS for choice in option.choices},
    **{option.name: option.label for option in HINTS},
    "preset": "Engine",
    TO_ORIGIN.name: TO_ORIGIN.label,
}
_LETTERS_PER_LINE = 34
_DISTANCES_IN_SIGHT = 4  # how far the view must reach, so that it can be pulled back a little
_DEPTH_RANGE = 1e5  # from the near clipping plane to the far one, as in a new viewport
_FRAMING_DISTANCE = 1.2  # in diagonals of the terrain
# A hint describes one file, and would silently misplace the next if it were remembered.
_FORGOTTEN = {"SKIP_SAVE"}
_INTERNAL = {"HIDDEN", "SKIP_SAVE"}


@with_options(HINTS, options=_FORGOTTEN)
class TERRAIN_SNAP_OT_import_heights(TerrainOperator, bpy.types.Operator):
    bl_idname = "terrain_snap.import_heights"
    bl_label = "Import Heightmap"
    bl_description = "Add a heightmap or its tiles as terrain, with the engine's triangles"

    filepath: bpy.props.StringProperty(subtype="FILE_PATH")
    files: bpy.props.CollectionProperty(type=bpy.types.OperatorFileListElement, options=_INTERNAL)
    filter_glob: bpy.props.StringProperty(
        default=";".join(f"*{suffix}" for suffix in READERS), options={"HIDDEN"}
    )
    width: bpy.props.FloatProperty(
        name="Width",
        description="From west to east, for a file that gives no spacing; 0 for automatic",
        subtype="DISTANCE",
        min=0,
        options=_FORGOTTEN,
    )
    height: bpy.props.FloatProperty(
        name="Height",
        description="From the lowest to the highest point, for a file that holds only shades; "
        "0 for automatic",
        subtype="DISTANCE",
        min=0,
        options=_FORGOTTEN,
    )
    to_origin: bpy.props.BoolProperty(
        name=TO_ORIGIN.label, description=TO_ORIGIN.help, options=_FORGOTTEN
    )
    # A script gets the defaults of the API, and a dialog those that make the terrain visible.
    offered_to_origin: bpy.props.BoolProperty(options=_INTERNAL)
    from_dialog: bpy.props.BoolProperty(options=_INTERNAL)

    why_disabled = staticmethod(why_not_object_mode)
    _summary = NO_FILE
    _summarised: object = None  # the files and hints that it is of

    def invoke(self, context: Context, event: Event) -> set[str]:
        settle_switches(self, HINTS)
        self.from_dialog = True
        if self.properties.is_property_set("to_origin"):
            self.offered_to_origin = not self.to_origin  # as if the user had changed it
        self.check(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Blender calls it when another file is clicked, or an option changes."""
        request = self._request()
        if request == self._summarised:
            return False
        with hints_called(_LABELS):
            self._offer(summarise(*request))
        self._summarised = request
        return True

    def _offer(self, summary: Summary) -> None:
        """What suits the file, where the user has not chosen otherwise."""
        if summary is not NO_FILE:
            if self.to_origin == self.offered_to_origin:
                self.to_origin = summary.is_on_map
            self.offered_to_origin = summary.is_on_map
        for name in ("width", "height"):
            if f"{getattr(self, name):g}" in ("0", f"{getattr(self._summary, name) or 0:g}"):
                setattr(self, name, getattr(summary, name) or 0)
        self._summary = summary

    def _request(self) -> tuple[list[str], dict[str, Value]]:
        return self._paths(), option_values(self, HINTS)

    def _paths(self) -> list[str]:
        chosen = resolved(self.filepath)
        if len(self.files) < 2:
            return [chosen]
        folder = Path(chosen) if Path(chosen).is_dir() else Path(chosen).parent
        return [str(folder / each.name) for each in self.files]

    def draw(self, context: Context) -> None:
        def some(layout: UILayout | None, *names: str) -> None:
            draw_options(layout, self, HINTS, *names)

        layout = self.layout
        # The arrow keys choose a file with no `check`, and nothing may be read while drawing.
        summary = self._summary if self._request() == self._summarised else NOT_READ
        _draw_summary(layout.box().column(align=True), summary)
        column = split_column(layout)
        for name in ("width", "height"):
            if getattr(summary, name) is not None:
                column.prop(self, name)
        layout.prop(self, "to_origin")
        some(section(layout, "part", "Part"), "crop", "step")
        some(section(layout, "place", "Place"), "spacing", "origin", "units")
        heights = ("height_range", "height_scale", "no_data", "packing")
        some(section(layout, "range", "Heights"), *heights)
        encoding = section(layout, "decoding", "Encoding", closed=True)
        some(encoding, "preset", "first_sample", "diagonal", "sample_type", "byte_order")
        some(encoding, "size", "header", "channels", "decimal", "labels")

    def run(self, context: Context) -> None:
        with hints_called(_LABELS):
            reading = open_tables(*self._request())
            sets = [self.from_dialog or size > 0 for size in (self.width, self.height)]
            table = self._fitted(reading.table(*sets))
            obj = add_terrain(table)
        select_only(context, [obj] if obj.visible_get() else [])
        if chosen_terrain(context.scene) is None:
            context.scene.terrain_snap.terrain_object = obj
        if self.from_dialog and not self.options.is_repeat:
            _frame(context, table)
        self.report({"INFO"}, f'Imported "{obj.name}", {len(obj.data.polygons):,} triangles')
        for note in reversed(table.notes):  # the status bar shows the last
            self.report({"WARNING"}, note)

    def _fitted(self, table: Table) -> Table:
        summary = summary_of(table)
        if self.from_dialog:
            self._offer(summary)
            to_origin = self.to_origin if self.to_origin or summary.is_on_map else None
        else:
            to_origin = self.to_origin if self.properties.is_property_set("to_origin") else None
        width = None if summary.width is None else self.width
        height = None if summary.height is None else self.height
        if not self.from_dialog and ((self.width and not width) or (self.height and not height)):
            self.report({"WARNING"}, "Width and Height are only for a file that does not give them")
        return placed_in_scene(resized(table, width, height), to_origin)


def _draw_summary(layout: UILayout, summary: Summary) -> None:
    for line in summary.lines:
        layout.label(text=line)
    layout.alert = bool(summary.problem)
    for line in textwrap.wrap(summary.problem, _LETTERS_PER_LINE):
        layout.label(text=line)


def _frame(context: Context, table: Table) -> None:
    """In every 3D viewport. Most terrain is larger than a new one sees."""
    low, high = table.bounds
    distance = _FRAMING_DISTANCE * float(((high - low) ** 2).sum() ** 0.5)
    areas = (area for window in context.window_manager.windows for area in window.screen.areas)
    for space in (area.spaces.active for area in areas if area.type == "VIEW_3D"):
        if space.clip_end < _DISTANCES_IN_SIGHT * distance:
            space.clip_end = _DISTANCES_IN_SIGHT * distance
            space.clip_start = max(space.clip_start, space.clip_end / _DEPTH_RANGE)
        for view in space.region_quadviews or [space.region_3d]:
            if view.view_perspective == "CAMERA":
                view.view_perspective = "PERSP"
            view.view_location = ((low + high) / 2).tolist()
            view.view_distance = distance
