"""Units and stretch from codes and from text, against PROJ."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from terrain_snap.core.tables.geo import epsg
from terrain_snap.core.tables.geo.coordinates import CoordinateSystem

PROJECTED_CODE = 3072
STRETCHED = [3857, 3785, 3395, 3832, 3994, 4087, 32662, 6933, 3413, 3031, 3995, 5041, 32661]


@pytest.mark.parametrize("code", [*STRETCHED, 2227, 2314, 3078, 27700, 24370, 2056, 32733])
def test_a_step_on_the_map_has_the_length_that_proj_gives(code):
    pyproj = pytest.importorskip("pyproj")
    crs = pyproj.CRS(code)
    west, south, east, north = crs.area_of_use.bounds
    to_map = pyproj.Transformer.from_crs(crs.geodetic_crs, crs, always_xy=True)
    system = CoordinateSystem({1024: 1, PROJECTED_CODE: code})
    for share in (0.1, 0.5, 0.8):
        place = (west + (east - west) % 360 / 2, south + share * (north - south))
        x, y = to_map.transform(*place)
        ends = (to_map.transform(*end, direction="INVERSE") for end in ((x + 10, y), (x, y + 10)))
        expected = [crs.get_geod().inv(*place, *end)[2] / 10 for end in ends]
        assert system.ground_scale(x, y) == pytest.approx(expected, rel=0.003)


@pytest.mark.parametrize(
    ("name", "metres"), [("ft", 0.3048), ("Meters", 1), ("US survey feet", 1200 / 3937)]
)
def test_units_by_name(name, metres):
    assert epsg.unit_named(name).metres == pytest.approx(metres, rel=1e-9)


@given(st.sampled_from([3857, 3395, 3413, 6933, 4087, 2227]), st.data())
def test_a_damaged_prj_still_gives_a_size(code, data):
    text = epsg.system_wkt(code)
    cut = data.draw(st.integers(0, len(text)))
    junk = data.draw(st.text('[]",-0.9e', max_size=6))
    system = CoordinateSystem(wkt=text[:cut] + junk + text[cut + data.draw(st.integers(0, 9)) :])
    assert min(system.ground_scale(10, 20)) > 0
    assert not system.differs_from(system)
