"""The snapping options, laid out the same way in the sidebar and in the redo panels."""

from typing import Any


def split_column(layout: Any) -> Any:
    """A column with labels on the left, as in Blender's own panels."""
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    return column


def draw_rule_options(layout: Any, holder: Any) -> None:
    column = split_column(layout)
    column.prop(holder, "contact")
    tilt = column.column(align=True)
    tilt.prop(holder, "align")
    limit = tilt.row(align=True)
    limit.active = holder.align > 0
    limit.prop(holder, "max_tilt")
    column.prop(holder, "offset")
    column.prop(holder, "layer")


def draw_extra_options(layout: Any, holder: Any) -> None:
    column = split_column(layout)
    column.prop(holder, "stack")
    column.prop(holder, "shift_keyframes")
    if hasattr(holder, "random_heading"):
        column.prop(holder, "random_heading")
        seed = column.row()
        seed.active = holder.random_heading
        seed.prop(holder, "seed")
