"""The seating options, laid out the same way in the sidebar and in the redo panels."""

import bpy
from bpy.types import UILayout

from ..core.options import Option
from ..core.seating.settings import OPTIONS
from ..scene.settings.panel import DECIDED_BY_AUTO
from ..scene.settings.properties import OptionHolder, switch_name

MAIN_OPTIONS = ("contact", "align", "max_tilt", "offset", "layer", "stack")
_MAIN_UNDER_AUTO = ("keep_held", "direction")  # in Snap's redo panel
# Each of these is hidden while the other is off.
_NEEDS = {"max_tilt": "align", "align_axis": "align", "seed": "random_heading"}
_DRAWN_ELSEWHERE = ("tolerance",)


def split_column(layout: UILayout) -> UILayout:
    """A column with labels on the left, as in Blender's own panels."""
    column = layout.column()
    column.use_property_split = True
    column.use_property_decorate = False
    return column


def folded(layout: UILayout, name: str, title: str) -> UILayout | None:
    """The body of a section that starts closed, or None while it is."""
    header, body = layout.panel(f"terrain_snap_more_{name}", default_closed=True)
    header.label(text=title)
    return body


def _shown(holder: OptionHolder) -> tuple[list[str], list[str]]:
    """The main options and the others, of those that the holder has and that count now."""
    names = [name for name in OPTIONS if hasattr(holder, name) and name not in _DRAWN_ELSEWHERE]
    main: tuple[str, ...] = MAIN_OPTIONS
    if getattr(holder, "auto", False):
        # Only Snap has Keep Held. Slide takes its direction from what is under the cursor.
        main = _MAIN_UNDER_AUTO if "keep_held" in names else ()
        names = [
            name for name in names if name not in (*DECIDED_BY_AUTO, "direction") or name in main
        ]
    elif holder.contact != "AUTO" and "keep_held" in names:
        names.remove("keep_held")
    return [name for name in main if name in names], [name for name in names if name not in main]


def draw_main_options(layout: UILayout, holder: OptionHolder) -> None:
    column = split_column(layout)
    if isinstance(holder, bpy.types.Operator):  # the sidebar has the switch beside Follow Terrain
        column.prop(holder, "auto")
    for name in _shown(holder)[0]:
        _draw_option(column, holder, OPTIONS[name])


def draw_more_options(layout: UILayout | None, holder: OptionHolder) -> None:
    if layout is None:
        return
    column = split_column(layout)
    for name in _shown(holder)[1]:
        _draw_option(column, holder, OPTIONS[name])


def _draw_option(layout: UILayout, holder: OptionHolder, option: Option) -> None:
    if option.example:
        row = layout.row(heading=option.label, align=True)
        row.prop(holder, switch_name(option), text="")
        if getattr(holder, switch_name(option)):
            row.prop(holder, option.name, text="")
        else:
            row.label(text="No limit")
        return
    if option.name not in _NEEDS or getattr(holder, _NEEDS[option.name]):
        layout.prop(holder, option.name)
