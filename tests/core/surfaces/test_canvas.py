"""Spans that lie side by side are drawn one way, and those that overlap another."""

import numpy as np
import pytest

from terrain_snap.core.surfaces.canvas import Canvas, Spans

ROWS, COLUMNS = 3, 8


def side_by_side(random):
    """(row, first, stop) of spans that cover most of each row."""
    cuts = [np.unique(random.integers(0, COLUMNS + 1, 5)) for _ in range(ROWS)]
    spans = [(row, *own[k : k + 2]) for row, own in enumerate(cuts) for k in range(len(own) - 1)]
    return [span for span in spans if random.random() < 0.8]


def anywhere(random, count):
    firsts = random.integers(0, COLUMNS, count)
    stops = random.integers(firsts + 1, COLUMNS + 1)
    return list(zip(random.integers(0, ROWS, count), firsts, stops, strict=True))


@pytest.mark.parametrize("extra", [0, 1, 2, 30])
def test_each_sample_has_its_highest_plane(extra):
    random = np.random.default_rng(extra)
    for _ in range(300):
        spans = random.permutation(side_by_side(random) + anywhere(random, extra))
        samples, expected = np.empty((ROWS, COLUMNS)), np.full((ROWS, COLUMNS), -np.inf)
        canvas = Canvas(samples)
        for batch in np.array_split(spans.reshape(-1, 3).astype(np.int32), 3):
            planes = random.normal(size=(3, len(batch)))
            start, stop = batch[:, 0] * COLUMNS + batch[:, 1:].T
            canvas.draw(Spans(planes, np.arange(len(batch)), start, stop))
            for (row, first, end), (height, east, north) in zip(batch, planes.T, strict=True):
                z = height + east * np.arange(first, end) + north * row
                expected[row, first:end] = np.maximum(expected[row, first:end], z)
        canvas.finish()
        np.testing.assert_allclose(samples, expected, rtol=0, atol=1e-12)
