"""What the terrain's shape depends on. Blender gives a wrong shape, silently, if that is absent."""

from collections import defaultdict
from collections.abc import Sequence

import bpy

from ...core import TerrainSnapError


def shaping_blocks(sources: Sequence[bpy.types.ID]) -> list[bpy.types.ID]:
    """The sources and all that they use. A lost colour texture moves no ground."""
    uses = defaultdict(list)
    for block, users in bpy.data.user_map().items():
        if not isinstance(block, bpy.types.Material | bpy.types.Scene):
            for user in users:
                uses[user].append(block)
    found = dict.fromkeys(sources)
    pending = list(sources)
    while pending:
        new = [block for block in uses[pending.pop()] if block not in found]
        found.update(dict.fromkeys(new))
        pending += new
    return list(found)


def refuse_missing_files(blocks: Sequence[bpy.types.ID]) -> None:
    for block in blocks:
        if block.is_missing:
            lost = f'"{block.name}" from the library "{block.library.filepath}"'
        elif isinstance(block, bpy.types.Image) and block.filepath and not block.size[0]:
            lost = f'the image "{block.filepath}"'
        else:
            continue
        raise TerrainSnapError(
            f"The terrain needs {lost}, which is missing; restore it, or use --allow-missing."
        )


def refuse_blocked_drivers(blocks: Sequence[bpy.types.ID]) -> None:
    """For a file that was opened with scripts off. Simple expressions run without Python."""
    for block in blocks:
        animation = getattr(block, "animation_data", None)
        for curve in animation.drivers if animation else ():
            driver = curve.driver
            if driver.type == "SCRIPTED" and not (curve.mute or driver.is_simple_expression):
                raise TerrainSnapError(
                    f'The terrain needs a Python driver on "{block.name}", which was blocked; '
                    "use --run-scripts if you trust the file, or --allow-blocked-drivers."
                )
