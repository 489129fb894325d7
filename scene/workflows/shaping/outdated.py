"""Which of the add-on's modifiers no longer fit what they were made for."""

from bpy.types import Object

from ...read.evaluation import evaluated
from ...write.modifier.records import is_graded
from ...write.modifier.stack import find_modifier, is_from_newer_release
from ...write.modifier.staleness import has_stale_points, is_stale
from .grade.ownership import Holdings, read_holdings

_EDITED = "what it was made for has changed"


def modifier_warnings(props: list[Object], terrain: list[Object]) -> list[str]:
    carriers = [obj for obj in {*props, *terrain} if obj.modifiers and find_modifier(obj)]
    if not carriers:
        return []
    holdings = read_holdings(terrain)
    with evaluated(carriers):
        causes = dict.fromkeys(filter(is_stale, carriers), _EDITED) | outdated_tiles(holdings)
    stale = [
        f'The modifier of "{obj.name}" is stale, as {cause}; run Snap again.'
        for obj, cause in causes.items()
    ]
    newer = [
        f'The modifier of "{obj.name}" is from a newer Terrain Snap; update the add-on.'
        for obj in filter(is_from_newer_release, carriers)
    ]
    return sorted(stale) + sorted(newer) + holdings.warnings


def outdated_tiles(holdings: Holdings) -> dict[Object, str]:
    """The graded tiles that a new grading would change, each with the cause."""
    graded = [obj for obj in holdings.tiles if is_graded(obj) and obj.is_editable]
    if not graded:
        return {}
    with evaluated(graded):
        edited = dict.fromkeys(filter(has_stale_points, graded), _EDITED)
    return edited | {obj: cause for obj, cause in holdings.changes.items() if obj.is_editable}
