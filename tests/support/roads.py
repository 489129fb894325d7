"""Roads, paths and houses, and an exact measure that shares no code with drape and grade."""

import bpy
import numpy as np

from .scenes import box, grid_object, link, mesh_data, world_triangles


def kootenai(data):
    """A real river bank, at 1 m, round the origin."""
    heights = np.loadtxt(data / "terrain" / "kootenai.asc", skiprows=6)[::-1] - 540
    return grid_object("Kootenai", heights, (49, 36), (50, 37))


def mountain(data, size=128):
    """A real game heightmap, 1 m a sample, with 25 m of relief."""
    samples = np.fromfile(data / "terrain" / "gameplay_256.r16", "<u2").reshape(256, 256)
    part = samples[60 : 61 + size, 60 : 61 + size].astype(float)
    heights = (part - part.mean()) / np.ptp(part) * 25
    return grid_object("Mountain", heights, (size, size), (size + 1, size + 1))


def winding(length=30, count=16, sway=4, climb=0.0, z=0.0):
    x = np.linspace(-length / 2, length / 2, count)
    return np.column_stack([x + 0.13, sway * np.sin(x / 6) + 0.21, z + climb * x])


def strip(line, width=3, name="Path", banking=0.0):
    """A sheet of quads along points (n, 3), with UVs that are its x and y."""
    line = np.asarray(line, float)
    forward = np.gradient(line[:, :2], axis=0)
    forward /= np.linalg.norm(forward, axis=1, keepdims=True)
    half = width / 2 * np.column_stack([-forward[:, 1], forward[:, 0], np.full(len(line), banking)])
    vertices = np.stack([line - half, line + half], 1).reshape(-1, 3)
    mesh = mesh_data(name, vertices, 2 * np.arange(len(line) - 1)[:, None] + (0, 2, 3, 1))
    uvs = vertices[[loop.vertex_index for loop in mesh.loops], :2]
    mesh.uv_layers.new(name="Map").data.foreach_set("uv", uvs.ravel())
    return link(name, mesh)


def curve(points, name="Road", kind="BEZIER", tilt=0.0):
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions, data.twist_mode = "3D", "Z_UP"
    spline = data.splines.new(kind)
    controls = spline.bezier_points if kind == "BEZIER" else spline.points
    controls.add(len(points) - 1)
    for control, point in zip(controls, points, strict=True):
        control.co, control.tilt = (point if kind == "BEZIER" else (*point, 1)), tilt
        if kind == "BEZIER":
            control.handle_left_type = control.handle_right_type = "AUTO"
    return link(name, data)


def paved(road, width=3, thickness=0.2):
    """Gives a curve a slab's cross-section, with its underside on the curve."""
    corners = [(-1, 0), (1, 0), (1, 1), (-1, 1)] if thickness else [(-1, 0), (1, 0)]
    section = curve([(x * width / 2, y * thickness, 0) for x, y in corners], "Section", "POLY")
    section.data.splines[0].use_cyclic_u = bool(thickness)
    road.data.bevel_mode, road.data.bevel_object = "OBJECT", section
    return road


def house(location, name="House", size=(6, 4), heading=0.4):
    x, y = size[0] / 2, size[1] / 2
    obj = box(name, location, low=(-x, -y, 0), high=(x, y, 3))
    obj.rotation_euler.z = heading
    return obj


def shown_vertices(obj):
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh = shown.to_mesh()
    points = np.empty(len(mesh.vertices) * 3, np.float32)
    mesh.vertices.foreach_get("co", points)
    shown.to_mesh_clear()
    matrix = np.array(shown.matrix_world, float)
    return points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def doubled_areas(triangles):
    return cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def facing(obj, sign):
    """The triangles that look up (1) or down (-1) at a gentle slope."""
    triangles = world_triangles(obj)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return triangles[sign * normals[:, 2] > 0.3 * np.linalg.norm(normals, axis=1) + 1e-7]


def _heights_on(triangles, points):
    """Of triangles (n, 3, 3) at points (n, k, 2); NaN outside."""
    spokes = triangles[:, None, :, :2] - points[:, :, None]
    weights = cross(np.roll(spokes, -1, 2), np.roll(spokes, -2, 2))
    weights /= doubled_areas(triangles)[:, None, None]
    heights = (weights * triangles[:, None, :, 2]).sum(2)
    # Parallel edges cross so far away that rounding leaves no weights at all.
    is_inside = (weights >= -1e-9).all(2) & (abs(weights.sum(2) - 1) < 1e-6)
    return np.where(is_inside, heights, np.nan)


def _touching_pairs(upper, ground):
    """Batches of the pairs whose boxes meet. Halving only spares it pairs that cannot matter."""
    west, east = upper[:, :, :2].min(1), upper[:, :, :2].max(1)
    low, high = ground[:, :, :2].min(1), ground[:, :, :2].max(1)
    pending = [(np.arange(len(upper)), np.arange(len(ground)))]
    while pending:
        ours, theirs = pending.pop()
        is_near = (low[theirs] <= east[ours].max(0)) & (high[theirs] >= west[ours].min(0))
        theirs = theirs[is_near[:, 0] & is_near[:, 1]]
        if len(ours) > 1 and len(ours) * len(theirs) > 50_000:
            order = ours[np.argsort(west[ours, np.ptp(west[ours], axis=0).argmax()])]
            pending += [(half, theirs) for half in np.array_split(order, 2)]
            continue
        meet = (low[theirs] <= east[ours, None]) & (high[theirs] >= west[ours, None])
        first, second = np.nonzero(meet[..., 0] & meet[..., 1])
        yield upper[ours[first]], ground[theirs[second]]


def gaps(upper, ground):
    """The least and the greatest height of triangles (n, 3, 3) over others: every pair is tried."""
    upper, ground = (each[abs(doubled_areas(each)) > 1e-6] for each in (upper, ground))
    found = []
    for a, b in _touching_pairs(upper, ground):
        start, step = a[:, :, None, :2], (np.roll(a, -1, 1) - a)[:, :, None, :2]
        other, across = b[:, None, :, :2], (np.roll(b, -1, 1) - b)[:, None, :, :2]
        with np.errstate(all="ignore"):
            share = cross(other - start, across) / cross(step, across)
            crossings = (start + share[..., None] * step).reshape(-1, 9, 2)
            points = np.concatenate([a[:, :, :2], b[:, :, :2], crossings], 1)
            heights = _heights_on(a, points) - _heights_on(b, points)
        found += [pick.reduce(heights, None, initial=np.nan) for pick in (np.fmin, np.fmax)]
    return np.nanmin(found), np.nanmax(found)


def slopes(triangles):
    """In degrees."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return np.degrees(np.arctan2(np.hypot(normals[:, 0], normals[:, 1]), abs(normals[:, 2])))
