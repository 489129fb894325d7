"""The options at the side of the Export and Import file dialogs."""

from collections.abc import Iterable

from bpy.types import Operator, UILayout

from ..core.options import Option
from ..scene.settings.properties import is_given, switch_name
from .option_layout import split_column


def settle_switches(operator: Operator, options: Iterable[Option]) -> None:
    """In a dialog the checkboxes decide, whatever numbers lie behind them."""
    for option in options:
        if option.example:
            setattr(operator, switch_name(option), is_given(operator, option))


def section(layout: UILayout, idname: str, title: str, closed: bool = False) -> UILayout | None:
    """The body of a folding section, or None while it is folded."""
    header, body = layout.panel(f"terrain_snap_{idname}", default_closed=closed)
    header.label(text=title)
    return body


def draw_options(
    layout: UILayout | None, operator: Operator, options: Iterable[Option], *names: str
) -> None:
    if layout is None:
        return
    layout = split_column(layout)
    by_name = {option.name: option for option in options}
    for name in names:
        option = by_name.get(name)
        if not (option and option.example):
            # Blender's own Operator Presets are just above.
            label = (
                "Engine" if name == "preset" else operator.properties.bl_rna.properties[name].name
            )
            layout.prop(operator, name, text=label)
            continue
        column = layout.column(align=True)
        column.prop(operator, switch_name(option))
        if getattr(operator, switch_name(option)):
            for index, part in enumerate(option.parts):
                place = index if len(option.parts) > 1 else -1
                column.prop(operator, name, index=place, text=part.title())
