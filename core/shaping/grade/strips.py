"""Roads as strips: what is along them, what is across them, and where they end.

Values diffuse over a road's own triangles as heat does. That evens them out across the road long
before it does along it, and needs no centre line, so loops and forks are no special case. The
road's direction is that of its outline, diffused likewise. In each triangle, the side that is most
nearly square to that runs across the road, and those sides make up the cross-sections.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...numeric.arrays import Flags, Floats, Ints
from ..graphs import components, settle, spring_forces, sum_by
from ..plane import TINY, areas, cross, dot, unit
from ..sheets import Sheet

# How far values diffuse, in widths of the road.
_LEVELLING = 1.5  # twice over, this leaves a five-hundredth of a slope across the road
_SMOOTHING = 0.6
_BLENDING = 2.0
_STRAIGHT_ACROSS = 0.15  # how far along the road a cross-section may stray

_THINNEST_TRIANGLE = 50.0  # the largest cotangent that is believed
_HELD = 1e4  # times the weight of a vertex that is free
_PRECISION = 1e-6

Complexes = NDArray[np.complexfloating]


class Strips:
    """Several roads as one sheet. Values are (n,), one for each of its vertices."""

    def __init__(self, roads: Sequence[Sheet]) -> None:
        self.sheet = Sheet.joined(roads)
        self.road = np.repeat(np.arange(len(roads)), [len(each.vertices) for each in roads])
        self.width = np.array([each.width for each in roads])[self.road]
        corners = self.sheet.corners
        triangles = self.sheet.triangles
        area = abs(areas(corners))
        self.mass = sum_by(triangles.ravel(), area.repeat(3) / 3, len(self.road)) + TINY

        # The cotangent Laplacian. Each corner gives the weight of the side opposite.
        cosines = dot(corners[:, [1, 2, 0]] - corners, corners[:, [2, 0, 1]] - corners)
        cotangents = cosines / (2 * area[:, None] + TINY)
        thinness = np.maximum(abs(cotangents).max(1, keepdims=True) / _THINNEST_TRIANGLE, 1)
        self._edges = self.sheet.edges.ends
        weights = sum_by(self.sheet.side_edges.ravel(), (cotangents / thinness).ravel() / 2)
        self._stiffness = weights * self.width[self._edges[:, 0]] ** 2

    def profile_of(self, heights: Floats) -> Floats:
        """Level across the road, and smooth along it. An even slope stays as it is."""
        levelled = self._levelled(heights)
        return levelled + self.smoothed(self._section_means(heights - levelled))

    @cached_property
    def banking(self) -> Floats:
        """How far each vertex is above the mean of its cross-section."""
        heights = self.sheet.vertices[:, 2]
        detail = heights - self._levelled(heights)
        return detail - self._section_means(detail)

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        """The edges (k, 2) at which roads end, with the road on their left, and their triangles."""
        edges, triangles = self._outline
        return edges[self._is_end], triangles[self._is_end]

    @cached_property
    def forward(self) -> Floats:
        """(n, 2): the unit direction along the road, either way. On a kerb it is the kerb's own."""
        kerbs = self._doubled_directions(self._kerbs)
        return _halved(np.where(kerbs == 0, self._trend, kerbs))

    @cached_property
    def ribs(self) -> Ints:
        """The edges (k, 2) of the true cross-sections. An irregular mesh has few."""
        flat = self.sheet.vertices[:, :2]
        spokes = flat - np.column_stack([self._section_means(each) for each in flat.T])
        is_crooked = abs(dot(spokes, self.forward)) > _STRAIGHT_ACROSS * self.width
        edges = self._across
        return edges[~np.isin(self._section[edges[:, 0]], self._section[is_crooked])]

    def smoothed(self, values: Floats) -> Floats:
        return self._diffused(self._diffused(values, _SMOOTHING), _SMOOTHING)

    def faded(self, values: Floats, is_held: Flags) -> Floats:
        """The values at the held vertices, dying away along the roads from there."""
        if not is_held.any():
            return np.zeros(len(values))
        anchoring = self.mass * np.where(is_held, _HELD, 1)
        pull = np.where(is_held, anchoring * values, 0)
        faded = settle(self._edges, self._stiffness * _BLENDING**2, anchoring, pull, _PRECISION)
        return np.where(is_held, values, faded)

    def _diffused(self, values: Floats, widths: float) -> Floats:
        """One implicit step. It solves for the change, which is small however large the values."""
        stiffness = self._stiffness * widths**2
        forces = spring_forces(self._edges, stiffness, values)
        return values - settle(self._edges, stiffness, self.mass, forces, _PRECISION)

    def _evened(self, values: Floats) -> Floats:
        return self._diffused(self._diffused(values, _LEVELLING), _LEVELLING)

    @cached_property
    def _middle(self) -> Floats:
        """(n, 2). Near a road's ends, diffusion has also drawn it in along the road."""
        return np.column_stack([self._evened(each) for each in self.sheet.vertices.T[:2]])

    def _levelled(self, values: Floats) -> Floats:
        """Evened values belong to the middle, so their slope along it takes them on from there."""
        evened = self._evened(values)
        change = np.diff(evened[self._kerbs])[:, 0]
        moments = [self._gathered(change * steps) for steps in self._middle_steps.T]
        slope = np.column_stack(moments) / self._middle_spread[:, None]
        drawn_in = dot(self.sheet.vertices[:, :2] - self._middle, self.forward)
        return evened + dot(slope, self.forward) * drawn_in

    @cached_property
    def _middle_steps(self) -> Floats:
        """(kerbs, 2): how far the middle goes along each."""
        return np.diff(self._middle[self._kerbs], axis=1)[:, 0]

    @cached_property
    def _middle_spread(self) -> Floats:
        return np.maximum(self._gathered(dot(self._middle_steps, self._middle_steps)), TINY)

    def _gathered(self, of_kerbs: Floats) -> Floats:
        """Values (kerbs,), summed over the stretch of road round each vertex."""
        at_vertices = sum_by(self._kerbs.ravel(), of_kerbs.repeat(2), len(self.road))
        return self._diffused(at_vertices, _SMOOTHING)

    @cached_property
    def _outline(self) -> tuple[Ints, Ints]:
        """Its edges (k, 2), and the triangle at each."""
        edges, beside = self.sheet.edges
        return edges[beside[:, 1] < 0], beside[beside[:, 1] < 0, 0]

    @cached_property
    def _kerbs(self) -> Ints:
        """The edges (k, 2) of the outline that run along the road."""
        return self._outline[0][~self._is_end]

    def _doubled_directions(self, edges: Ints) -> Complexes:
        """The sum of the edges (k, 2) at each vertex, at twice their angles, which has no sign."""
        steps = np.diff(self.sheet.vertices[edges, :2], axis=1)[:, 0] @ (1, 1j)
        doubled = (steps**2 / (abs(steps) + TINY)).repeat(2)
        east, north = (
            sum_by(edges.ravel(), each, len(self.road)) for each in (doubled.real, doubled.imag)
        )
        return east + 1j * north

    @cached_property
    def _trend(self) -> Complexes:
        """The doubled direction of the outline round each vertex, where kerbs outweigh an end."""
        density = self._doubled_directions(self._outline[0]) / self.mass
        east, north = (self._diffused(each, _LEVELLING) for each in (density.real, density.imag))
        return east + 1j * north

    @cached_property
    def _is_end(self) -> Flags:
        """For each edge of the outline."""
        edges = self._outline[0]
        steps = np.diff(self.sheet.vertices[edges], axis=1)[:, 0]
        trend = _halved(self._trend[edges].sum(1))
        return abs(dot(steps, trend)) < abs(cross(steps, trend))

    @cached_property
    def _across(self) -> Ints:
        """(triangles, 2): the side of each that runs across the road."""
        sides = self.sheet.sides
        steps = unit(np.diff(self.sheet.vertices[sides], axis=1)[:, 0])
        progress = abs(dot(steps[:, None], self.forward[sides])).sum(1)
        return sides[progress.reshape(-1, 3).argmin(1) + np.arange(0, len(sides), 3)]

    @cached_property
    def _section(self) -> Ints:
        return components(len(self.road), self._across)

    def _section_means(self, values: Floats) -> Floats:
        return (sum_by(self._section, values) / np.bincount(self._section))[self._section]


def _halved(doubled: Complexes) -> Floats:
    """The unit directions (n, 2) at half of these angles."""
    angles = np.angle(doubled) / 2
    return np.column_stack([np.cos(angles), np.sin(angles)])
