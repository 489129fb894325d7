"""The parts of a shape that meet the ground: its footing, its foot and its base.

- The footing is the rectangle around its lowest vertices. The floor is looked for under that.
- The foot is what can carry it at rest. Its outline is taken at rising heights, and the shape is
  cut off where that first flares, as a trunk does at its crown.
- The base is what Sink leaves no gap under: the faces near the bottom that look down, and the
  open rims there. Of those, only the lowest that span most of it are kept.

`up` (3,) is always one of the shape's own axes, or the reverse of one.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.islands import islands
from ...numeric.ragged import expand
from ...numeric.welding import welded
from ...tolerances import (
    ASKEW_SHARE,
    BASE_SPAN,
    BOTTOM_SHARE,
    FLARE_SHARE,
    FLUSH_SHARE,
    FOOTING_SHARE,
    NARROWEST_FOOTING,
    NEARLY_LEVEL,
    STEEPEST_UNDERSIDE,
)

_OUTLINES = 16  # heights above the least foot at which a flare is looked for
_DIAGONAL = 0.5**0.5
# Opposite directions are half the list apart.
_HALF_COMPASS = np.array([[1, 0], [_DIAGONAL, _DIAGONAL], [0, 1], [-_DIAGONAL, _DIAGONAL]])
_COMPASS = np.concatenate([_HALF_COMPASS, -_HALF_COMPASS])
_FLOAT32_ROUNDING = 1e-6


class Shape(NamedTuple):
    vertices: Floats  # (n, 3), with n above zero; each is a corner of some triangle
    triangles: Ints  # (m, 3); one that repeats a vertex is an edge or a point


def part_of(vertices: Floats, triangles: Ints) -> Shape:
    """These triangles, with only the vertices that they use."""
    used, renumbered = np.unique(triangles, return_inverse=True)
    return Shape(vertices[used], renumbered.reshape(-1, 3))


def without_loose_vertices(vertices: Floats, triangles: Ints) -> Shape:
    """As `part_of`, but quick for a whole mesh, where as a rule none is loose."""
    is_used = np.zeros(len(vertices), bool)
    is_used[triangles] = True
    return Shape(vertices, triangles) if is_used.all() else part_of(vertices, triangles)


def _heights(vertices: Floats, up: Floats) -> Floats:
    """Above the lowest."""
    along = (vertices * up).sum(1)
    return along - along.min()


def _width(vertices: Floats, up: Floats) -> float:
    return float(np.ptp(vertices, axis=0)[up == 0].max())


def _edges(triangles: Ints) -> Ints:
    """(3 m, 2)"""
    return triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)


def footing_of(shape: Shape, up: Floats) -> Floats:
    """(3, 3): the centre of the rectangle that it stands on, and its two half sides."""
    height = _heights(shape.vertices, up)
    lowest = shape.vertices[height <= FOOTING_SHARE * height.max()]
    axes = _footing_axes(lowest, np.eye(3)[up == 0])
    across = lowest @ axes.T
    low = across.min(0)
    high = across.max(0)
    centre = (low + high) / 2 @ axes + (lowest @ up).min() * up
    half = np.maximum(high - low, NARROWEST_FOOTING * _width(shape.vertices, up)) / 2
    return np.array([centre, *(half[:, None] * axes)])


def _footing_axes(points: Floats, own: Floats) -> Floats:
    """(2, 3): the `own` axes, unless the points (n, 3) lie askew, as after an applied rotation."""
    across = points @ own.T
    x, y = (across - across.mean(0)).T
    angle = np.arctan2(2 * x @ y, x @ x - y @ y) / 2  # of their widest spread
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    own_area = np.ptp(across, axis=0).prod()
    turned_area = np.ptp(across @ turn.T, axis=0).prod()
    is_askew = turned_area < ASKEW_SHARE * own_area
    return turn @ own if is_askew else own


def foot_of(shape: Shape, up: Floats, least_share: float) -> Shape:
    """All of it below its first flare above `least_share` of its height. A rock has no flare."""
    height = _heights(shape.vertices, up)
    if not height.max() > 0:
        return shape
    least = least_share * height.max()
    levels = np.append(least / 2, np.linspace(least, height.max(), _OUTLINES))
    reach = _outlines(shape, up, height, levels)
    # A convex shape widens ever more slowly, so it stays within its least taper so far.
    rises = np.diff(levels)[:, None]
    taper = np.minimum.accumulate(np.diff(reach, axis=0) / rises)
    expected = reach[1] + np.cumsum(taper[:-1] * rises[1:], axis=0)
    widths = expected + np.roll(expected, len(_HALF_COMPASS), axis=1)
    flares = (reach[2:] - expected > FLARE_SHARE * widths).any(1)
    if not flares.any():
        return shape
    return _cut_off(shape, height, levels[1 + flares.argmax()])


def _outlines(shape: Shape, up: Floats, height: Floats, levels: Floats) -> Floats:
    """(levels, directions): how far all that is below each level reaches in each direction."""
    x, y = shape.vertices[:, up == 0].T
    outward = x[:, None] * _COMPASS[:, 0] + y[:, None] * _COMPASS[:, 1]
    first_level = np.minimum(np.searchsorted(levels, height), len(levels) - 1)
    # A long edge counts at each level that it passes, and not only at its ends.
    start, end = _edges(shape.triangles).T
    levels_passed = first_level[end] - first_level[start]
    rises = levels_passed > 0
    lower = np.where(rises, start, end)
    upper = np.where(rises, end, start)
    edge, level = expand(first_level[lower], abs(levels_passed))
    lower = lower[edge]
    upper = upper[edge]
    along = (levels[level] - height[lower]) / (height[upper] - height[lower])
    on_edges = outward[lower] + along[:, None] * (outward[upper] - outward[lower])

    level = np.concatenate([first_level, level])
    order = np.argsort(level, kind="stable")
    so_far = np.maximum.accumulate(np.concatenate([outward, on_edges])[order])
    return so_far[np.cumsum(np.bincount(level, minlength=len(levels))) - 1]


def _cut_off(shape: Shape, height: Floats, level: float) -> Shape:
    """What is below a level. A triangle that crosses it leaves one for each corner below."""
    below = (height <= level)[shape.triangles]
    whole = shape.triangles[below.all(1)]
    crossing, corner = np.nonzero(below & ~below.all(1, keepdims=True))
    turned = shape.triangles[crossing[:, None], (corner[:, None] + np.arange(3)) % 3]
    start = turned[:, :1]
    rise = height[turned] - height[start]
    is_above = height[turned] > level
    along = np.divide(level - height[start], rise, out=np.ones_like(rise), where=is_above)
    steps = shape.vertices[turned] - shape.vertices[start]
    stubs = (shape.vertices[start] + along[..., None] * steps).reshape(-1, 3)
    stub_triangles = len(shape.vertices) + np.arange(len(stubs)).reshape(-1, 3)
    return part_of(np.concatenate([shape.vertices, stubs]), np.concatenate([whole, stub_triangles]))


def base_of(shape: Shape, up: Floats, share: float) -> Shape:
    """The underside that it stands on, within `share` of its height from its lowest point."""
    tall = float(_heights(shape.vertices, up).max())
    underside = _underside(shape, up, share * tall)
    height = underside.vertices @ up - (shape.vertices @ up).min()
    # The height up to which the underside spans most of its own length and width.
    upward = np.argsort(height)
    across = underside.vertices[upward][:, up == 0]
    spans = np.maximum.accumulate(across) - np.minimum.accumulate(across)
    wide_enough = (spans >= BASE_SPAN * spans[-1]).all(1)
    enough = height[upward[wide_enough.argmax()]]

    flush_height = FLUSH_SHARE * share * tall
    is_flush = (height <= flush_height)[underside.triangles].all(1)
    if enough <= flush_height and is_flush.any():
        # A flat bottom is the whole base. The bevel around it is meant to show.
        return part_of(underside.vertices, underside.triangles[is_flush])
    band = 2 * enough + BOTTOM_SHARE * min(tall, _width(shape.vertices, up))
    # A patch that reaches into the band counts whole, so a ragged trunk keeps its high side.
    place = welded(underside.vertices)
    patch = islands(len(place), place[underside.triangles])[place]
    reaching = np.isin(patch, patch[height <= band])
    return part_of(underside.vertices, underside.triangles[reaching[underside.triangles[:, 0]]])


def _underside(shape: Shape, up: Floats, band: float) -> Shape:
    """The faces that look down near the bottom, open rims there, and the very lowest parts."""
    vertices, triangles = shape
    height = _heights(vertices, up)
    lowest = height <= FLUSH_SHARE * band + _FLOAT32_ROUNDING * abs(vertices).max()
    low = lowest | (height <= band)

    p0, p1, p2 = vertices[triangles.T]
    normal = np.cross(p1 - p0, p2 - p0)
    area = np.linalg.norm(normal, axis=1)
    upward = normal @ up
    # The enclosed volume is positive when the faces point outward.
    downward = -upward if upward @ height[triangles].sum(1) >= 0 else upward
    is_at_the_bottom = lowest[triangles].all(1)
    is_low_underside = low[triangles].all(1) & (downward > STEEPEST_UNDERSIDE * area)
    is_level_underside = low[triangles].any(1) & (downward > NEARLY_LEVEL * area)
    faces = is_at_the_bottom | is_low_underside | is_level_underside

    # A mesh split along its seams, as glTF stores it, is welded to tell its real rims.
    place = welded(vertices[low])
    first = np.unique(place, return_index=True)[1]
    same = np.arange(len(vertices))
    same[low] = np.flatnonzero(low)[first][place]
    edges = _edges(triangles)
    low_edges = same[edges[low[edges].all(1)]]
    edges, uses = np.unique(np.sort(low_edges), axis=0, return_counts=True)
    is_open = uses == 1
    rims = edges[is_open | lowest[edges].all(1)]
    points = np.flatnonzero(lowest).repeat(3).reshape(-1, 3)
    loose = np.concatenate([rims[:, [0, 1, 1]], points])

    # The faces already bring their own edges and corners.
    covered = np.zeros(len(vertices), bool)
    covered[same[triangles[faces]]] = True
    loose = loose[~covered[same[loose]].all(1)]
    return part_of(vertices, np.concatenate([triangles[faces], loose]))
