"""Which props stand on other props, whatever the terrain does."""

import numpy as np

from ..numeric.arrays import Flags, Floats
from ..numeric.rows import rows_of
from ..surfaces.mesh_geometry import MeshGeometry
from .measure import measure
from .overlaps import overlapping_pairs, ranked, with_supports
from .props import Props, Site
from .settings import AUTO
from .shape.shapes import Shapes


def gaps_to_carriers(
    shapes: Shapes, props: Props, riding: Flags, carrying: Flags, metre: float
) -> Floats:
    """How far each `riding` prop is above a `carrying` one that starts lower; NaN if over none."""
    props = props._replace(rule=props.rule.copy())
    props.rule["stack"] = np.isfinite(props.origin).all(1)
    props.rule["layer"] = AUTO
    props = ranked(shapes, props, metre)
    upper, lower = overlapping_pairs(shapes, props)
    wanted = riding[upper] & carrying[lower]
    nothing = Site(MeshGeometry(np.empty((0, 3)), np.empty((0, 3), np.intp)), metre)
    site = with_supports(nothing, shapes, props, np.unique(lower[wanted]))
    rows = np.unique(upper[wanted])
    gaps = np.full(len(riding), np.nan)
    gaps[rows] = measure(site, shapes, rows_of(props, rows)).gap
    return gaps
