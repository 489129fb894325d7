"""Enabling and disabling, and the promises that the interface makes."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import pytest

import terrain_snap
from terrain_snap import addon as installer
from terrain_snap.ui import events, shortcuts

ROOT = Path(terrain_snap.__file__).resolve().parent


def installed():
    """Everything in Blender that the add-on could have added to."""
    from bl_ui.space_toolsystem_toolbar import VIEW3D_PT_tools_active as toolbar

    owners = bpy.types.Scene, bpy.types.Object, bpy.types.Collection, bpy.types.WindowManager
    keymaps = bpy.context.window_manager.keyconfigs.addon.keymaps
    handlers = {name: getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)}
    return {
        "classes": [each.__name__ for each in installer.CLASSES if each.is_registered],
        "properties": [sorted(owner.bl_rna.properties.keys()) for owner in owners],
        "handlers": {name: len(each) for name, each in handlers.items() if isinstance(each, list)},
        "menus": [len(getattr(bpy.types, m)._dyn_ui_initialize()) for m in installer.MENU_ENTRIES],
        "keys": [item.idname for keymap in keymaps for item in keymap.keymap_items],
        "tools": len(toolbar._tools["OBJECT"]),
        "timer": bpy.app.timers.is_registered(events.timer),
    }


def test_disabling_takes_out_all_that_enabling_put_in():
    before = installed()
    for _ in range(2):
        terrain_snap.register()
        during = installed()
        bpy.ops.wm.read_homefile(use_factory_startup=True)
        terrain_snap.unregister()
        assert all(during[kind] != before[kind] for kind in before)
        assert installed() == before


def test_a_failure_while_enabling_leaves_nothing_behind(monkeypatch):
    before = installed()
    with monkeypatch.context() as patch:
        patch.setitem(installer.MENU_ENTRIES, "VIEW3D_MT_no_such_menu", print)
        with pytest.raises(AttributeError):
            terrain_snap.register()
    assert installed() == before


def test_it_is_enabled_as_an_extension_and_the_process_exits_cleanly(tmp_path):
    repository = tmp_path / "extensions" / "user_default"
    repository.mkdir(parents=True)
    left_out = shutil.ignore_patterns(".*", "tests", "docs")
    shutil.copytree(ROOT, repository / "terrain_snap", ignore=left_out)
    script = (
        "import bpy\n"
        "on, off = bpy.ops.preferences.addon_enable, bpy.ops.preferences.addon_disable\n"
        "for switch in (on, off, on):\n"
        "    switch(module='bl_ext.user_default.terrain_snap')\n"
        "    print('snap' in dir(bpy.ops.terrain_snap))\n"
        "print(bool(bpy.context.preferences.addons[-1].preferences))\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout.split()) == (0, ["True", "False", "True", "True"])
    assert "Traceback" not in done.stderr


def test_every_operator_has_a_tooltip(addon):
    for name in dir(bpy.ops.terrain_snap):
        operator = getattr(bpy.ops.terrain_snap, name).get_rna_type()
        assert len(operator.description) > 20 and not operator.description.endswith(".")


@pytest.mark.parametrize("preset", ["blender_default", "industry_compatible_data"])
def test_the_shortcuts_are_free_in_blenders_keymaps(preset):
    folder = Path(bpy.utils.system_resource("SCRIPTS"), "presets", "keyconfig", "keymap_data")
    data = bpy.utils.execfile(str(folder / f"{preset}.py"))
    heard_in_object_mode = ("Window", "Screen", "Frames", "Object Mode", "Object Non", "3D View")
    taken = {
        event["type"]
        for name, _, content in data.generate_keymaps(data.Params())
        if name.startswith(heard_in_object_mode)
        for _, event, _ in content["items"]
    }
    assert "TAB" in taken
    assert not taken & {keys["type"] for keys in shortcuts.SHORTCUTS.values()}
