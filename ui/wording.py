"""Lengths, readings and sentences, as the panels and the probe's readout show them."""

import math

import blf
from bpy.types import Context, Scene, UILayout

from ..scene.live.probe import Point, Reading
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
# In pixels, at a UI scale of 1.
_PANEL_MARGINS = 74  # also inside a box
_ICON_WIDTH = 22
_STEEPEST_PERCENTAGE = 84  # degrees, which is about 1000%

Rows = list[tuple[str, str]]  # labels and values


def length_text(scene: Scene, *lengths: float) -> str:
    """In the scene's unit, which stays the same as the cursor moves."""
    units = scene.unit_settings
    usual = {"METRIC": _UNITS["METERS"], "IMPERIAL": _UNITS["FEET"], "NONE": (1.0, "", 3)}
    metres, symbol, digits = _UNITS.get(units.length_unit, usual[units.system])
    numbers = (f"{each * metres_per_unit(scene) / metres:z.{digits}f}" for each in lengths)
    return f"{', '.join(numbers)} {symbol}".rstrip()


def reading_groups(scene: Scene, reading: Reading, mark: Point | None) -> list[Rows]:
    """The weights, the place, what was hit, its paint, and the way from the mark."""
    x, y, z = reading.position
    cell = [("Cell", "column {}, row {}".format(*reading.cell))] if reading.cell else []
    groups = [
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
        _paint_rows(reading),
        _measure_rows(scene, reading, mark) if mark else [],
    ]
    return [rows for rows in groups if rows]


def _paint_rows(reading: Reading) -> Rows:
    rows = [("Material", reading.material)] if reading.material else []
    if reading.uv:
        rows.append(("UV", ", ".join(f"{number:z.4f}" for number in reading.uv)))
    if reading.attribute:
        numbers = ", ".join(f"{number:z.4g}" for number in reading.value or ())
        rows.append((reading.attribute, numbers or "no value"))
    return rows


def _measure_rows(scene: Scene, reading: Reading, mark: Point) -> Rows:
    measure = reading.measured_from(mark)
    gradient = f"{measure.angle:z.1f}°"
    if abs(measure.angle) < _STEEPEST_PERCENTAGE:
        gradient = f"{math.tan(math.radians(measure.angle)):z.1%}, {gradient}"
    return [
        ("From Mark", length_text(scene, measure.distance)),
        ("Rise", length_text(scene, measure.rise)),
        ("Gradient", gradient),
    ]


def draw_sentence(layout: UILayout, context: Context, text: str, icon: str = "NONE") -> None:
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
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon)  # type: ignore[arg-type]
