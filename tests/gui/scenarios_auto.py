"""Scenarios under Auto, in a yard that has no rules."""

import bpy
import numpy as np

from gui.interface import channels, gap, select, take_a_brush
from gui.window import addon_module
from support.scenes import box, grid_object, world_triangles

WALL = -2.0  # the y of the house's front
EAVES = 3.0  # the height of the porch's underside


def _yard(window):
    """All of it is right: a house with a porch and a sign, a crate with a cup, a tree, a rock."""
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.context.scene.terrain_snap.auto = True
    terrain = grid_object(height=lambda x, y: 0, samples=(81, 81))
    box("House", (0, 0, 0), low=(-3, WALL, 0), high=(3, 2, 4))
    box("Porch", (2, WALL, EAVES), low=(-1, -1.5, 0), high=(1, 0, 0.1))
    box("Sign", (-1, WALL, 2), low=(-0.5, -0.1, 0), high=(0.5, 0, 0.5))
    box("Crate", (-2, -4, 0), low=(-0.4, -0.4, 0), high=(0.4, 0.4, 0.6))
    box("Cup", (-2, -4, 0.6), low=(-0.1, -0.1, 0), high=(0.1, 0.1, 0.15))
    box("Tree", (-4.5, -3, 0), low=(-0.2, -0.2, 0), high=(0.2, 0.2, 5))
    box("Rock", (9, -6, -0.3))
    yield from window.look((0, -2, 1), 22, tilt=65, turn=0)
    yield from window.show_tab()
    return terrain


def _place(name):
    return np.array(bpy.data.objects[name].location)


def _bounds(name):
    corners = world_triangles(bpy.data.objects[name]).reshape(-1, 3)
    return corners.min(0), corners.max(0)


def _is_near(actual, expected, within=0.005):
    return np.allclose(actual, expected, rtol=0, atol=within)


def _finish(window):
    yield from window.until(lambda: not window.native.modal_operators, "the work is done")
    yield from window.settle()


def _press_end(window):
    yield from window.hover((0, -8, 0))
    yield from window.press("END")
    yield from _finish(window)


def _push(window, operator, **options):
    """As its button does."""
    with window.in_view():
        operator("INVOKE_DEFAULT", True, **options)
    yield from _finish(window)


def _adjust_last_operation(window, **options):
    for name, value in options.items():
        setattr(bpy.context.window_manager.operators[-1], name, value)
    with window.in_view():
        bpy.ops.ed.undo_redo("EXEC_DEFAULT", True)
    yield from window.settle()


def _status_lines():
    """A list that gains what the operators report."""
    lines = []
    base = addon_module("operators.base")
    headline = base.headline
    base.headline = lambda *arguments: lines.append(headline(*arguments)) or lines[-1]
    return lines


def select_all_and_end_needs_no_terrain(window, folder):
    yield from _yard(window)
    box("Barrel", (5, -6, 3))
    right = ("Terrain", "House", "Porch", "Sign", "Crate", "Cup", "Tree", "Rock")
    start, lines = channels(*right), _status_lines()
    yield from window.remember()
    yield from window.hover((0, -8, 0))
    yield from window.press("A")
    yield from _press_end(window)
    assert abs(gap("Barrel")) < 2e-3 and channels(*right) == start
    assert lines[-1].startswith("1 placed; 8 stay: ") and "2 are on walls" in lines[-1], lines

    yield from window.press("F9")  # draws the redo panel
    yield from window.press("ESC")
    yield from _adjust_last_operation(window, keep_held=False)
    assert abs(gap("Rock")) < 2e-3
    yield from _adjust_last_operation(window, keep_held=True)
    assert channels(*right) == start
    yield from window.press("Z", ctrl=True)
    assert _place("Barrel")[2] == 3

    select(bpy.data.objects["Sign"])
    yield from window.remember()
    yield from _press_end(window)
    assert abs(gap("Sign")) < 2e-3, "with one prop selected, the key drops it"
    yield from _adjust_last_operation(window, auto=False)
    assert not bpy.context.scene.terrain_snap.auto, "the sidebar follows the redo panel"


def escape_takes_a_long_snap_back(window, folder):
    yield from _yard(window)
    addon_module("operators.long_work")._PATIENT_SECONDS = 0
    addon_module("operators.long_work")._TURN_SECONDS = 0
    names = [box("Barrel", (5, -6 + 0.3 * k, 3 + 1.5 * k)).name for k in range(8)]
    start = channels(*names)
    select(*bpy.data.objects)
    yield from window.hover((0, -8, 0))
    window.send("END", "PRESS")
    yield from window.until(lambda: window.is_running("TERRAIN_SNAP_OT_snap"), "it shows progress")
    yield from window.press("ESC")
    assert channels(*names) == start and not window.native.modal_operators


def findings_are_accepted_and_rules_are_one_click(window, folder):
    yield from _yard(window)
    for number in range(3):
        box(f"Coin{number}", (4 + 2 * number, -9, 1 + number))
    tools, findings = bpy.ops.terrain_snap, bpy.context.window_manager.terrain_snap.findings
    yield from window.open_panels("Check", "Rules")
    yield from _push(window, tools.check, scope="ALL")
    assert [each.name for each in findings.entries] == ["Coin2", "Coin1", "Coin0"]
    with window.in_view("UI"):
        findings.active = 1  # as a click on the row does
    yield from _push(window, tools.accept_findings, scope="ACTIVE")
    assert [each.name for each in findings.entries] == ["Coin2", "Coin0"]
    yield from _push(window, tools.accept_findings, scope="ALL")
    yield from _push(window, tools.check, scope="ALL")
    assert not findings.entries

    for name, kind in (("Coin0", "SETTLE"), ("Coin1", "FIXED")):
        select(bpy.data.objects[name])
        yield from _push(window, tools.quick_rule, kind=kind)
    select(*bpy.data.objects)
    yield from _push(window, tools.snap)
    assert _is_near([_place(f"Coin{number}")[2] for number in range(3)], (0, 2, 3))


def slide_goes_over_floor_wall_and_ceiling(window, folder):
    yield from _yard(window)
    select(bpy.data.objects["Crate"])
    start = channels("Crate", "Cup")
    yield from window.remember()
    yield from window.hover((0, -8, 0))
    yield from window.press("END", shift=True)
    yield from window.hover((4, -7, 0))
    assert _is_near(_place("Crate"), (4, -7, 0), 0.1)
    assert _is_near(_place("Cup") - _place("Crate"), (0, 0, 0.6)), "what it holds goes along"
    yield from window.hover((0.2, WALL, 1.2))
    low, high = _bounds("Crate")
    assert _is_near(high[1], WALL) and low[2] > 0.4
    assert _is_near(_place("Cup") - _place("Crate"), (0, 0, 0.6))
    yield from window.press("ESC")
    assert channels("Crate", "Cup") == start

    yield from window.press("END", shift=True)
    yield from window.press("RET")
    assert channels("Crate", "Cup") == start and not window.native.modal_operators

    select(bpy.data.objects["Cup"])
    yield from window.look((2, WALL, 2.5), 5, tilt=110, turn=0)
    yield from window.hover((2, WALL, 2))
    yield from window.press("END", shift=True)
    yield from window.hover((2, WALL - 0.8, EAVES))
    yield from window.press("LEFTMOUSE")
    assert _is_near(_bounds("Cup")[1][2], EAVES) and not window.native.modal_operators


def slide_settles_when_it_is_confirmed(window, folder):
    yield from _yard(window)
    select(box("Plank", (5, -9, 0), low=(-0.6, -0.2, 0), high=(0.6, 0.2, 0.06)))
    yield from window.remember()
    yield from window.hover((0, -8, 0))
    yield from window.press("END", shift=True)
    yield from window.hover((-1.35, -4.2, 0))  # its end is over the crate
    yield from window.press("LEFTMOUSE")
    assert abs(gap("Plank")) < 5e-3, "it does not hang from its end"
    yield from _push(window, bpy.ops.terrain_snap.check, scope="SELECTED", contact="SETTLE")
    assert not bpy.context.window_manager.terrain_snap.findings.entries
    yield from window.press("Z", ctrl=True)
    assert _is_near(_place("Plank"), (5, -9, 0))


def the_menu_snaps_to_a_wall_and_a_ceiling(window, folder):
    yield from _yard(window)
    lamp = box("Lamp", (2, WALL - 0.8, 1.5), low=(-0.2, -0.1, 0), high=(0.2, 0.1, 0.3))
    lamp.rotation_euler.z = 0.4
    select(lamp)
    yield from window.hover((0, -8, 0))
    for entry in ("THREE", "TWO"):  # Snap to Ceiling, then Snap to Wall
        with window.in_view():
            bpy.ops.wm.call_menu(name="TERRAIN_SNAP_MT_object")
        yield from window.settle()
        yield from window.press(entry)
        yield from _finish(window)
        assert _is_near(_bounds("Lamp")[1][2], EAVES)
    low, high = _bounds("Lamp")
    assert _is_near((low[1], high[1]), (WALL - 0.2, WALL)), "its back is flat on the wall"


def a_level_with_no_rules_follows_a_sculpt_stroke(window, folder):
    terrain = yield from _yard(window)
    settings = bpy.context.scene.terrain_snap
    settings.terrain_object, settings.follow = terrain, True
    names = ("House", "Sign", "Crate", "Cup", "Tree", "Rock")

    def places():
        return np.array([_place(name) for name in names])

    start, poses = places(), channels(*names)
    select(terrain)
    yield from window.look((0, -2, 0), 22, tilt=10, turn=0)
    yield from window.remember()
    with window.in_view():
        bpy.ops.object.mode_set("EXEC_DEFAULT", True, mode="SCULPT")
    yield from take_a_brush(window)
    bpy.context.tool_settings.unified_paint_settings.size = 330
    bpy.context.tool_settings.sculpt.brush.strength = 0.5
    yield from window.hover((-2, -2, 0))
    window.send("LEFTMOUSE", "PRESS")
    for x in (-1, 0, 1, 0, -1, -2):
        yield from window.hover((x, -1, 0))
    window.send("LEFTMOUSE", "RELEASE")
    yield from window.until(lambda: _place("House")[2] > 0.05, "the house rises")
    risen = channels(*names)
    house, sign, crate, cup, tree, rock = places() - start
    assert _is_near(sign, house) and min(crate[2], cup[2], tree[2]) > 0.05 and not rock.any()

    yield from window.press("Z", ctrl=True)
    yield from window.until(lambda: channels(*names) == poses, "one undo takes all back")
    yield from window.press("Z", ctrl=True, shift=True)
    yield from window.until(lambda: channels(*names) == risen, "redo is still there")
    with window.in_view():
        bpy.ops.object.mode_set(mode="OBJECT")
    assert abs(gap("Crate")) < 5e-3 and -0.3 < gap("Tree") < 0
    assert bpy.data.objects["Tree"].rotation_euler[:] == (0, 0, 0)
