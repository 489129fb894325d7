"""Scenarios for Drape and Grade."""

import bpy

from gui.interface import bare_level, gap, select, take_a_brush
from gui.window import addon_module
from support.hamlet import hamlet, hillside
from support.roads import curve, facing, gaps, house, strip, winding
from support.scenes import grid_object, world_triangles

DRAPE = "TERRAIN_SNAP_OT_drape"


def _is_near(name, offset):
    objects = bpy.data.objects
    underside = facing(objects[name], -1 if name == "House" else 1)
    found = gaps(underside, world_triangles(objects["Terrain"]))
    return max(abs(each - offset) for each in found) < 2e-3


def _redo(window, **options):
    yield from window.press("F9")  # draws the redo panel
    yield from window.idle()
    yield from window.press("ESC")
    with window.in_view():
        for name, value in options.items():
            setattr(bpy.context.active_operator, name, value)
        bpy.ops.ed.undo_redo("EXEC_DEFAULT", True)
    yield from window.idle()


def drape_and_grade_have_redo_panels_and_one_undo_step(window, folder):
    yield from bare_level(window)
    yield from window.show_tab()
    yield from window.open_panels("Roads and Plots", "Rules")
    strip(winding(z=5))
    select(house((0, 10, 2)))
    yield from window.remember()
    yield from window.hover((0, 0, 0))
    with window.in_view():
        bpy.ops.terrain_snap.grade("EXEC_DEFAULT", True)
    assert _is_near("House", 0) and bpy.data.objects["House"].location.z == 2
    yield from _redo(window, balance=True, margin=2)
    assert _is_near("House", 0) and bpy.data.objects["House"].location.z < 1.9

    select(bpy.data.objects["Path"])
    yield from window.remember()
    with window.in_view():
        bpy.ops.terrain_snap.drape("EXEC_DEFAULT", True)
    yield from _redo(window, offset=0.1)
    assert _is_near("Path", 0.1)
    yield from window.press("Z", ctrl=True)
    assert gap("Path") > 0.5 and _is_near("House", 0)


def follow_grades_and_drapes_again_after_a_sculpt_stroke(window, folder):
    terrain = yield from bare_level(window, grid_object(height=lambda x, y: 0))
    select(house((0, 4, 0.5), heading=0))
    with window.in_view():
        bpy.ops.terrain_snap.grade()
        select(strip(winding(sway=0), 2))
        bpy.ops.terrain_snap.drape()
    bpy.context.scene.terrain_snap.follow = True
    select(terrain)
    yield from window.look((0, 0, 0), 20, tilt=10)
    yield from window.remember()
    yield from window.idle()
    with window.in_view():
        bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode="SCULPT")
    yield from take_a_brush(window)
    yield from window.hover((-1, 1, 0))
    window.send("LEFTMOUSE", "PRESS")
    for x in (-0.5, 0, 0.5, 1, 0.5, 0, -0.5, 0, 0.5):
        yield from window.hover((x, 1, 0))
    window.send("LEFTMOUSE", "RELEASE")

    def path_top():
        return world_triangles(bpy.data.objects["Path"])[..., 2].max()

    before = path_top()
    yield from window.until(lambda: path_top() > before + 0.005, "the path rises")
    assert _is_near("House", 0) and _is_near("Path", 0.01)
    updates = []
    bpy.app.handlers.depsgraph_update_post.append(lambda *_: updates.append(None))
    yield from window.idle()
    assert not updates, "it does not loop"
    yield from window.press("Z", ctrl=True)
    yield from window.until(lambda: abs(path_top() - before) < 1e-4, "an undo takes it all back")
    assert _is_near("House", 0)


def long_work_goes_on_in_steps_and_esc_takes_it_back(window, folder):
    yield from bare_level(window)
    paths = [strip([(x, y / 10, 5) for x in range(-15, 16, 5)], 0.05) for y in range(-150, 150)]
    long_work = addon_module("operators.long_work")
    long_work._PATIENT_SECONDS = long_work._TURN_SECONDS = 0
    select(*paths)
    yield from window.hover((0, 0, 0))
    with window.in_view():
        assert bpy.ops.terrain_snap.drape("INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}
    yield from window.until(lambda: any(path.modifiers for path in paths), "some are draped")
    yield from window.press("ESC")
    assert not window.is_running(DRAPE) and not any(path.modifiers for path in paths)

    select(*paths[:3])
    yield from window.remember()
    with window.in_view():
        bpy.ops.terrain_snap.drape("INVOKE_DEFAULT", True)
    yield from window.until(lambda: not window.is_running(DRAPE), "it ends")
    assert _is_near("Path", 0.01)
    yield from _redo(window, offset=0.1)
    assert _is_near("Path", 0.1)
    yield from window.press("Z", ctrl=True)
    assert not bpy.data.objects["Path"].modifiers


def the_first_press_of_grade_is_right(window, folder):
    yield from bare_level(window)
    bpy.data.objects.remove(bpy.data.objects["Terrain"])
    terrain, roads, houses, _ = hamlet()
    bpy.context.scene.terrain_snap.terrain_object = terrain
    kept = house((-50, -40, hillside(-50, -40) + 0.5), "Kept")
    track = curve([(-60, 40, -20), (-30, 50, -20)], "Track")
    select(*roads, *houses, kept, track)
    yield from window.remember()
    yield from window.hover((0, 0, 0))
    with window.in_view():
        bpy.ops.terrain_snap.grade("INVOKE_DEFAULT", True)
    yield from window.until(lambda: not window.is_running("TERRAIN_SNAP_OT_grade"), "it ends")
    with window.in_view():
        pressed = bpy.context.active_operator
    assert pressed.balance and pressed.use_max_gradient and pressed.use_width and pressed.clear
    assert all(abs(each.location.z - hillside(*each.location.xy)) < 2.5 for each in houses)
    assert abs(kept.location.z - hillside(-50, -40) - 0.5) < 1e-5
    report = addon_module("api").check([*roads, *houses, kept, track], terrain)
    assert report.counts == {"ok": 9}, report
    yield from _redo(window, balance=False)
    assert bpy.data.objects["West"].location.z == 30
