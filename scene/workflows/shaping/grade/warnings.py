"""What a user should know after grading."""

from bpy.types import MultiresModifier, Object, SubsurfModifier

from .....core.report import some_names
from .....core.shaping.grade.beds import Work, is_long_and_thin
from .....core.shaping.grade.network import Miss
from .....core.shaping.grade.solver import Graded
from .....core.shaping.sheets import Sheet
from .....core.shaping.tolerances import LONG, PIERCING, VISIBLE_GAP
from ....read.evaluation import evaluated
from ....read.metric import in_units
from ....read.terrain.scatter import has_nodes, has_particles, scatter_count
from ....settings.rules import Rulebook
from ....write.modifier.nodes import CLEARED, INSTANCES
from ....write.modifier.records import is_graded
from ....write.modifier.stack import helper_of
from .beds import rules_seat


def render_warnings(tiles: list[Object]) -> list[str]:
    coarser = [obj.name for obj in tiles if is_graded(obj) and _renders_otherwise(obj)]
    if not coarser:
        return []
    return [
        f"The grading will not show in a render of {some_names(coarser)}, which has other "
        "subdivision levels there; give it the same levels for both."
    ]


def scatter_warnings(tiles: list[Object]) -> list[str]:
    graded = [obj for obj in tiles if is_graded(obj) and not helper_of(obj, CLEARED)]
    unseated = [obj for obj in graded if has_nodes(obj) and not helper_of(obj, INSTANCES)]
    with evaluated(unseated):
        scattered = [obj.name for obj in unseated if scatter_count(obj)]
    if not scattered:
        return []
    return [
        f"The scatter on {some_names(scattered)} was made on the ungraded ground; "
        'snap the terrain with the grouping "instances" to seat it.'
    ]


def particle_warnings(tiles: list[Object]) -> list[str]:
    names = [obj.name for obj in tiles if helper_of(obj, CLEARED) and has_particles(obj)]
    if not names:
        return []
    return [
        f"The particles on {some_names(names)} cannot be cleared off roads and pads; "
        "scatter with Geometry Nodes."
    ]


def origin_warnings(roads: list[Object]) -> list[str]:
    rulebook = Rulebook()
    names = [obj.name for obj in roads if rules_seat(obj, rulebook)[1]]
    if not names:
        return []
    return [
        f'A road has no one height, so contact="origin" does not count for {some_names(names)}; '
        "set an offset to put its bed higher or lower."
    ]


def miss_warnings(misses: list[Miss], names: list[str]) -> list[str]:
    """`names` are those of the network's roads, and then of its floors."""
    return [
        f'"{names[miss.road]}" misses "{names[miss.other]}" by {in_units(miss.step):.3g} at '
        f"({in_units(miss.place[0]):.1f}, {in_units(miss.place[1]):.1f}); raise its max_gradient, "
        "make it longer, or change the height of what it meets."
        for miss in misses
    ]


def guessed_pad_warnings(shapes: dict[str, Sheet]) -> list[str]:
    """For the things, by name, that were taken for buildings."""
    names = [name for name, shape in shapes.items() if is_long_and_thin(shape, LONG)]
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


def fit_warnings(result: Graded, names: dict[int, str], works: list[Work]) -> list[str]:
    """For the beds that have `names`. `works` has one for every bed."""
    modes = [work.grading.mode for work in works]

    def named(rows: list[int]) -> str:
        return some_names([names[row] for row in rows])

    found = []
    gaping = [row for row in names if modes[row] != "cut" and result.gap[row] > VISIBLE_GAP]
    if gaping:
        widest = in_units(max(result.gap[row] + works[row].lift for row in gaping))
        found.append(
            f"A gap of up to {widest:.3g} is left under {named(gaping)}, where "
            "graded things meet at different heights or the terrain is too coarse; even them out, "
            "or subdivide it."
        )
    pierced = [row for row in names if modes[row] != "fill" and result.piercing[row] > PIERCING]
    if pierced:
        most = in_units(result.piercing[pierced].max())
        found.append(
            f"Ground comes through {named(pierced)} by up to {most:.3g}, "
            "from a rock, another layer, a seam or the terrain's own underside, which cannot be "
            "graded; move it, or change that ground."
        )
    if steepened := [row for row in names if result.is_steepened[row]]:
        found.append(
            f"Some banks of {named(steepened)} are steeper than was asked, to meet the ground "
            "within reach; set a longer reach, or a steeper bank."
        )
    return found
