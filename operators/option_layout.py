"""The seating options, laid out the same way in the sidebar and in the redo panels."""

from bpy.types import UILayout

from ..core.options import Option
from ..core.seating.settings import OPTIONS
from ..scene.settings.properties import OptionHolder, switch_name

MAIN_OPTIONS = ("contact", "align", "max_tilt", "offset", "layer", "stack")
# Each of these is greyed out while the other is off.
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


def draw_main_options(layout: UILayout, holder: OptionHolder) -> None:
    column = split_column(layout)
    for name in MAIN_OPTIONS:
        _draw_option(column, holder, OPTIONS[name])


def draw_more_options(layout: UILayout | None, holder: OptionHolder) -> None:
    """All the others that the holder has."""
    if layout is None:
        return
    column = split_column(layout)
    for name, option in OPTIONS.items():
        if name not in MAIN_OPTIONS + _DRAWN_ELSEWHERE and hasattr(holder, name):
            _draw_option(column, holder, option)


def _draw_option(layout: UILayout, holder: OptionHolder, option: Option) -> None:
    if option.example:
        row = layout.row(heading=option.label, align=True)
        row.prop(holder, switch_name(option), text="")
        value = row.row(align=True)
        value.active = getattr(holder, switch_name(option))
        value.prop(holder, option.name, text="")
        return
    row = layout.row()
    row.active = option.name not in _NEEDS or bool(getattr(holder, _NEEDS[option.name]))
    row.prop(holder, option.name)
