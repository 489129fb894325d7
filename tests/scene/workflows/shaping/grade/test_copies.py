"""A shaped level under an artist's everyday acts: no pad or path is lost or doubled."""

import random
from dataclasses import dataclass, field

import bpy
import numpy as np
import pytest
from pytest import approx

from support.roads import house, shown_vertices, strip
from support.scatter import mixed_assets, scatter_on
from support.scenes import box, grid_object, link, mesh_data, triangles_by_object
from terrain_snap import api

PLOTS = [(-10, -10), (10, -10), (-10, 10), (10, 10)]
FLOOR = 2


def flat(name="Land", **placing):
    return grid_object(name, lambda x, y: 0, samples=(21, 21), **placing)


def pads(land):
    """The plots at which it is raised."""
    x, y, _ = land.location
    heights = api.surface(land).height(*np.add(PLOTS, (x, y)).T)
    return {plot for plot, z in zip(PLOTS, heights, strict=True) if z > FLOOR / 2}


def graded():
    land, home = flat(), house((*PLOTS[0], FLOOR))
    api.grade(home, land)
    return land, home


def duplicate(objects, shift, linked=False):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.ops.object.duplicate(linked=linked)
    copies = list(bpy.context.selected_objects)
    for copy in copies:
        copy.location.x += shift
    return sorted(copies, key=lambda obj: obj.name, reverse=True)


def export_warnings(land, folder):
    return " ".join(api.export_heights(land, folder / "a.npy").warnings)


@pytest.mark.parametrize("shift", [7, 200])
def test_a_terrain_that_is_copied_alone_keeps_its_pad_and_says_so(shift):
    land, home = graded()
    (copy,) = duplicate([land], shift)
    assert "no such thing" in api.snap(box("Crate", (shift, 0, 5)), copy).warnings[0]
    hut = house((shift + 10, 10, FLOOR))
    api.grade(hut, copy)
    api.restore(home)
    assert (pads(land), pads(copy)) == (set(), {PLOTS[0], PLOTS[3]})

    # A house like it in the same place takes the pad over.
    twin = house((shift - 10, -10, FLOOR))
    assert api.snap(twin, copy).counts == {"graded": 1}
    api.restore(twin)
    assert pads(copy) == {PLOTS[3]}


def test_copies_that_a_script_makes_find_each_other():
    land, home = graded()
    copies = [obj.copy() for obj in (land, home)]
    for copy in copies:
        bpy.context.scene.collection.objects.link(copy)
        copy.location.y += 100
    api.restore(copies[1])
    assert (pads(land), pads(copies[0])) == ({PLOTS[0]}, set())


def test_restore_leaves_a_hidden_backup_alone():
    land, home = graded()
    (copy,) = duplicate([land], 0)
    land.hide_set(True)
    api.restore(home)
    assert (pads(land), pads(copy)) == ({PLOTS[0]}, set())


def test_a_house_that_leaves_the_terrain_gets_its_pad_back_when_it_returns():
    land, home = graded()
    for step, expected in ((500, set()), (-500, {PLOTS[0]})):
        home.location.x += step
        api.snap(box(), land)
        assert pads(land) == expected


def test_check_and_export_notice_what_has_moved(tmp_path):
    land, home = graded()
    assert not export_warnings(land, tmp_path)
    for obj in (home, land):
        obj.location.y += 5
        assert '"House" has moved' in export_warnings(land, tmp_path)
        assert '"House" has moved' in api.check(box(), land).warnings[0]
        api.snap(box(), land)
        assert not export_warnings(land, tmp_path)
    for obj in (home, land):
        obj.location.x += 300
    assert not export_warnings(land, tmp_path)


def test_tiles_that_were_graded_together_stay_together(tmp_path):
    south, north, home = flat("South"), flat("North", location=(0, 40, 0)), house((0, 0, FLOOR))

    def seam():
        return shown_vertices(south)[-21:, 2] - shown_vertices(north)[:21, 2]

    api.grade(home, [south, north])
    home.location.y = 20
    api.snap(home, south)
    assert north.modifiers and seam() == approx(0)
    api.restore(north)
    assert '"North"' in export_warnings(south, tmp_path)
    api.snap(box(), south)
    assert seam() == approx(0) and not export_warnings([south, north], tmp_path)
    _, copy = sorted(duplicate([south, home], 200), key=lambda obj: obj.name)
    assert not export_warnings(copy, tmp_path)
    north.location.x += 2
    assert "moved" in export_warnings([south, north], tmp_path)


def test_a_scene_that_a_script_switches_to_after_a_load_keeps_its_pads(tmp_path):
    first = bpy.context.scene
    bpy.context.window.scene = bpy.data.scenes.new("Other")
    graded()
    bpy.context.window.scene = first
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.context.window.scene = bpy.data.scenes["Other"]
    api.snap(bpy.data.objects["House"], bpy.data.objects["Land"])
    assert pads(bpy.data.objects["Land"]) == {PLOTS[0]}


def test_an_appended_helper_is_never_seen(tmp_path, addon):
    path = strip([(x, 0, 5) for x in (-9, 0, 9)])
    api.drape(path, grid_object())
    bpy.data.libraries.write(str(tmp_path / "a.blend"), {path})
    bpy.data.batch_remove(list(bpy.data.objects))
    bpy.ops.wm.append(directory=f"{tmp_path}/a.blend/Object/", filename="Path")
    shown = {name for name, each in triangles_by_object().items() if each.any()}
    assert shown == {"Path"}
    everything = list(bpy.context.scene.objects)
    assert api.snap(everything, flat()).counts == {"draped": 1}
    assert sorted(bpy.context.scene.objects.keys()) == ["Land", "Path"]


def test_a_mesh_that_is_made_from_a_draped_one_is_no_helper():
    land, path = grid_object(), strip([(x, 0, 5) for x in (-9, 0, 9)])
    path.data.uv_layers.new(name="Second")
    api.drape(path, land)
    shown = path.evaluated_get(bpy.context.evaluated_depsgraph_get())
    assert api.drape(link("Baked", bpy.data.meshes.new_from_object(shown)), land).items


@pytest.mark.parametrize("grouping", ["instances", "islands"])
def test_what_was_seated_in_parts_is_checked_and_seated_in_parts(grouping):
    land = grid_object()
    if grouping == "instances":
        many = scatter_on(
            grid_object("Many", lambda x, y: 9, (30, 30)), mixed_assets(), 0.03, False
        )
    else:
        corners = [
            (x + dx, dy, 9) for x in range(-15, 15, 5) for dx, dy in ((0, 0), (1, 0), (0, 1))
        ]
        many = link("Many", mesh_data("Many", corners, np.arange(18).reshape(-1, 3)))
    count = len(api.snap(many, land, grouping=grouping).items)
    land.scale.z = -1
    assert len(api.check(many, land).problems) > count / 2
    api.snap(many, land)
    assert api.check(many, land, grouping=grouping).counts == {"ok": count}
    api.set_rule(many, grouping="hierarchy")
    assert len(api.check(many, land).items) == 1


@dataclass
class Level:
    """What a terrain should show. Objects go by name, since an undo or a load makes them anew."""

    land: str
    houses: dict = field(default_factory=dict)  # by plot; None for a pad with no house of its own
    path: str | None = None
    is_linked: bool = False


class Artist:
    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.folder = folder
        self.count = 0
        land, path = flat(), strip([(x, 0, 5) for x in (-15, 0, 15)], 1)
        self.levels = [Level(land.name, path=path.name)]
        self.build(self.levels[0])
        api.drape(path, land)

    def fresh(self):
        self.count += 1
        return self.count

    def objects(self, level):
        names = filter(None, [level.land, level.path, *level.houses.values()])
        return [bpy.data.objects[name] for name in names]

    def go_to(self, level):
        land = bpy.data.objects[level.land]
        scenes = [each for each in bpy.data.scenes if set(self.objects(level)) <= {*each.objects}]
        bpy.context.window.scene = scenes[0]
        return land

    def label(self, level):
        for obj in self.objects(level):
            obj["was"] = obj.name

    def adopt(self, level, copies, **more):
        names = {obj["was"]: obj.name for obj in copies if "was" in obj}
        houses = {plot: names.get(name) for plot, name in level.houses.items()}
        self.levels.append(Level(names[level.land], houses, names.get(level.path), **more))

    def build(self, level):
        land = self.go_to(level)
        for x, y in [plot for plot in PLOTS if plot not in level.houses][:1]:
            home = house((land.location.x + x, y, FLOOR), f"House {self.fresh()}")
            api.grade(home, land)
            level.houses[x, y] = home.name

    def duplicate(self, level, alone=False):
        self.label(level)
        chosen = self.objects(level)[: 1 if alone else None]
        shift = 100 * self.fresh() - chosen[0].location.x
        self.adopt(level, duplicate(chosen, shift, linked=self.random.random() < 0.5))
        if alone:  # until it is graded again, a deleted house of the original's takes its pad
            self.build(self.levels[-1])

    def duplicate_alone(self, level):
        if len(level.houses) < len(PLOTS):
            self.duplicate(level, alone=True)

    def copy_the_scene(self, level):
        here = [each for each in self.levels if each.land in bpy.context.scene.objects]
        if len(here) > 2 or any(each.is_linked for each in here):
            return
        for each in here:
            self.label(each)
        bpy.ops.scene.new(type="FULL_COPY")
        for each in here:
            self.adopt(each, bpy.context.scene.objects)

    def regrade_in_another_scene(self, level):
        night = bpy.data.scenes.new("Zenith")
        land = bpy.data.objects[level.land]
        night.collection.objects.link(land)
        bpy.context.window.scene = night
        hut = box("Hut", (land.location.x, 17, 0.5))
        api.grade(hut, land)
        api.restore(hut)
        bpy.data.objects.remove(hut)
        self.go_to(level)
        bpy.data.scenes.remove(night)

    def rename(self, level):
        def renamed(name):
            obj = bpy.data.objects[name]
            obj.name = f"{self.random.choice('AZ')} {self.fresh()}"
            return obj.name

        level.land = renamed(level.land)
        level.houses = {plot: name and renamed(name) for plot, name in level.houses.items()}

    def bring_in(self, level, link=False):
        if link:  # nothing can bring it up to date later
            self.snap_and_look(level)
        self.label(level)
        file = self.folder / f"{self.fresh()}.blend"
        objects = self.objects(level)
        for obj in objects:
            obj.name += "!" * link  # a linked object may have the very name of a local one
        bpy.data.libraries.write(str(file), set(objects))
        files = [{"name": obj.name} for obj in objects]
        for obj in objects:
            obj.name = obj["was"]
        bpy.context.window.scene = bpy.data.scenes.new("Other")
        (bpy.ops.wm.link if link else bpy.ops.wm.append)(directory=f"{file}/Object/", files=files)
        self.adopt(level, bpy.context.scene.objects, is_linked=link)

    def link_in(self, level):
        if not any(each.is_linked for each in self.levels):
            self.bring_in(level, link=True)

    def delete(self, level):
        for plot in [plot for plot, name in level.houses.items() if name][:1]:
            home = bpy.data.objects[level.houses.pop(plot)]
            if self.random.random() < 0.5:
                bpy.data.objects.remove(home)
            else:
                home.users_collection[0].objects.unlink(home)

    def undo(self, level):
        bpy.ops.ed.undo_push()
        api.restore(self.objects(level))
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()

    def save_and_load(self, level):
        bpy.ops.wm.save_as_mainfile(filepath=str(self.folder / "level.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(self.folder / "level.blend"))

    def snap_and_look(self, level):
        land = self.go_to(level)
        api.snap(self.objects(level)[1:], land)
        assert pads(land) == level.houses.keys(), level
        if level.path:
            x, y, z = shown_vertices(bpy.data.objects[level.path]).T
            assert z - api.surface(land).height(x, y) == approx(0.01, abs=2e-3)
        known = {obj for each in self.levels for obj in self.objects(each)}
        assert set(bpy.context.scene.objects) <= known


ACTS = (
    *("build", "duplicate", "duplicate_alone", "copy_the_scene", "regrade_in_another_scene"),
    *("rename", "bring_in", "link_in", "delete", "undo", "save_and_load"),
)


@pytest.mark.parametrize("seed", range(4))
def test_random_acts_lose_and_double_nothing(seed, tmp_path):
    artist = Artist(seed, tmp_path)
    for act in artist.random.sample(ACTS, len(ACTS)):
        level = artist.random.choice([each for each in artist.levels if not each.is_linked])
        artist.go_to(level)
        getattr(artist, act)(level)
        artist.snap_and_look(artist.random.choice(artist.levels))
    for level in artist.levels:
        artist.snap_and_look(level)
