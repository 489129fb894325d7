"""What kind of thing each prop is, told from its shape and its pose, and never from its name."""

from typing import NamedTuple

import numpy as np

from ... import tolerances as limits
from ...numeric.arrays import Flags, Floats, Ints
from ..poses import nearest_ends, unit
from ..props import TERRAIN_RANK, Props
from .footings import rectangles
from .lower_parts import Shape
from .shapes import UP_AXES, Shapes

_OVERHANGING = 1.5  # a crown is this much wider than its trunk even where it is narrowest
_TREE_SHARE = 0.4
_WIDEST_CROWN = 40.0  # metres
_LEVEL_FACE = 0.95  # the least Z of its normal


class Forms(NamedTuple):
    """One row for each prop, in metres. Nothing here changes when it is shifted."""

    up: Ints  # its own axis that is nearest to vertical, as a number into `UP_AXES`
    uprightness: Floats  # the cosine between that and vertical
    height: Floats  # along that axis
    width: Floats  # the longer of its other sides
    depth: Floats  # and the shorter
    footing: Floats  # (n, 3, 3), as `rectangles` gives it, but from the prop's origin
    has_crown: Flags  # which carries nothing, and holds nothing up
    is_tuft: Flags  # as grass and twigs are, which carry nothing at all

    @property
    def size(self) -> Floats:
        return np.maximum(self.height, self.width)

    @property
    def is_flat(self) -> Flags:
        """A level sheet, such as a decal."""
        is_thin = self.height <= limits.FLAT_SHARE * self.depth
        return is_thin & (self.uprightness > limits.UPRIGHT)

    @property
    def is_bulky(self) -> Flags:
        thinnest = np.minimum(self.height, self.depth)
        return thinnest > np.minimum(limits.BULKY_SIDE, limits.BULKY_SHARE * self.size)

    @property
    def is_large(self) -> Flags:
        is_big = (self.height > limits.LARGE_HEIGHT) | (self.depth > limits.LARGE_WIDTH)
        return is_big & (self.uprightness > limits.LEANING)

    @property
    def is_planted(self) -> Flags:
        """Such a thing stays upright. The others are loose."""
        is_slender = self.height > limits.SLENDER * self.depth
        stands = (is_slender | self.is_tuft) & (self.uprightness > limits.UPRIGHT)
        return stands | self.is_large | self.has_crown


def forms_of(shapes: Shapes, props: Props, metre: float) -> Forms:
    """For props that all have a shape."""
    every = np.arange(len(props.shape))
    up = nearest_ends(props)
    axis = abs(UP_AXES[up]).argmax(1)
    sides = (shapes.high - shapes.low)[props.shape] * np.linalg.norm(props.linear, axis=1) / metre
    height = sides[every, axis]
    depth, width = np.sort([sides[every, (axis + 1) % 3], sides[every, (axis + 2) % 3]], axis=0)
    uprightness = abs(unit(props.linear[every, :, axis])[:, 2])
    footing = rectangles(shapes, props._replace(origin=0 * props.origin), up) / metre

    trunk = 2 * np.linalg.norm(footing[:, 1:], axis=2).max(1)
    is_top_heavy = (width > limits.TOP_HEAVY * trunk) & (depth > _OVERHANGING * trunk)
    may_have_crown = is_top_heavy & (height > limits.CROWN_HEIGHT) & (uprightness > limits.LEANING)
    # A valley is wider at the top too, but it is low or vast, and has no slender trunk.
    may_have_crown &= (height > _TREE_SHARE * width) & (trunk < _TREE_SHARE * height)
    may_have_crown &= (width < _WIDEST_CROWN) & (props.rank != TERRAIN_RANK)
    may_be_tuft = (np.maximum(height, width) < limits.TUFT_SIZE) & (props.rank != TERRAIN_RANK)
    rows = np.flatnonzero(may_have_crown | may_be_tuft)
    kinds, kind = np.unique(props.shape[rows] * len(UP_AXES) + up[rows], return_inverse=True)
    shares = [
        _solidity(shapes.items[shape], UP_AXES[end])
        for shape, end in zip(*np.divmod(kinds, len(UP_AXES)), strict=True)
    ]
    level_top, volume = np.ones((2, len(up)))
    level_top[rows], volume[rows] = np.reshape(shares, (-1, 2))[kind].T
    has_no_top = level_top < limits.LEVEL_TOP_SHARE
    is_tuft = may_be_tuft & has_no_top & (volume < limits.TUFT_VOLUME)
    return Forms(
        up, uprightness, height, width, depth, footing, may_have_crown & has_no_top, is_tuft
    )


def _solidity(shape: Shape, up: Floats) -> tuple[float, float]:
    """The share of its outline that level tops cover, and the share of its box that it fills."""
    sides = np.ptp(shape.vertices, axis=0)
    centre = shape.vertices.min(0) + sides / 2
    first, second, third = (shape.vertices - centre)[shape.triangles.T]
    normals = np.cross(second - first, third - first) / 2
    upward = normals @ up
    is_level = abs(upward) > _LEVEL_FACE * np.linalg.norm(normals, axis=1)
    volume = (first * normals).sum() / 3
    # A negative volume means that its faces look inward. A flat thing is a top either way up.
    outward = abs(upward) if not sides.all() else upward * (-1 if volume < 0 else 1)
    level_area = outward[is_level].clip(0).sum()
    return (
        float(level_area / max(sides[up == 0].prod(), 1e-300)),
        float(abs(volume) / max(sides.prod(), 1e-300)),
    )
