"""Everything that the add-on puts into Blender, and takes out again."""

from contextlib import ExitStack

import bpy

from .operators import (
    check,
    findings,
    probe,
    rules,
    session,
    shaping,
    slide,
    snap,
    table_import,
    tables,
)
from .operators.table_export import LAST_EXPORT
from .scene.settings import panel as settings
from .scene.settings.properties import props
from .scene.settings.registration import attached, registered
from .ui import (
    check_panel,
    events,
    main_panel,
    menus,
    probe_panel,
    probe_tool,
    rule_fields,
    rules_panel,
    shaping_panel,
    shortcuts,
    table_panel,
)

CLASSES: tuple[type, ...] = (
    findings.TerrainSnapFinding,
    findings.TerrainSnapFindings,
    session.TerrainSnapSession,
    *snap.CLASSES,
    slide.TERRAIN_SNAP_OT_slide,
    rules.TERRAIN_SNAP_OT_pin,
    rules.TERRAIN_SNAP_OT_unpin,
    rules.TERRAIN_SNAP_OT_quick_rule,
    rules.TERRAIN_SNAP_OT_copy_rule,
    rules.TERRAIN_SNAP_OT_clear_rule,
    check.TERRAIN_SNAP_OT_check,
    check.TERRAIN_SNAP_OT_fix_findings,
    check.TERRAIN_SNAP_OT_accept_findings,
    check.TERRAIN_SNAP_OT_show_finding,
    *shaping.CLASSES,
    *probe.CLASSES,
    *tables.CLASSES,
    table_import.TERRAIN_SNAP_OT_import_heights,
    shortcuts.TerrainSnapPreferences,
    menus.TERRAIN_SNAP_MT_object,
    main_panel.TERRAIN_SNAP_PT_main,
    main_panel.TERRAIN_SNAP_PT_options,
    shaping_panel.TERRAIN_SNAP_PT_shaping,
    rules_panel.TERRAIN_SNAP_PT_rules,
    check_panel.TERRAIN_SNAP_UL_findings,
    check_panel.TERRAIN_SNAP_PT_check,
    probe_panel.TERRAIN_SNAP_PT_probe,
    table_panel.TERRAIN_SNAP_PT_table,
)
MENU_ENTRIES = {
    "VIEW3D_MT_object": menus.object_menu,
    "VIEW3D_MT_snap": menus.snap_menu,
    "TOPBAR_MT_file_export": table_panel.export_menu,
    "TOPBAR_MT_file_import": table_panel.import_menu,
}

_teardown = ExitStack()


def _command(arguments: list[str]) -> int:
    """`blender -c terrain_snap ...`"""
    from .cli import main

    return main(arguments)


def _properties() -> list[tuple[type, str, object]]:
    remembered = props.PointerProperty(type=session.TerrainSnapSession)
    # These live with the window manager, so no .blend restores them.
    return [
        (bpy.types.WindowManager, "terrain_snap", remembered),
        (bpy.types.WindowManager, LAST_EXPORT, props.StringProperty(options={"HIDDEN"})),
    ] + [
        (owner, name, field)
        for owner in (bpy.types.Object, bpy.types.Collection)
        for name, field in rule_fields.rule_properties().items()
    ]


def register() -> None:
    """Each step is paired with its undoing, so a failure half-way leaves nothing behind either."""
    with ExitStack() as undo:
        undo.enter_context(settings.available())
        for each in CLASSES:
            undo.enter_context(registered(each))
        for owner, name, definition in _properties():
            undo.enter_context(attached(owner, name, definition))
        for menu, entry in MENU_ENTRIES.items():
            getattr(bpy.types, menu).append(entry)
            undo.callback(getattr(bpy.types, menu).remove, entry)
        undo.enter_context(probe_tool.in_toolbars())
        undo.enter_context(shortcuts.shortcuts())
        undo.enter_context(events.listening())
        command = bpy.utils.register_cli_command("terrain_snap", _command)  # type: ignore[func-returns-value]
        undo.callback(bpy.utils.unregister_cli_command, command)
        _teardown.push(undo.pop_all())


def unregister() -> None:
    _teardown.close()
