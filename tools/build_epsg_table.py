"""Write core/tables/geo/epsg.tsv.xz from the EPSG dataset that comes with pyproj.

uv run --group readers tools/build_epsg_table.py
"""

import lzma
from collections.abc import Iterator
from pathlib import Path

from pyproj import CRS, database
from pyproj.enums import PJType
from pyproj.exceptions import CRSError

TABLE = Path(__file__).resolve().parents[1] / "core" / "tables" / "geo" / "epsg.tsv.xz"
KINDS = [PJType.PROJECTED_CRS, PJType.GEOGRAPHIC_2D_CRS, PJType.VERTICAL_CRS]


def rows() -> Iterator[tuple[object, ...]]:
    yield "dataset", database.get_database_metadata("EPSG.VERSION")
    units = database.get_units_map("EPSG", "linear", allow_deprecated=True)
    for unit in sorted(units.values(), key=lambda unit: int(unit.code)):
        yield "unit", unit.code, unit.conv_factor, unit.name, unit.proj_short_name or unit.name
    systems = database.query_crs_info("EPSG", KINDS, allow_deprecated=True)
    for code in sorted({int(each.code) for each in systems}):
        system = CRS.from_epsg(code)
        try:
            yield "system", code, system.to_wkt("WKT1_ESRI")  # the dialect of a .prj
        except CRSError:  # ArcGIS lacks its projection
            yield "system", code, system.to_wkt("WKT2_2019")


if __name__ == "__main__":
    text = "".join("\t".join(map(str, row)) + "\n" for row in rows())
    TABLE.write_bytes(lzma.compress(text.encode(), preset=6 | lzma.PRESET_EXTREME))
