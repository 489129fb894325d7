"""Props as bodies for `proximity`. Here Blender's units become metres."""

import numpy as np

from ..numeric.arrays import Flags, Floats, Ints
from ..numeric.rows import mapped, put_rows, rows_of
from ..proximity.meshes import Bodies, Meshes
from .props import Props
from .shape.forms import forms_of
from .shape.shapes import Shapes

NO_MESH = -1


class Solids:
    """Each prop has its whole mesh, and the part of it that can carry or be carried."""

    def __init__(self, shapes: Shapes, props: Props, metre: float, wanted: Flags) -> None:
        """Only the `wanted` props are indexed."""
        self.metre = metre
        rows = np.flatnonzero(wanted & (props.shape >= 0))
        found = forms_of(shapes, rows_of(props, rows), metre)
        count = len(props.shape)
        self.forms = mapped(lambda each: np.zeros((count, *each.shape[1:]), each.dtype), found)
        put_rows(self.forms, rows, found)

        used, index = np.unique(props.shape[rows], return_inverse=True)
        items = [shapes.items[shape] for shape in used.tolist()]
        self.whole = np.full(count, NO_MESH)
        self.whole[rows] = index
        self.trunk = self.whole.copy()
        crowned = rows[found.has_crown]
        if len(crowned):
            forms = rows_of(self.forms, crowned)
            feet, foot = shapes.feet(props.shape[crowned], forms.up, forms.height)
            self.trunk[crowned] = len(items) + foot
            items += feet.items
        self.meshes = Meshes(items)

    def bodies(self, props: Props, rows: Ints, with_crowns: bool = False) -> Bodies:
        mesh = self.whole if with_crowns else self.trunk
        return Bodies(mesh[rows], props.linear[rows] / self.metre, props.origin[rows] / self.metre)

    def boxes(self, props: Props, rows: Ints) -> tuple[Floats, Floats]:
        """As `Meshes.boxes`, for the whole of each."""
        return self.meshes.boxes(self.bodies(props, rows, with_crowns=True))
