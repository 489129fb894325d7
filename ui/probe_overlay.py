"""What the probe draws: the triangle with its two legs, and the readout."""

import numpy as np
from bpy.types import Area, Context, Region

from ..core.numeric.arrays import Floats
from ..operators.probe import marked_point
from ..scene.live.probe import Point, Reading
from .canvas import Canvas, Colour
from .wording import Rows, reading_groups

U_COLOUR: Colour = (1.0, 0.62, 0.2, 1.0)  # orange and blue stay apart for colour-blind eyes
V_COLOUR: Colour = (0.35, 0.78, 1.0, 1.0)
_WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
_GREY: Colour = (0.68, 0.68, 0.68, 1.0)
_NORMAL: Colour = (0.75, 1.0, 0.55, 1.0)
_MARK: Colour = (1.0, 0.45, 0.85, 1.0)
_TINT: Colour = (1.0, 1.0, 1.0, 0.2)

# In pixels, at a UI scale of 1.
_PADDING = 10
_GAP = 40  # between the readout and the triangle
_WIDEST_AVOIDED = 320  # over a wider triangle, the readout stays by the cursor
_LABEL_OFFSET = 18
_NORMAL_LENGTH = 48
_SHORTEST_LABELLED = 28

_WEIGHT_ZOOM = 1.3
_LONGEST_VALUE = 32  # characters


def draw(context: Context, reading: Reading, cursor: tuple[int, int]) -> None:
    canvas = Canvas(context.preferences)
    view = _Projection(context.region)
    mark = marked_point(context)
    if mark:
        _draw_measure(canvas, view, mark, reading.position)
    outline = _draw_triangle(canvas, view, reading)
    readout = _Readout(canvas, reading_groups(context.scene, reading, mark))
    room = free_room(context.area, context.region)
    readout.draw(place_beside(np.array(cursor, float), outline, readout.size, room, canvas.scale))


class _Projection:
    """From the world to window pixels."""

    def __init__(self, region: Region) -> None:
        view = region.data
        self._matrix = np.array(view.window_matrix, float) @ np.array(view.view_matrix, float)
        self._half = np.array([region.width, region.height]) / 2
        self._centre = self._half + np.array([region.x, region.y])
        self._zoom = view.window_matrix[0][0] * self._half[0]

    def path(self, *points: Floats) -> Floats:
        """Without what is behind the viewer, as a part of a large triangle can be."""
        clip = np.column_stack([points, np.ones(len(points))]) @ self._matrix.T
        ahead = clip[:, 2] + clip[:, 3]
        kept = []
        for k, point in enumerate(clip):
            if k and (ahead[k] > 0) != (ahead[k - 1] > 0):
                kept.append(point + (clip[k - 1] - point) * ahead[k] / (ahead[k] - ahead[k - 1]))
            if ahead[k] > 0:
                kept.append(point)
        seen = np.reshape(kept, (-1, 4))
        return self._centre + seen[:, :2] / seen[:, 3:] * self._half

    def pixel_size(self, point: Floats) -> float:
        return float(self._matrix[3] @ np.append(point, 1) / self._zoom)


def _away(point: Floats, centre: Floats, distance: float) -> Floats:
    step = point - centre
    return point + step * distance / max(float(np.hypot(*step)), 1e-9)


def _draw_measure(canvas: Canvas, view: _Projection, mark: Point, position: Point) -> None:
    line = view.path(np.array(mark), np.array(position))
    if len(line):
        canvas.line(line, _MARK, 2)
    for point in view.path(np.array(mark)):
        canvas.dot(point, _MARK, 4)


def _draw_triangle(canvas: Canvas, view: _Projection, reading: Reading) -> Floats:
    """Returns its outline on screen."""
    p0, p1, p2 = np.array(reading.corners)
    hit = np.array(reading.position)
    outline = view.path(p0, p1, p2, p0)
    spot = view.path(hit)
    if len(outline) < 4 or not len(spot):
        return outline
    canvas.fill(outline, _TINT)
    canvas.line(outline, _WHITE, 1.2)
    middle = outline[:-1].mean(0)
    offset = _LABEL_OFFSET * canvas.scale
    knee = p0 + reading.u * (p1 - p0)
    for name, colour, ends in (("u", U_COLOUR, (p0, knee)), ("v", V_COLOUR, (knee, hit))):
        leg = view.path(*ends)
        if len(leg):
            canvas.line(leg, colour, 3)
            x, y = leg[1] - leg[0]
            if np.hypot(x, y) > _SHORTEST_LABELLED * canvas.scale:
                # Each on the outside of the bend that the two make.
                other = spot[0] if name == "u" else outline[0]
                side = np.array([y, -x]) * np.copysign(1, np.dot([y, -x], other - leg[0]))
                centre = leg.mean(0)
                canvas.label(name, _away(centre, centre + side, 0.85 * offset), colour)
    reach = _NORMAL_LENGTH * canvas.scale * view.pixel_size(hit)
    canvas.line(view.path(hit, hit + reach * np.array(reading.normal)), _NORMAL, 1.5)
    for name, corner, colour in (("p0", p0, _WHITE), ("p1", p1, U_COLOUR), ("p2", p2, V_COLOUR)):
        for point in view.path(corner):
            canvas.dot(point, colour, 2.5)
            canvas.label(name, _away(point, middle, offset), colour)
    canvas.dot(spot[0], _WHITE, 3)
    return outline


class _Readout:
    """The three weights side by side, over a table of the rest."""

    def __init__(self, canvas: Canvas, groups: list[Rows]) -> None:
        self._canvas = canvas
        self._weights = groups[0]
        self._tables = [
            [(_shortened(name), _shortened(text)) for name, text in rows] for rows in groups[1:]
        ]
        rows = [row for table in self._tables for row in table]
        self._padding = _PADDING * canvas.scale
        self._line = 1.45 * canvas.text_size
        self._weight_width = canvas.text_width("w 0.0000", _WEIGHT_ZOOM) + self._padding
        self._name_width = max(canvas.text_width(name) for name, _ in rows) + self._padding
        table_width = self._name_width + max(canvas.text_width(text) for _, text in rows)
        width = max(3 * self._weight_width - self._padding, table_width)
        height = canvas.text_size + self._line * (len(rows) + 0.4 * len(self._tables))
        self.size = np.array([width, height]) + 2 * self._padding

    def draw(self, low: Floats) -> None:
        canvas = self._canvas
        canvas.card(low, low + self.size)
        x = low[0] + self._padding
        y = low[1] + self.size[1] - self._padding - canvas.text_size
        for k, colour in enumerate((U_COLOUR, V_COLOUR, _WHITE)):
            text = " ".join(self._weights[k])
            canvas.text(text, x + k * self._weight_width, y, colour, _WEIGHT_ZOOM)
        for table in self._tables:
            y -= 0.4 * self._line
            for name, text in table:
                y -= self._line
                canvas.text(name, x, y, _GREY)
                canvas.text(text, x + self._name_width, y, _WHITE)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"


def _corners_of(region: Region) -> Floats:
    return np.array([[region.x, region.y], [region.x + region.width, region.y + region.height]])


def free_room(area: Area, region: Region) -> Floats:
    """The low and high corners of what the toolbar, sidebar and headers leave of a view."""
    room = _corners_of(region)
    for bar in area.regions:
        covered = _corners_of(bar)
        overlaps = (np.minimum(room[1], covered[1]) - np.maximum(room[0], covered[0]) > 1).all()
        side = "BOTTOM" if bar.type == "HUD" else bar.alignment  # the redo panel floats there
        if overlaps and side in {"LEFT", "RIGHT", "TOP", "BOTTOM"}:
            axis = side in {"TOP", "BOTTOM"}
            end = side in {"RIGHT", "TOP"}
            room[int(end), int(axis)] = covered[1 - end, int(axis)]
    return room


def place_beside(
    cursor: Floats, outline: Floats, size: Floats, room: Floats, scale: float
) -> Floats:
    """The readout's low corner: clear of the triangle if that is not huge, and inside the room."""
    reach = np.append(outline[:, 0] - cursor[0], 0)
    reach *= np.ptp(reach) < _WIDEST_AVOIDED * scale
    right = cursor[0] + reach.max() + _GAP * scale
    left = cursor[0] + reach.min() - _GAP * scale - size[0]
    lowest = room[0] + 4 * scale
    highest = room[1] - 4 * scale - size
    x = right if right - highest[0] <= max(lowest[0] - left, 0) else left
    return np.round(np.minimum(np.maximum([x, cursor[1] - size[1] / 2], lowest), highest))
