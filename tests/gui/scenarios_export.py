"""What `test_table_window.py` plays in a real Blender."""

import threading

import bpy

from gui.dialogs import confirm_dialog, open_dialog
from gui.window import addon_module
from support.scenes import box, grid_object

EXPORT = "TERRAIN_SNAP_OT_export_heights"


def _level(window):
    bpy.data.batch_remove(list(bpy.data.objects))
    terrain = bpy.context.scene.terrain_snap.terrain_object = grid_object(samples=(101, 101))
    props = [box(f"Crate {k}", (3 * k - 15, 2 * k - 9, 10)) for k in range(10)]
    addon_module("api").snap(props, terrain)
    for prop in props:
        prop.select_set(True)
    yield from window.look((0, 0, 0), 55)
    yield from window.open_panels("Heightmap")
    yield from window.show_tab()


def export_cancel_and_import(window, folder):
    operators, out = bpy.ops.terrain_snap, folder / "out"
    out.mkdir()
    yield from _level(window)

    options = {"filepath": str(out / "hills"), "preset": "UNITY", "use_resolution": True}
    plans = []
    dialog = addon_module("operators.table_export")
    planned_layout = dialog.planned_layout
    dialog.planned_layout = lambda *given: plans.append(planned_layout(*given)) or plans[-1]
    yield from open_dialog(window, operators.export_heights, resolution=(33, 33), **options)
    assert (plans[-1].tiles[0].size, plans[-1].spacing) == ((33, 33), (1.25, 1.25))
    yield from confirm_dialog(window)
    yield from window.until(operators.copy_engine_numbers.poll, "the export ends")
    assert sorted(path.name for path in out.iterdir()) == ["hills.raw", "hills.raw.json"]
    assert (out / "hills.raw").stat().st_size == 2 * 33 * 33
    operators.copy_engine_numbers(field="size")
    assert bpy.context.window_manager.clipboard.startswith("Vector3(40,")

    options |= {"filepath": str(out / "large.csv"), "preset": "AUTO"}
    yield from open_dialog(window, operators.export_heights, resolution=(4097, 4097), **options)
    yield from confirm_dialog(window)
    yield from window.until(lambda: len(list(out.iterdir())) == 3, "a draft is being written")
    assert threading.active_count() == 1, "no thread is alive while Blender draws"
    yield from window.move(*window.pixel_of((0, 0, 0)))
    yield from window.press("ESC")
    yield from window.until(lambda: not window.is_running(EXPORT), "it stops")
    assert len(list(out.iterdir())) == 2

    crate = bpy.data.objects["Crate 0"]
    bpy.context.view_layer.objects.active = crate
    bpy.context.scene.terrain_snap.auto = True
    crate.location.z += 3  # which it keeps, as the dialog obeys Auto
    options = {"filepath": str(folder / "level"), "preset": "UNREAL", "use_resolution": False}
    yield from open_dialog(window, operators.export_heights, use_placements=True, **options)
    yield from confirm_dialog(window)
    yield from window.until((folder / "level.props.glb").exists, "the props are written")
    assert (len(bpy.data.objects), bpy.context.object) == (11, crate)
    assert "off their seats" not in bpy.context.window_manager.terrain_snap_last_export

    yield from open_dialog(window, operators.import_heights, filepath=str(out / "hills.raw"))
    yield from confirm_dialog(window)
    yield from window.until(lambda: "hills" in bpy.data.objects, "the table is imported")
    assert tuple(bpy.data.objects["hills"].dimensions[:2]) == (40, 40)
