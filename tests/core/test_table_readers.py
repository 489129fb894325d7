"""Exports as other programs read them: GDAL, OpenEXR, pillow, gcc, pybullet and MuJoCo."""

import shutil
import subprocess

import numpy as np
import pytest

from support.tables import export, exr_channels, mid_cell_points, picture, rough_grid, sidecar
from terrain_snap.core import Grid, read_table


@pytest.mark.parametrize("spacing", [(2, 2), (1.5, 0.5)])
@pytest.mark.parametrize(("suffix", "holes"), [(".asc", [(2, 3)]), (".xyz", [])])
def test_gdal(tmp_path, suffix, holes, spacing):
    grid = rough_grid(origin=(556440.5, 5394932.25), spacing=spacing, holes=holes)
    report = export(grid, tmp_path / f"a{suffix}")
    with pytest.importorskip("rasterio").open(report.path) as raster:
        heights = raster.read(1, masked=True).filled(np.nan)
        north_west, south_east = raster.xy(0, 0), raster.xy(8, 12)
    np.testing.assert_allclose(heights[::-1], grid.heights, atol=1e-6)
    corners = [(grid.xs[0], grid.ys[-1]), (grid.xs[-1], grid.ys[0])]
    np.testing.assert_allclose([north_west, south_east], corners, rtol=0, atol=1e-6)
    assert ("ArcGIS" in str(report)) == (suffix == ".asc" and spacing != (2, 2))


@pytest.mark.parametrize("size", [(13, 9), (700, 400)])
def test_openexr(tmp_path, size):
    grid = rough_grid(*size, holes=[(2, 3)])
    channels = exr_channels(export(grid, tmp_path / "a.exr").path)
    assert set(channels) == set("RGB")
    for pixels in channels.values():
        np.testing.assert_array_equal(pixels[::-1], grid.heights.astype(np.float32))


@pytest.mark.parametrize(("sample_type", "full"), [("uint16", 65535), ("uint8", 255)])
def test_pillow(tmp_path, sample_type, full):
    grid = rough_grid(700, 400)
    pixels = picture(export(grid, tmp_path / "a.png", sample_type=sample_type).path)
    low, high = sidecar(tmp_path / "a.png")["height_range"]
    assert (pixels.min(), pixels.max()) == (0, full)
    gaps = low + pixels[::-1] / full * (high - low) - grid.heights
    assert abs(gaps).max() <= (high - low) / full * 0.50001


@pytest.mark.parametrize("sample_type", ["float32", "uint16", "uint8"])
def test_gcc(tmp_path, sample_type):
    if not shutil.which("gcc"):
        pytest.skip("needs gcc")
    grid = rough_grid(holes=[(2, 3)] * (sample_type == "float32"))
    report = export(grid, tmp_path / "2 hills; é #x.h", sample_type=sample_type)
    report.path.rename(tmp_path / "table.h")
    program = """
        #include <stdio.h>
        #include "table.h"
        #include "table.h"
        int main(void) {
            for (int row = 0; row < T_ROWS; row++)
                for (int column = 0; column < T_COLUMNS; column++)
                    printf("%.17g %.17g %.17g\\n",
                        T_ORIGIN_X + column * T_SPACING_X, T_ORIGIN_Y + row * T_SPACING_Y,
                        T_HEIGHT_OFFSET + T_HEIGHT_SCALE * terrain_2_hills_x_heights[row][column]);
            return 0;
        }
    """.replace(" T_", " TERRAIN_2_HILLS_X_")
    (tmp_path / "main.c").write_text(program)
    command = [
        "gcc",
        "-std=c99",
        "-Wall",
        "-Wextra",
        "-pedantic",
        "-Werror",
        "main.c",
        "-o",
        "main",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=60)
    printed = subprocess.check_output([tmp_path / "main"], text=True, timeout=60)
    expected = np.dstack([*np.meshgrid(grid.xs, grid.ys), grid.heights]).ravel()
    np.testing.assert_allclose(np.array(printed.split(), float), expected, atol=report.step * 0.51)


def bullet_heights(path, x, y):
    pybullet, engine = pytest.importorskip("pybullet"), sidecar(path)["engine"]
    pybullet.connect(pybullet.DIRECT)
    try:
        position = engine.pop("position")
        shape = pybullet.createCollisionShape(
            pybullet.GEOM_HEIGHTFIELD, heightfieldData=np.load(path).ravel().tolist(), **engine
        )
        pybullet.createMultiBody(0, shape, basePosition=position)
        starts, ends = (np.column_stack([x, y, 0 * x + z]).tolist() for z in (30, -30))
        hits = pybullet.rayTestBatch(starts, ends)
    finally:
        pybullet.disconnect()
    return np.array([hit[3][2] if hit[0] >= 0 else np.nan for hit in hits])


def mujoco_heights(path, x, y):
    mujoco, engine = pytest.importorskip("mujoco"), sidecar(path)["engine"]
    size, pos = (" ".join(map(str, engine[name])) for name in ("size", "pos"))
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><asset><hfield name="ground" file="{path}" size="{size}"/></asset>'
        f'<worldbody><geom type="hfield" hfield="ground" pos="{pos}"/></worldbody></mujoco>'
    )
    state, down, geom = mujoco.MjData(model), np.array([0, 0, -1.0]), np.zeros(1, np.int32)
    mujoco.mj_forward(model, state)
    starts = np.column_stack([x, y, 0 * x + 30])
    return 30 - np.array([mujoco.mj_ray(model, state, s, down, None, 1, -1, geom) for s in starts])


@pytest.mark.parametrize(
    "options",
    [{}, {"resolution": (10, 16)}, {"tiles": 2}, {"height_range": (-20, 5)}, {"unit_scale": 0.5}],
    ids=str,
)
@pytest.mark.parametrize(
    ("preset", "suffix", "cast"),
    [("bullet", ".npy", bullet_heights), ("mujoco", ".bin", mujoco_heights)],
)
def test_rays_in_the_engine_hit_the_predicted_ground(tmp_path, preset, suffix, cast, options):
    report = export(rough_grid(), tmp_path / f"a{suffix}", preset=preset, **options)
    unit = options.get("unit_scale", 1)
    for path, _ in report.tables:
        table = read_table(path)
        x, y = mid_cell_points(table)
        found = cast(path, unit * x, unit * y) / unit
        # The samples are float32, and the engines' own arithmetic is no finer.
        np.testing.assert_allclose(found, table.height(x, y), rtol=0, atol=4 * report.step)
        assert abs(found - rough_grid().height(x, y)).max() <= report.match.worst + 4 * report.step
        other = "sw-ne" if table.diagonal == "nw-se" else "nw-se"
        assert abs(found - read_table(path, diagonal=other).height(x, y)).max() > 0.1


@pytest.mark.parametrize(
    ("preset", "suffix", "cast"),
    [("bullet", ".npy", bullet_heights), ("mujoco", ".bin", mujoco_heights)],
)
def test_flat_ground_and_filled_holes_in_the_engine(tmp_path, preset, suffix, cast):
    grid = Grid([[2.5, 2.5, np.nan], [2.5, 2.5, 2.5], [2.5, 2.5, 2.5]])
    path = export(grid, tmp_path / f"a{suffix}", preset=preset).path
    np.testing.assert_allclose(cast(path, *mid_cell_points(grid)), 2.5, atol=1e-6)
