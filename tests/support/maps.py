"""Files as a GIS writes them."""

import numpy as np


def write_esri(path, rows, origin, cell, wkt=None):
    """`rows` run from the north, and `origin` is the south-west sample."""
    lines = [f"ncols {rows.shape[1]}", f"nrows {len(rows)}", f"cellsize {cell}"]
    lines += [f"xllcenter {origin[0]}", f"yllcenter {origin[1]}"]
    np.savetxt(path, rows, header="\n".join(lines), comments="")
    if wkt:
        path.with_suffix(".prj").write_text(wkt)
    return path
