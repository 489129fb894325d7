"""What a user should know after grading."""

import bpy
from bpy.types import MultiresModifier, Object, SubsurfModifier

from ....core.report import some_names
from ....core.shaping.grade.beds import is_long_and_thin
from ....core.shaping.grade.solver import Graded
from ....core.shaping.sheets import Sheet
from ....core.shaping.tolerances import LONG, PIERCING, VISIBLE_GAP
from ...read.evaluation import evaluated
from ...read.terrain.scatter import has_nodes, scatter_count
from ...settings.panel import metres_per_unit
from ...write.modifier.nodes import INSTANCES
from ...write.modifier.records import recorded_count
from ...write.modifier.stack import helper_of


def render_warnings(tiles: list[Object]) -> list[str]:
    coarser = [obj.name for obj in tiles if recorded_count(obj) and _renders_otherwise(obj)]
    if not coarser:
        return []
    return [
        f"The grading will not show in a render of {some_names(coarser)}, which has other "
        "subdivision levels there; give it the same levels for both."
    ]


def scatter_warnings(tiles: list[Object]) -> list[str]:
    graded = [obj for obj in tiles if recorded_count(obj)]
    unseated = [obj for obj in graded if has_nodes(obj) and not helper_of(obj, INSTANCES)]
    with evaluated(unseated):
        scattered = [obj.name for obj in unseated if scatter_count(obj)]
    if not scattered:
        return []
    return [
        f"The scatter on {some_names(scattered)} was made on the ungraded ground; "
        'snap the terrain with the grouping "instances" to seat it.'
    ]


def guessed_pad_warnings(shapes: dict[str, Sheet]) -> list[str]:
    """For the things, by name, that were taken for buildings."""
    long = LONG / metres_per_unit(bpy.context.scene)
    names = [name for name, shape in shapes.items() if is_long_and_thin(shape, long)]
    if not names:
        return []
    return [
        f"Long and thin, but given a level pad as a building is: {some_names(names)}; "
        'set its kind to "road", or to "pad" if that is meant.'
    ]


def _renders_otherwise(obj: Object) -> bool:
    return any(
        modifier.levels != modifier.render_levels
        for modifier in obj.modifiers
        if isinstance(modifier, SubsurfModifier | MultiresModifier)
    )


def fit_warnings(result: Graded, names: dict[int, str], modes: list[str]) -> list[str]:
    """For the beds that have `names`. `modes` has one for every bed."""
    metres = metres_per_unit(bpy.context.scene)

    def named(rows: list[int]) -> str:
        return some_names([names[row] for row in rows])

    found = []
    gaping = [
        row for row in names if modes[row] != "cut" and result.gap[row] * metres > VISIBLE_GAP
    ]
    if gaping:
        found.append(
            f"A gap of up to {result.gap[gaping].max():.3g} is left under {named(gaping)}, where "
            "graded things meet at different heights or the terrain is too coarse; even them out, "
            "or subdivide it."
        )
    pierced = [
        row for row in names if modes[row] != "fill" and result.piercing[row] * metres > PIERCING
    ]
    if pierced:
        found.append(
            f"Ground comes through {named(pierced)} by up to {result.piercing[pierced].max():.3g}, "
            "from a rock, another layer, a seam or the terrain's own underside, which cannot be "
            "graded; move it, or change that ground."
        )
    if steepened := [row for row in names if result.is_steepened[row]]:
        found.append(
            f"Some banks of {named(steepened)} are steeper than was asked, to meet the ground "
            "within reach; set a longer reach, or a steeper bank."
        )
    return found
