import bpy
import pytest

import terrain_snap


@pytest.fixture(autouse=True)
def fresh_scene():
    bpy.ops.wm.read_homefile(use_factory_startup=True, use_empty=True)


@pytest.fixture
def addon(fresh_scene):
    terrain_snap.register()
    yield
    terrain_snap.unregister()
