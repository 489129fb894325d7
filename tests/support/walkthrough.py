"""The steps of docs/walkthrough.md, as the operators that its buttons run.

A script gets Auto only by asking, so each call asks. They need the add-on, and no window.
"""

import math

import bpy
from mathutils import Vector

tools = bpy.ops.terrain_snap
HOUSE = "House.001"  # it gets the sign, and the mound under it
MOUND_HEIGHT = 1.2
MOUND_RADIUS = 9


def select(*names):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj.name in names)


def findings():
    return bpy.context.window_manager.terrain_snap.findings


def import_the_ground(folder):
    tools.import_heights(filepath=str(folder / "valley.png"))


def grade_and_drape():
    select("Road", "Villa")
    tools.grade(bank=math.radians(45), margin=0.5)
    select("Path")
    tools.drape()


def find_the_balloon():
    tools.check(scope="ALL", auto=True)
    findings().active = 0


def accept_it_and_seat_the_rest():
    tools.accept_findings(scope="ACTIVE")
    select(*bpy.context.scene.objects.keys())
    tools.snap(auto=True)


def slide_the_sign():
    house = bpy.data.objects[HOUSE].matrix_world
    select("Sign")
    front = house.to_3x3() @ Vector((0, -1, 0))
    tools.slide(location=house @ Vector((0, -2.2, 2)), normal=front, auto=True)


def raise_a_mound():
    """In place of a sculpt stroke."""
    ground, middle = bpy.data.objects["valley"].data, bpy.data.objects[HOUSE].location.xy
    for vertex in ground.vertices:
        share = max(0, 1 - (math.dist(vertex.co.xy, middle) / MOUND_RADIUS) ** 2) ** 2
        vertex.co.z += MOUND_HEIGHT * share
    ground.update()
    bpy.context.view_layer.update()


def export(folder):
    select()
    boxes = {"use_placements": True, "map_slope": True, "map_graded": True}
    tools.export_heights(
        filepath=str(folder / "level.png"), preset="UNREAL", contact="AUTO", **boxes
    )


def play(folder, tick):
    """`tick` stands for the add-on's timer, which runs only in a window."""
    bpy.ops.wm.open_mainfile(filepath=str(folder / "start.blend"))
    import_the_ground(folder)
    grade_and_drape()
    find_the_balloon()
    accept_it_and_seat_the_rest()
    slide_the_sign()
    bpy.context.scene.terrain_snap.follow = True
    tick()
    raise_a_mound()
    for _ in range(4):
        tick()
    tools.check(scope="ALL", auto=True)
    assert not findings().entries, findings().summary
    export(folder)
