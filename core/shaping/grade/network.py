"""Laying a network of roads on the ground, so that they meet and are nowhere too steep.

1. Each road gets a smooth profile from the ground under it.
2. Each cross-section moves up and down as one node. So does a junction: all the triangles of laid
   roads that overlap. It is one plane, which leans along its roads and hardly across them.
3. Where a road meets one that keeps its height, or ends at a floor, its vertices are pinned.
4. What junctions and pins ask is blended in along the roads. Then cut and fill are evened out
   until no edge is too steep, and the corners that this leaves are rounded.

A floor that may yield pins nothing at first. It goes as near to the height that it wants as the
last stretch of its road can follow, and the roads are then laid again, pinned to it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Flags, Floats, Ints
from ...numeric.ragged import group_argmax
from ...surfaces.geometry import Geometry
from ..drape.bridging import bridged
from ..graphs import components, smallest_by, sum_by
from ..layers import ground_under
from ..plane import TINY, dot, gradients, length, to_the_left, weights_in
from ..sheets import Sheet
from ..tolerances import APPROACH, BRIDGE_HEIGHT, JUNCTION_STEP, STAGGER
from .gradient_limit import GradientLimit
from .junctions import Meetings, find_meetings
from .strips import Strips

_EASING_ROUNDS = 3
_EASING = 0.8  # the share of its gradient that a road does without where it leaves a junction
_EASING_POWER = 3  # with this, it has most of that back within one of its widths
_PINNED_WEIGHT = 1e6  # in the fit of a junction's plane, beside a vertex that is free
_STAGGER_LEVELS = 3


class Road(NamedTuple):
    sheet: Sheet  # welded, and anticlockwise from above
    max_gradient: float | None  # in degrees; None if it keeps its height


class Floor(NamedTuple):
    sheet: Sheet  # level
    is_balanced: bool  # then a road meets it at any height


class Miss(NamedTuple):
    """Where a road cannot meet something. Things are numbered roads first, and then floors."""

    road: int
    other: int
    place: Floats  # (3,)
    step: float


class Laid(NamedTuple):
    rises: list[Floats]  # for the vertices of each road
    misses: list[Miss]


class _Pins(NamedTuple):
    """One row for each vertex of a laid road, and each thing that it has to meet."""

    vertex: Ints
    thing: Ints
    z: Floats


class Network:
    """There is at least one road. `levels` (floors,) are heights; NaN for a floor that yields."""

    def __init__(self, roads: Sequence[Road], floors: Sequence[Floor], ground: Geometry) -> None:
        self._road_count = len(roads)
        self._floor_count = len(floors)
        self._strips = Strips([road.sheet for road in roads])
        self._points = self._strips.sheet.vertices
        natural = [_ground_along(road, ground) for road in roads]
        self._natural = np.concatenate(natural)
        self._is_laid = ~np.isnan(self._natural)
        degrees = np.array([road.max_gradient or 0.0 for road in roads])
        self._steepest = np.tan(np.radians(degrees))[self._strips.road]
        edges = self._strips.sheet.edges.ends
        self._edges = edges[self._is_laid[edges[:, 0]]]
        self._spans = length(np.diff(self._points[self._edges], axis=1)[:, 0])
        self._steps = self._spans * self._steepest[self._edges[:, 0]]  # the most that each climbs

        self._sheet = Sheet.joined([self._strips.sheet, *(floor.sheet for floor in floors)])
        sizes = [len(sheet.vertices) for sheet, _ in (*roads, *floors)]
        self._thing = np.repeat(np.arange(len(sizes)), sizes)
        is_floor = np.arange(len(sizes)) >= len(roads)
        meetings = find_meetings(self._sheet, self._thing, is_floor, *self._strips.ends)
        is_laid = np.append(self._is_laid, np.zeros(sum(sizes[len(roads) :]), bool))
        first_is_laid = is_laid[meetings.first.vertices[:, 0]]
        second_is_laid = is_laid[meetings.second.vertices[:, 0]]
        second_is_floor = is_floor[self._thing[meetings.second.vertices[:, 0]]]

        is_balanced = np.array([False] * len(roads) + [floor.is_balanced for floor in floors])
        self._crossings = meetings.take(first_is_laid & second_is_laid)
        self._pins = self._find_pins(meetings.take(first_is_laid & ~second_is_laid), is_balanced)
        self._kept_ends = meetings.take(~first_is_laid & second_is_floor & meetings.first.is_apron)
        self._is_door = is_floor[self._pins.thing]
        self._node = self._find_nodes()
        tied = np.append(self._crossings.first.vertices, self._pins.vertex)
        self._is_tied = np.isin(self._node, self._node[tied])  # in a junction, or pinned
        self._nearness = self._strips.faded(np.ones(len(self._points)), self._is_tied)
        heights = np.where(self._is_laid, self._natural, 0)
        self._profile = self._strips.profile_of(heights) if self._is_laid.any() else heights

    def floors_at(self, roads: Sequence[int]) -> Ints:
        """Those at which any of these roads ends."""
        pins = self._pins
        road = self._thing[np.append(pins.vertex, self._kept_ends.first.vertices[:, 0])]
        other = np.append(pins.thing, self._thing[self._kept_ends.second.vertices[:, 0]])
        floors = other[np.isin(road, roads)] - self._road_count
        return np.unique(floors[floors >= 0])

    def lay(self, levels: Floats) -> Laid:
        heights, _, _ = self._solve(levels)
        misses = self._misses(heights, levels)
        banking = self._strips.banking * (1 - self._nearness)
        rises = heights + banking - self._staggers() - self._points[:, 2]
        starts = np.searchsorted(self._strips.road, np.arange(1, self._road_count))
        return Laid(np.split(np.where(self._is_laid, rises, 0), starts), misses)

    def reachable_levels(self, levels: Floats, wanted: Floats) -> Floats:
        """`levels`, with each floor that yields as near to `wanted` as its roads allow."""
        levels = np.where(np.isnan(levels), self._levels_at_kept_ends(), levels)
        floor = self._pins.thing[self._is_door] - self._road_count
        door = self._node[self._pins.vertex[self._is_door]]
        yields = np.isnan(levels[floor])
        floor = floor[yields]
        door = door[yields]
        reached = np.where(np.isnan(levels), wanted, levels)
        if not len(door):
            return reached

        heights, limit, offsets = self._solve(levels)
        is_anchor = self._is_tied | (self._distances_from(door) >= APPROACH)
        is_anchor[np.isin(self._node, door)] = False
        is_anchor[self._pins.vertex[~np.isnan(self._pin_heights(levels))]] = True
        anchors = _means_by(self._node[is_anchor], (heights - offsets)[is_anchor], limit.count)
        # Neighbours along one road first come within reach of each other.
        agreed = limit.range_from(_means_by(door, wanted[floor], limit.count)).least
        least, greatest, _ = limit.range_from(anchors)
        reached[floor] = np.clip(agreed[door], least[door], greatest[door])
        return reached

    def _levels_at_kept_ends(self) -> Floats:
        """(floors,): the height of the ends of roads that keep theirs; NaN with none."""
        floor = self._thing[self._kept_ends.second.vertices[:, 0]] - self._road_count
        heights = self._points[self._kept_ends.first.vertices[:, :2], 2].mean(1)
        return _means_by(floor, heights, self._floor_count)

    def _find_pins(self, meetings: Meetings, is_balanced: Flags) -> _Pins:
        """Each vertex is pinned to the plane of the triangle that it is most nearly in."""
        vertex = meetings.first.vertices.ravel()
        triangle = meetings.second.triangle.repeat(3)
        thing = self._thing[self._sheet.triangles[triangle, 0]]
        corners = self._sheet.corners[triangle]
        points = self._points[vertex]
        _, pin = np.unique(thing * len(self._points) + vertex, return_inverse=True)
        order = np.argsort(pin, kind="stable")
        best = order[group_argmax(pin[order], weights_in(corners, points).min(1)[order])]
        z = corners[best, 0, 2] + dot(gradients(corners[best]), points[best] - corners[best, 0])
        pins = _Pins(vertex[best], thing[best], z)

        crossing = components(len(best), pin.reshape(-1, 3)[:, [0, 1, 1, 2]].reshape(-1, 2))
        height = _means_by(crossing, z - self._natural[pins.vertex], len(best))[crossing]
        is_met = (height <= BRIDGE_HEIGHT) | is_balanced[pins.thing]
        return _Pins._make(each[is_met] for each in pins)

    def _find_nodes(self) -> Ints:
        """(n,): a number that the vertices of a cross-section, a junction or a doorway share."""
        count = len(self._points)
        together = np.column_stack(
            [self._crossings.first.vertices, self._crossings.second.vertices]
        )
        links = np.column_stack([together[:, 0].repeat(5), together[:, 1:].ravel()])
        doors = np.column_stack([self._pins.vertex, count + self._pins.thing])[self._is_door]
        thing_count = self._road_count + self._floor_count
        return components(count + thing_count, np.concatenate([self._strips.ribs, links, doors]))[
            :count
        ]

    def _pin_heights(self, levels: Floats) -> Floats:
        heights = self._pins.z.copy()
        heights[self._is_door] = levels[self._pins.thing[self._is_door] - self._road_count]
        return heights

    def _solve(self, levels: Floats) -> tuple[Floats, GradientLimit, Floats]:
        """The heights (n,), the limit that they obey, and each one's offset from its node."""
        node = self._node
        strips = self._strips
        pins = _means_by(self._pins.vertex, self._pin_heights(levels), len(node))
        offsets, climbs = self._junction_planes(pins)
        steps = self._eased_steps(offsets, climbs)
        limit = GradientLimit(node, offsets, self._edges, steps)
        if not limit.can_be_met:
            offsets = np.zeros(len(node))
            limit = GradientLimit(node, offsets, self._edges, steps)
        node_pins = _means_by(node, pins - offsets, limit.count)
        reach = limit.range_from(node_pins)
        # A road that needs all its gradient to get there does without the easing.
        short = np.unique(strips.road[reach.shortfall[node] > JUNCTION_STEP / 2])
        if len(short):
            steps = np.where(np.isin(strips.road[self._edges[:, 0]], short), self._steps, steps)
            limit = GradientLimit(node, offsets, self._edges, steps)
            reach = limit.range_from(node_pins)

        def of_nodes(heights: Floats) -> Floats:
            means = sum_by(node, strips.mass * (heights - offsets)) / sum_by(node, strips.mass)
            return np.where(np.isnan(node_pins), means, node_pins)

        def limited(heights: Floats) -> Floats:
            within = np.clip(limit.limited(of_nodes(heights)), reach.least, reach.greatest)
            return within[node] + offsets

        asked = of_nodes(self._profile)[node] + offsets - self._profile
        heights = self._profile + strips.faded(asked, self._is_tied)
        for _ in range(_EASING_ROUNDS):
            heights = heights + strips.smoothed(limited(heights) - heights)
        return limited(heights), limit, offsets

    def _eased_steps(self, offsets: Floats, climbs: Floats) -> Floats:
        """(edges,): less than `_steps` near a junction, so that a road leaves it in a curve."""
        strips = self._strips
        first, second = self._edges.T
        climb = strips.faded(climbs, self._is_tied) / (self._nearness + TINY)
        withheld = _EASING * self._nearness**_EASING_POWER * np.maximum(self._steepest - climb, 0)
        eased = self._steps - self._spans * (withheld[first] + withheld[second]) / 2
        eased = np.minimum(eased + abs(offsets[first] - offsets[second]), self._steps)
        return np.where(self._is_tied[self._edges].all(1), self._steps, eased)

    def _distances_from(self, nodes: Ints) -> Floats:
        """(n,), along the roads, and at most APPROACH."""
        lengths = GradientLimit(self._node, np.zeros(len(self._node)), self._edges, self._spans)
        distances = np.full(lengths.count, APPROACH)
        distances[nodes] = 0
        return lengths.cut_down(distances)[self._node]

    def _junction_planes(self, pins: Floats) -> tuple[Floats, Floats]:
        """Both (n,): each vertex's height over its node, and that node's gradient along the road.

        The planes are fitted by least squares, with a penalty for leaning across a road.
        """
        node = self._node
        strips = self._strips
        is_free = np.isnan(pins)
        weight = strips.mass * np.where(is_free, 1, _PINNED_WEIGHT)
        samples = np.column_stack([self._points[:, :2], np.where(is_free, self._profile, pins)])
        centres = np.column_stack([sum_by(node, weight * each) for each in samples.T])
        spokes = samples - (centres / sum_by(node, weight)[:, None])[node]

        terms = weight[:, None, None] * spokes[:, :2, None] * spokes[:, None, :]
        across = to_the_left(strips.forward) * strips.width[:, None]
        terms[:, :, :2] += strips.mass[:, None, None] * across[:, :, None] * across[:, None, :]
        sums = [sum_by(node, each) for each in terms.reshape(-1, 6).T]
        moments = np.column_stack(sums).reshape(-1, 2, 3)
        junctions = np.unique(node[self._is_tied])
        tilts = np.zeros((len(moments), 2))
        fitted = np.linalg.pinv(moments[junctions, :, :2]) @ moments[junctions, :, 2:]
        tilts[junctions] = fitted[:, :, 0]

        steepest = smallest_by(node, self._steepest, len(tilts))
        steepest[node[~is_free]] = np.inf
        steepest[node[self._pins.vertex[self._is_door]]] = 0
        too_steep = length(tilts) > steepest
        tilts[too_steep] *= (steepest[too_steep] / length(tilts[too_steep]))[:, None]
        # A road that is tilted at a junction twists back gradually.
        twists = np.column_stack([strips.faded(each, self._is_tied) for each in tilts[node].T])
        offsets = dot(twists, spokes)
        offsets -= _means_by(node, offsets, len(tilts))[node]
        return offsets, abs(dot(tilts[node], strips.forward))

    def _misses(self, heights: Floats, levels: Floats) -> list[Miss]:
        """The worst place of each pair that does not meet."""
        pins = self._pins
        steps = np.nan_to_num(abs(heights[pins.vertex] - self._pin_heights(levels)))
        missed = np.flatnonzero(steps > JUNCTION_STEP)
        worst = {}
        for row in missed[np.argsort(steps[missed])]:
            vertex = pins.vertex[row]
            pair = int(self._thing[vertex]), int(pins.thing[row])
            place = np.append(self._points[vertex, :2], heights[vertex])
            worst[pair] = Miss(*pair, place, float(steps[row]))
        return list(worst.values())

    def _staggers(self) -> Floats:
        """(n,): each strip goes under the larger ones that it meets, by greedy colouring."""
        strips = self._strips
        strip = components(len(self._points), strips.sheet.edges.ends)
        pairs = np.column_stack(
            [strip[patches.vertices[:, 0]] for patches in self._crossings]
        ).reshape(-1, 2)
        neighbours: dict[int, set[int]] = {}
        for one, other in np.unique(pairs, axis=0).tolist():
            neighbours.setdefault(one, set()).add(other)
        is_pinned = np.bincount(strip[self._pins.vertex], minlength=strip.max() + 1) > 0
        level = is_pinned.astype(int)
        area = sum_by(strip, strips.mass).round(1)
        done: set[int] = set()
        for one in sorted(neighbours, key=lambda each: -area[each]):
            taken = {level[other] for other in neighbours[one] & done}
            free = set(range(level[one], _STAGGER_LEVELS)) - taken
            level[one] = min(free, default=_STAGGER_LEVELS)
            done.add(one)
        return STAGGER * level[strip]


def _ground_along(road: Road, ground: Geometry) -> Floats:
    """Under each vertex, bridged over gaps. All NaN for a road that stays as it is."""
    points = road.sheet.vertices
    if road.max_gradient is None:
        return np.full(len(points), np.nan)
    heights = ground_under(ground, points).z
    return heights if np.isnan(heights).all() else bridged(points, road.sheet.edges.ends, heights)


def _means_by(groups: Ints, values: Floats, count: int) -> Floats:
    """The mean in each of `count` groups, leaving out NaN; NaN for a group with nothing else."""
    is_known = ~np.isnan(values)
    sizes = np.bincount(groups[is_known], minlength=count)
    totals = sum_by(groups[is_known], values[is_known], count)
    return np.divide(totals, sizes, out=np.full(count, np.nan), where=sizes > 0)
