"""Answers from testing every triangle in float64, with none of the product's code."""

import numpy as np


def layer_heights(corners, x, y, slack=1e-12):
    """Every height of triangles (n, 3, 3) over one point, lowest first."""
    p0, first, second = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    dx, dy = x - p0[:, 0], y - p0[:, 1]
    with np.errstate(all="ignore"):
        det = first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
        u = (dx * second[:, 1] - dy * second[:, 0]) / det
        v = (first[:, 0] * dy - first[:, 1] * dx) / det
        inside = (u >= -slack) & (v >= -slack) & (u + v <= 1 + slack)
        return np.sort((p0[:, 2] + u * first[:, 2] + v * second[:, 2])[inside])


def heights(corners, xs, ys, pick=np.max, slack=1e-12):
    """The top height at each point. Strips of x only spare it triangles that cannot matter."""
    xs, ys = np.ravel(xs), np.ravel(ys)
    low, high = corners.min(1) - 1e-6, corners.max(1) + 1e-6
    result = np.full(len(xs), np.nan)
    for strip in np.array_split(np.argsort(xs), 1 + len(xs) // 50):
        near = np.flatnonzero((high[:, 0] >= xs[strip].min()) & (low[:, 0] <= xs[strip].max()))
        south, north = low[near, 1], high[near, 1]
        for k in strip:
            found = layer_heights(
                corners[near[(south <= ys[k]) & (north >= ys[k])]], xs[k], ys[k], slack
            )
            result[k] = pick(found) if len(found) else np.nan
    return result


def ray_distances(corners, origins, directions, slack=1e-12):
    p0, first, second = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    result = []
    for origin, direction in zip(origins, directions, strict=True):
        across, offset = np.cross(direction, second), origin - p0
        turned = np.cross(offset, first)
        with np.errstate(all="ignore"):
            det = (first * across).sum(1)
            u, v = (offset * across).sum(1) / det, turned @ direction / det
            dist = (second * turned).sum(1) / det
            hit = (u >= -slack) & (v >= -slack) & (u + v <= 1 + slack) & (dist >= 0)
        result.append(dist[hit].min() if hit.any() else np.nan)
    return np.array(result)


def grid_triangles(xs, ys, z, nw_se=False):
    """Vertices and triangles of a lattice, without the triangles that touch a NaN."""
    x, y = np.meshgrid(xs, ys)
    vertices = np.stack([x, y, z], -1).reshape(-1, 3)
    index = np.arange(z.size).reshape(z.shape)
    sw, se, nw, ne = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    triangles = np.where(
        np.broadcast_to(nw_se, sw.shape)[..., None],
        np.stack([sw, se, nw, se, ne, nw], -1),
        np.stack([sw, se, ne, sw, ne, nw], -1),
    ).reshape(-1, 3)
    return np.nan_to_num(vertices), triangles[~np.isnan(vertices[triangles]).any((1, 2))]
