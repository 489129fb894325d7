"""Taking the add-on's modifier off again."""

import bpy

from ...core.report import Item, Report
from ..write.modifier import ModifierEdits, find_modifier, why_no_modifier


def restore_objects(objects: list[bpy.types.Object]) -> Report:
    """Each object is restored, unchanged or skipped."""
    items = []
    with ModifierEdits() as edits:
        for obj in objects:
            reason = why_no_modifier(obj) if find_modifier(obj) else ""
            status = "skipped" if reason else "restored" if edits.remove(obj) else "unchanged"
            items.append(Item(obj.name, status, reason, None, None, None))
    return Report("restore", items)
