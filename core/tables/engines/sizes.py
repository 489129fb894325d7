"""How many samples a tile may have, and how many the tiles make together."""

from ...errors import TerrainSnapError
from ..formats.base import MOST_SIDE, size_problem
from .presets import Preset

Pair = tuple[int, int]
Group = tuple[list[int], list[int]]  # numbers of columns, and of rows, that go together

MOST_EXPORT_SAMPLES = 32769**2  # of all the tiles


def shared_lines(preset: Preset | None) -> int:
    """1 if neighbouring tiles both hold the line between them, else 0."""
    return int(preset is None or preset.shares_edges)


def whole_size(resolution: Pair, tiles: Pair, preset: Preset | None) -> Pair:
    shared = shared_lines(preset)
    columns, rows = (
        n * (side - shared) + shared for side, n in zip(resolution, tiles, strict=True)
    )
    return columns, rows


def _groups(preset: Preset | None, tiles: Pair, safe: bool = False) -> list[Group] | None:
    """None if any size will do. `safe` leaves out those that only some versions take."""
    if preset and preset.tile_sides and tiles != (1, 1):
        return [(list(preset.tile_sides), list(preset.tile_sides))]
    if not (preset and preset.sides):
        return None
    across, along = tiles if preset.joins_tiles else (1, 1)
    groups = [(_shares(sides, across), _shares(sides, along)) for sides in preset.sides]
    if safe:
        fewer = [(_shares(sides, across), _shares(sides, along)) for sides in preset.safe_sides]
        groups = fewer if any(map(all, fewer)) else groups
    if not any(map(all, groups)):
        raise TerrainSnapError(
            f"No size that {preset.label} takes divides into {across} × {along} tiles; "
            "choose another number of tiles."
        )
    return [group for group in groups if all(group)]


def _shares(sides: tuple[int, ...], count: int) -> list[int]:
    return [side // count for side in sides if side % count == 0 and side > count]


def _is_valid(size: Pair, groups: list[Group]) -> bool:
    return any(size[0] in columns and size[1] in rows for columns, rows in groups)


def _at_least(size: Pair, groups: list[Group]) -> Pair:
    """The smallest valid size that loses no samples, or else the one that loses fewest."""

    def side(wanted: int, sides: list[int]) -> int:
        return next((n for n in sides if n >= wanted), sides[-1])

    return min(
        ((side(size[0], columns), side(size[1], rows)) for columns, rows in groups),
        key=lambda n: (-min(n[0], size[0]) * min(n[1], size[1]), n[0] * n[1]),
    )


def _at_most(size: Pair, groups: list[Group]) -> Pair | None:
    below = [
        ([n for n in columns if n <= size[0]], [n for n in rows if n <= size[1]])
        for columns, rows in groups
    ]
    sizes = [(columns[-1], rows[-1]) for columns, rows in below if columns and rows]
    return max(sizes, key=lambda n: n[0] * n[1], default=None)


def _usual_groups(preset: Preset | None, tiles: Pair) -> list[Group]:
    return [([n], [n]) for n in preset.usual_sides] if preset and tiles == (1, 1) else []


def _nearest(size: Pair, groups: list[Group]) -> str:
    near = dict.fromkeys(filter(None, (_at_most(size, groups), _at_least(size, groups))))
    return " or ".join(f"{columns} × {rows}" for columns, rows in near)


def valid_resolution(wanted: Pair, tiles: Pair, preset: Preset | None) -> Pair:
    if preset and preset.least_square_side:
        side = max(*wanted, preset.least_square_side)
        return side, side
    groups = _groups(preset, tiles, safe=True)
    if groups is None or _is_valid(wanted, groups):
        return wanted
    return _at_least(wanted, _usual_groups(preset, tiles) or groups)


def check_resolution(resolution: Pair, tiles: Pair, preset: Preset | None) -> None:
    columns, rows = resolution
    groups = _groups(preset, tiles)
    if preset and preset.least_square_side:
        sides = {max(side, preset.least_square_side) for side in resolution}
        groups = [([side], [side]) for side in sides]
    if preset and groups and not _is_valid(resolution, groups):
        usual = _usual_groups(preset, tiles)
        groups = _groups(preset, tiles, safe=True) or groups
        raise TerrainSnapError(
            f"{preset.label} does not take {'a table' if tiles == (1, 1) else 'these tiles'} at "
            f"{columns} × {rows} samples; give a resolution of {_nearest(resolution, groups)}"
            + (f" (it recommends {_nearest(resolution, usual)})." if usual else ".")
        )
    if max(resolution) > MOST_SIDE or size_problem(columns, rows):
        raise TerrainSnapError(
            f"That is {columns:,} × {rows:,} samples and one file may have as many as "
            "16385 × 16385; choose a lower resolution or a wider spacing, or use tiles."
        )
    columns, rows = whole_size(resolution, tiles, preset)
    if columns * rows > MOST_EXPORT_SAMPLES:
        raise TerrainSnapError(
            f"The tiles come to {columns:,} × {rows:,} samples and the limit is 32769 × 32769; "
            "choose fewer tiles or a lower resolution."
        )
