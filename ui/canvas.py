"""Shapes and text in window pixels. Widths and sizes are given for a UI scale of 1."""

from collections.abc import Sequence
from typing import Literal

import blf
import gpu
import numpy as np
from bpy.types import Preferences
from gpu_extras.batch import batch_for_shader

from ..core.numeric.arrays import Floats

Colour = tuple[float, float, float, float]

# Lines have a dark rim and text a dark card, so that they show on any ground and in any theme.
_RIM = (0.0, 0.0, 0.0, 0.7)
_CARD = (0.09, 0.09, 0.09, 0.94)
_CARD_EDGE = (1.0, 1.0, 1.0, 0.18)
_FONT = 0


def _arc(start: float, end: float, steps: int) -> Floats:
    angles = np.linspace(start, end, steps)
    return np.column_stack([np.cos(angles), np.sin(angles)])


class Canvas:
    def __init__(self, preferences: Preferences) -> None:
        self.scale: float = preferences.system.ui_scale
        self.text_size: float = preferences.ui_styles[0].widget.points * self.scale

    def fill(self, outline: Floats, colour: Colour) -> None:
        """A convex polygon."""
        fan = [(0, k, k + 1) for k in range(1, len(outline) - 1)]
        self._draw(gpu.shader.from_builtin("UNIFORM_COLOR"), "TRIS", outline, colour, fan)

    def line(self, points: Floats, colour: Colour, width: float, rim: bool = True) -> None:
        shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
        size = gpu.state.viewport_get()[2:]  # type: ignore[func-returns-value, index]
        for ink, extra in [(_RIM, 1.5)] * rim + [(colour, 0.0)]:
            shader.bind()
            shader.uniform_float("viewportSize", size)
            shader.uniform_float("lineWidth", (width + extra) * self.scale)
            self._draw(shader, "LINE_STRIP", points, ink)

    def dot(self, centre: Floats, colour: Colour, radius: float) -> None:
        circle = centre + _arc(0, 2 * np.pi, 17) * radius * self.scale
        self.line(circle, colour, 1)
        self.fill(circle, colour)

    def card(self, low: Floats, high: Floats) -> None:
        radius = 5 * self.scale
        left, bottom = low + radius
        right, top = high - radius
        centres = np.array([(right, top), (left, top), (left, bottom), (right, bottom)])
        quarters = [_arc(k * np.pi / 2, (k + 1) * np.pi / 2, 5) for k in range(4)]
        outline = (centres[:, None] + radius * np.array(quarters)).reshape(-1, 2)
        self.fill(outline, _CARD)
        self.line(np.vstack([outline, outline[:1]]), _CARD_EDGE, 1, rim=False)

    def text_width(self, text: str, zoom: float = 1.0) -> float:
        blf.size(_FONT, self.text_size * zoom)
        return blf.dimensions(_FONT, text)[0]

    def text(self, text: str, x: float, y: float, colour: Colour, zoom: float = 1.0) -> None:
        blf.size(_FONT, self.text_size * zoom)
        blf.color(_FONT, *colour)
        blf.position(_FONT, round(x), round(y), 0)
        blf.draw(_FONT, text)

    def label(self, text: str, centre: Floats, colour: Colour, zoom: float = 1.1) -> None:
        width = self.text_width(text, zoom)
        half = np.array([width / 2, 0.5 * self.text_size * zoom]) + 3.5 * self.scale
        self.card(centre - half, centre + half)
        self.text(
            text, centre[0] - width / 2, centre[1] - 0.28 * self.text_size * zoom, colour, zoom
        )

    def _draw(
        self,
        shader: gpu.types.GPUShader,
        kind: Literal["TRIS", "LINE_STRIP"],
        points: Floats,
        colour: Colour,
        indices: Sequence[tuple[int, int, int]] = (),
    ) -> None:
        flat = [(x, y, 0.0) for x, y in points.tolist()]
        batch = batch_for_shader(shader, kind, {"pos": flat}, indices=indices or None)
        shader.bind()
        shader.uniform_float("color", colour)
        gpu.state.blend_set("ALPHA")
        batch.draw(shader)
        gpu.state.blend_set("NONE")
