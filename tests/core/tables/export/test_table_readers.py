"""Exports as other programs read them: GDAL, OpenEXR, pillow and gcc."""

import shutil
import subprocess

import numpy as np
import pytest

from support.tables import export, exr_channels, picture, rough_grid, sidecar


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
