"""A level as `holding` sees it: the props, the scenery and the terrain, all as bodies in metres."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.matrices import apply, identities
from ..numeric.ragged import expand, group_argmax
from ..numeric.rows import joined_rows, rows_of
from ..proximity.meshes import Bodies
from ..proximity.queries import overlapping_boxes, vertical_hits
from ..seating.overlaps import bottoms_of, world_boxes
from ..seating.poses import unit
from ..seating.props import TERRAIN_RANK, Props, Site
from ..seating.settings import SETTLE, Settings, as_rules
from ..seating.shape.lower_parts import Shape
from ..seating.shape.shapes import Shapes
from ..seating.solids import Solids
from ..settling.descent import Weights
from ..settling.mass import hull_centre, outermost
from ..tolerances import LARGE_HEIGHT, LEASH, UPRIGHT

_SURELY_LARGE = 1.3  # a box in the world is taller than a prop that leans
_LEAST_RADIUS = 1e-3  # metres
# Across a footing: its centre, and then near its corners.
FOOTING_LINES = np.array([[0, 0], [-0.9, -0.9], [0.9, -0.9], [-0.9, 0.9], [0.9, 0.9]])


class Layers(NamedTuple):
    """Where vertical lines meet bodies, sorted by line."""

    line: Ints
    row: Ints
    z: Floats
    upward: Floats  # as in `Hits`

    def nearest(self, chosen: Flags, distance: Floats, count: int) -> Ints:
        """For each of `count` lines, the position of its nearest `chosen` layer; or -1."""
        some = np.flatnonzero(chosen)
        best = some[group_argmax(self.line[some], -distance[some])]
        found = np.full(count, -1)
        found[self.line[best]] = best
        return found

    def heights(self, positions: Ints) -> Floats:
        """Of what `nearest` gave; NaN for none."""
        return np.append(self.z, np.nan)[positions]


class Level:
    """The rows are those that it was given, and then the terrain under them if there is any."""

    def __init__(self, site: Site, shapes: Shapes, props: Props, free: Flags) -> None:
        """`free` props are those that may move, or are to be judged."""
        self.site = site
        self.shapes, self.props = _with_terrain(site, shapes, props, free)
        self.count = len(self.props.shape)
        self.free = np.append(free, np.zeros(self.count - len(free), bool))
        self.is_terrain = np.arange(self.count) >= len(free)
        self.has_shape = self.props.shape >= 0
        self.solids = Solids(self.shapes, self.props, site.metre, self.has_shape)
        self.forms = self.solids.forms
        solid = np.flatnonzero(self.has_shape)
        self.low, self.high = np.tile(self.props.origin / site.metre, (2, 1, 1))
        self.low[solid], self.high[solid] = self.solids.boxes(self.props, solid)
        self.bottom = bottoms_of(self.shapes, self.props) / site.metre
        self._outermost: dict[int, Floats] = {}
        self._masses = np.full((len(self.shapes.items), 4), np.nan)

    def weights(self, bodies: Bodies, rows: Ints) -> Weights:
        """Of some rows that have a shape, where their `bodies` are."""
        shape = self.props.shape[rows]
        for each in np.unique(shape[np.isnan(self._masses[shape, 0])]).tolist():
            vertices = self.shapes.items[each].vertices
            centre = hull_centre(vertices)
            self._masses[each] = *centre, np.linalg.norm(vertices - centre, axis=1).max()
        own_centre = self._masses[shape, :3]
        # Either bounds the prop. The box is the closer for one that is stretched.
        furthest = np.maximum(
            self.shapes.high[shape] - own_centre, own_centre - self.shapes.low[shape]
        )
        scales = np.linalg.norm(bodies.linear, axis=1)
        radius = np.minimum(
            self._masses[shape, 3] * scales.max(1), np.linalg.norm(furthest * scales, axis=1)
        )
        axes = unit(bodies.linear.transpose(0, 2, 1)).transpose(0, 2, 1)
        return Weights(
            apply(bodies.linear, own_centre) + bodies.origin,
            np.maximum(radius, _LEAST_RADIUS),
            self.forms.size[rows],
            np.where((scales > 0).all(1)[:, None, None], axes, np.eye(3)),
        )

    def outer_points(self, bodies: Bodies, rows: Ints) -> tuple[Floats, Ints]:
        """The outermost vertices (3, all) of some rows where their `bodies` are, and how many."""
        used, shape = np.unique(self.props.shape[rows], return_inverse=True)
        for each in set(used.tolist()) - self._outermost.keys():
            self._outermost[each] = outermost(self.shapes.items[each].vertices)
        own = [self._outermost[each] for each in used.tolist()]
        counts = np.array([len(each) for each in own], np.intp)
        owner, point = expand((np.cumsum(counts) - counts)[shape], counts[shape])
        points = np.concatenate([np.empty((0, 3)), *own]).T.take(point, 1)
        return bodies.placed(owner, points), counts[shape]

    def sides(self, rows: Ints) -> Floats:
        """(n, 3, 3): the columns are the edges of each one's own box, as it started."""
        shape = self.props.shape[rows]
        own = self.shapes.high[shape] - self.shapes.low[shape]
        return self.props.linear[rows] * own[:, None] / self.site.metre

    def footing_places(self, props: Props, rows: Ints, pattern: Floats) -> Floats:
        """(n, k, 2), for a `pattern` (k, 2) that runs from -1 to 1 across each footing."""
        footing = self.forms.footing[rows, :, :2]
        centre = footing[:, 0] + props.origin[rows, :2] / self.site.metre
        return centre[:, None] + pattern @ footing[:, 1:]

    def footing_middles(self, rows: Ints) -> Floats:
        """(n, 2), as they started."""
        return self.footing_places(self.props, rows, FOOTING_LINES[:1])[:, 0]

    def layers(self, props: Props, places: Floats, among: Ints, owner: Ints) -> Layers:
        """Of the rows `among`, over and under the `places` (n, 2). Each line skips its `owner`."""
        has_terrain = self.is_terrain[among].any()
        among = among[~self.is_terrain[among]]
        ends = np.column_stack([places, np.zeros(len(places))])
        endless = np.array([0, 0, np.inf])
        line, other = overlapping_boxes(
            ends - endless, ends + endless, *self.solids.boxes(props, among)
        )
        is_other = among[other] != owner[line]
        line, row = line[is_other], among[other[is_other]]
        hits = vertical_hits(self.solids.meshes, places[line], self.solids.bodies(props, row))
        found = Layers(line[hits.line], row[hits.line], hits.z, hits.upward)
        if has_terrain:
            found = joined_rows(found, self._terrain_layers(places))
        return rows_of(found, np.argsort(found.line, kind="stable"))

    def _terrain_layers(self, places: Floats) -> Layers:
        """By the terrain's own index, which is far quicker for vertical lines."""
        geometry, metre = self.site.geometry, self.site.metre
        found = geometry.crossings(*(places.T * metre).copy())
        row = np.full(len(found.z), self.count - 1)
        return Layers(found.point, row, found.z / metre, geometry.fronts(found.triangle)[:, 2])


def _with_terrain(site: Site, shapes: Shapes, props: Props, free: Flags) -> tuple[Shapes, Props]:
    """Only as much of the terrain as the free props can come to, since it may be vast."""
    some = rows_of(props, free & np.isfinite(props.origin).all(1))
    low, high = world_boxes(shapes, some)
    size = (high - low).max(1, keepdims=True)
    reach = np.maximum(LEASH * site.metre, size) + size / 2
    # A tall thing that stands upright is planted, and so stays where it is.
    scale = np.linalg.norm(some.linear[:, :, 2], axis=1)
    is_tall = (high - low)[:, 2] > _SURELY_LARGE * LARGE_HEIGHT * site.metre
    is_tall &= some.linear[:, 2, 2] > UPRIGHT * scale
    reach[is_tall & (some.rule["contact"] != SETTLE)] = LEASH * site.metre
    boxes = (low - reach).T[:2].copy(), (high + reach).T[:2].copy()
    is_near = np.zeros(site.geometry.slots, bool)
    is_near[site.geometry.box_pairs_with_walls(*boxes)[1]] = True
    near = np.flatnonzero(is_near)
    if not len(near):
        return shapes, props._replace(rule=props.rule.copy())
    vertices, triangles = site.geometry.outward_mesh(near)
    terrain = Props(
        shape=np.array([len(shapes.items)]),
        linear=identities(1),
        origin=np.zeros((1, 3)),
        frame=identities(1),
        rule=as_rules([Settings(contact="fixed")]),
        heading=np.full(1, np.nan),
        rank=np.full(1, TERRAIN_RANK),
    )
    return Shapes([*shapes.items, Shape(vertices, triangles)]), joined_rows(props, terrain)
