"""Lengths, readings and sentences, as the panels and the probe's readout show them."""

from typing import Any

import blf

from ..scene.live.probe import Reading
from ..scene.settings.panel import metres_per_unit

# Metres in the unit, its symbol, and decimals that come to about a millimetre or less.
_UNITS = {
    "KILOMETERS": (1000.0, "km", 6),
    "METERS": (1.0, "m", 3),
    "CENTIMETERS": (0.01, "cm", 1),
    "MILLIMETERS": (0.001, "mm", 1),
    "MICROMETERS": (1e-6, "µm", 0),
    "MILES": (1609.344, "mi", 6),
    "FEET": (0.3048, "ft", 3),
    "INCHES": (0.0254, "in", 2),
    "THOU": (2.54e-5, "thou", 0),
}
_PANEL_MARGINS, _ICON_WIDTH = 62, 22  # at a UI scale of 1


def length_text(scene: Any, *lengths: float) -> str:
    """In the scene's unit, which stays the same as the cursor moves."""
    units = scene.unit_settings
    usual = {"METRIC": _UNITS["METERS"], "IMPERIAL": _UNITS["FEET"], "NONE": (1.0, "", 3)}
    metres, symbol, digits = _UNITS.get(units.length_unit, usual[units.system])
    numbers = (f"{each * metres_per_unit(scene) / metres:z.{digits}f}" for each in lengths)
    return f"{', '.join(numbers)} {symbol}".rstrip()


def reading_groups(scene: Any, reading: Reading) -> list[list[tuple[str, str]]]:
    """Labels and values: the weights, the place, and what was hit."""
    x, y, z = reading.position
    cell = [("Cell", "column {}, row {}".format(*reading.cell))] if reading.cell else []
    return [
        [("u", f"{reading.u:.4f}"), ("v", f"{reading.v:.4f}"), ("w", f"{reading.w:.4f}")],
        [
            ("Distance", length_text(scene, reading.dist)),
            ("Position", length_text(scene, x, y)),
            ("Height", length_text(scene, z)),
            ("Slope", f"{reading.slope:.1f}°"),
        ],
        [
            ("Object", reading.object_name),
            ("Face", str(reading.face)),
            ("Triangle", str(reading.triangle)),
            *cell,
        ],
    ]


def draw_sentence(layout: Any, context: Any, text: str, icon: str = "NONE") -> None:
    """A label that wraps to the sidebar's width; Blender's own are cut short."""
    scale = context.preferences.system.ui_scale or 1.0
    room = context.region.width - scale * (_PANEL_MARGINS + _ICON_WIDTH * (icon != "NONE"))
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    lines: list[str] = []
    for word in text.split():
        if lines and blf.dimensions(0, f"{lines[-1]} {word}")[0] <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    column = layout.column(align=True)
    column.scale_y = 0.85 if len(lines) > 1 else 1.0
    for number, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon)
