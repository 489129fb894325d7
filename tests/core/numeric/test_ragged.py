"""Groups of unequal length, by both of the routes that number their members."""

import numpy as np
import pytest

from terrain_snap.core.numeric.ragged import expand


@pytest.mark.parametrize("groups", [0, 10, 3000])
@pytest.mark.parametrize("longest", [0, 3, 40])
def test_expand_agrees_with_a_loop(groups, longest):
    random = np.random.default_rng(groups + longest)
    counts = random.integers(0, longest + 1, groups, dtype=np.int32)
    counts[:2] = counts[-2:] = 0
    first = random.integers(-100, 100, groups)
    expected = [(group, first[group] + k) for group in range(groups) for k in range(counts[group])]
    assert list(zip(*expand(first, counts), strict=True)) == expected
