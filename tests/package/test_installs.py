import json
import os
import platform
import shutil
import sys
import zipfile

import numpy as np
import pytest
from PIL import Image

from support.command import NAMES, crate_height, files_in, level, run
from support.installing import ROOT, build_zip, install_extension

DEMO_FILES = ["before-after.png", "demo.blend", "heights.png", "heights.png.json"]
DEMO_FILES += ["start.blend", "valley.png", "valley.png.json"]
ENABLE_TWICE = """
import bpy, sys
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default")
for _ in range(2):
    bpy.ops.preferences.addon_disable(module="bl_ext.user_default.terrain_snap")
    assert not hasattr(bpy.context.scene, "terrain_snap")
    bpy.ops.preferences.addon_enable(module="bl_ext.user_default.terrain_snap")
assert "terrain_snap" not in sys.modules
print("contact", bpy.context.scene.terrain_snap.contact)
"""
IMPORT_TIFF = """
import bpy, os
bpy.ops.terrain_snap.import_heights(filepath=os.path.abspath("dem.tif"), to_origin=True)
assert bpy.context.object.location.length == 0
bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("dem.blend"))
"""
PRESS_END = """
import bpy, sys
bpy.ops.extensions.package_install_files(filepath=sys.argv[-1], repo="user_default")
bpy.ops.mesh.primitive_plane_add(size=10, location=(0, 0, -5))
bpy.context.object.select_set(False)
bpy.data.objects["Cube"].select_set(True)
bpy.ops.terrain_snap.snap()
print("height", round(bpy.data.objects["Cube"].location.z, 3))
"""


def test_a_plain_zip_of_the_repository_installs_in_a_real_blender(tmp_path, blender):
    """As a code host makes it: every file, in one folder that is named after the branch."""
    archive = tmp_path / "terrain-snap-main.zip"
    flags = ["--prefix=terrain-snap-main/", "--output", archive]
    assert run("-C", ROOT, "archive", *flags, "HEAD", command=["git"]).returncode == 0
    (tmp_path / "user").mkdir()
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "user")}
    flags = ["-b", "--python-exit-code", "1", "--python-expr", PRESS_END, "--", archive]
    done = run(*flags, command=[blender], env=environment, cwd=tmp_path)
    assert (done.returncode, "height -4.0" in done.stdout) == (0, True), done.stdout + done.stderr


def test_the_zip_holds_the_product_alone_and_enables_twice(tmp_path):
    archive = build_zip(tmp_path)
    names = [name for name in zipfile.ZipFile(archive).namelist() if not name.endswith("/")]
    packages = {name.split("/")[0] for name in names if name.endswith(".py") and "/" in name}
    assert packages == {"cli", "core", "demo", "operators", "scene", "ui"}
    others = {name for name in names if not name.endswith((".py", ".dat", ".tsv.xz"))}
    assert others == {"LICENSE", "README.md", "blender_manifest.toml"}
    (tmp_path / "user").mkdir()
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path / "user")}
    done = run("-P", "-c", ENABLE_TWICE, archive, command=[sys.executable], env=environment)
    assert (done.returncode, "contact REST" in done.stdout) == (0, True)


def test_the_extension_runs_the_commands_in_a_real_blender(tmp_path, blender):
    inside = {"env": install_extension(blender, tmp_path), "cwd": tmp_path}
    inside["command"] = [blender, "-c", "terrain_snap"]
    assert run("demo", "demo", **inside).returncode == 0
    assert files_in(tmp_path / "demo") == DEMO_FILES
    assert Image.open(tmp_path / "demo" / "before-after.png").size == (1608, 520)

    # The level comes from this bpy, which may be the newer of the two.
    level(tmp_path / "level.blend")
    flags = ["level.blend", *NAMES, "--allow-newer", "--align", "0.5"]
    assert run("check", *flags, **inside).returncode == 1
    assert run("snap", *flags, "-o", "a.blend", "--report", "a.json", **inside).returncode == 0
    assert run("snap", *flags, "-o", "b.blend", "--report", "b.json", cwd=tmp_path).returncode == 0
    first, second = (json.loads((tmp_path / f"{k}.json").read_text())["items"] for k in "ab")
    assert (first, crate_height(tmp_path / "a.blend")) == (second, 2)
    (tmp_path / "points.csv").write_text("x,y\n1,1\n")
    done = run("height", "a.blend", "points.csv", "--terrain", "Ground", **inside)
    assert "\n1,1,2" in done.stdout
    assert run("snap", **inside).returncode == 2
    assert run("convert", "demo/heights.png", "heights.asc", **inside).returncode == 0
    done = run("convert", "heights.asc", "heights.tif", **inside)
    assert (done.returncode, "the zip that tools/build_zip.py" in done.stderr) == (2, True)


@pytest.mark.skipif(platform.machine() != "x86_64" or sys.platform != "linux", reason="its zip")
def test_the_bundled_zip_reads_and_writes_tiff_in_a_real_blender(tmp_path, blender):
    gdal = pytest.importorskip("rasterio")
    pytest.importorskip("pip")
    heights = np.random.default_rng(0).uniform(0, 50, (40, 50))
    form = {"width": 50, "height": 40, "count": 1, "dtype": "float64", "crs": "EPSG:32611"}
    place = gdal.Affine(2, 0, 556440, 0, -2, 5394932)
    packing = {"compress": "zstd", "predictor": 3, "tiled": True}
    with gdal.open(tmp_path / "dem.tif", "w", transform=place, **form, **packing) as raster:
        raster.write(heights, 1)
    inside = {"env": install_extension(blender, tmp_path, "linux-x64"), "cwd": tmp_path}
    inside["command"] = [blender]
    done = run("-b", "--python-exit-code", "1", "--python-expr", IMPORT_TIFF, **inside)
    assert done.returncode == 0, done.stdout + done.stderr
    for name in ("out.tif", "again.tif"):  # a worker must leave the wheels installed
        done = run("-c", "terrain_snap", "export", "dem.blend", "-o", name, **inside)
        assert done.returncode == 0, done.stdout + done.stderr
    with gdal.open(tmp_path / "again.tif") as raster:
        assert (raster.crs.to_epsg(), raster.transform) == (32611, place)
        np.testing.assert_array_equal(raster.read(1), heights.astype(np.float32))


@pytest.mark.skipif(
    not os.environ.get("TERRAIN_SNAP_LONG_TESTS"), reason="set TERRAIN_SNAP_LONG_TESTS to run it"
)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_install_outside_the_checkout(tmp_path, source):
    uv, home = [shutil.which("uv") or pytest.skip("needs uv")], tmp_path / "environment"
    assert run("clone", ROOT, tmp_path / "clone", command=["git"]).returncode == 0
    address = f"git+{(tmp_path / 'clone').as_uri()}"
    if source == "wheel":
        assert (
            run("build", "--wheel", "-o", tmp_path, tmp_path / "clone", command=uv).returncode == 0
        )
        address = next(tmp_path.glob("*.whl")).as_uri()
    assert run("venv", "--python", sys.executable, home, command=uv).returncode == 0
    script = [home / "bin" / "terrain-snap"]
    for requirement, status in (("terrain-snap", 2), ("terrain-snap[blender]", 0)):
        done = run("pip", "install", "--python", home, f"{requirement} @ {address}", command=uv)
        assert done.returncode == 0, done.stderr
        done = run("demo", "demo", "--draft", command=script, cwd=tmp_path)
        assert (done.returncode, "install the bpy package" in done.stderr) == (status, status == 2)
    assert files_in(tmp_path / "demo") == DEMO_FILES
