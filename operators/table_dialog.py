"""The options at the side of the Export and Import file dialogs."""

from collections.abc import Iterable
from typing import Any

from ..core.options import Option
from ..scene.settings.properties import is_given, switch_name
from .option_layout import split_column


def settle_switches(operator: Any, options: Iterable[Option]) -> None:
    """In a dialog the checkboxes decide, whatever numbers lie behind them."""
    for option in options:
        if option.example:
            setattr(operator, switch_name(option), is_given(operator, option))


def section(layout: Any, idname: str, title: str, closed: bool = False) -> Any:
    """The body of a folding section, or None while it is folded."""
    header, body = layout.panel(f"terrain_snap_{idname}", default_closed=closed)
    header.label(text=title)
    return body


def draw_options(layout: Any, operator: Any, options: Iterable[Option], *names: str) -> None:
    if layout is None:
        return
    layout = split_column(layout)
    by_name = {option.name: option for option in options}
    for name in names:
        option = by_name.get(name)
        if not (option and option.example):
            # Blender's own Operator Presets are just above.
            layout.prop(operator, name, **({"text": "Engine"} if name == "preset" else {}))
            continue
        column = layout.column(align=True)
        column.prop(operator, switch_name(option))
        if getattr(operator, switch_name(option)):
            for index, part in enumerate(option.parts):
                place = index if len(option.parts) > 1 else -1
                column.prop(operator, name, index=place, text=part.title())
