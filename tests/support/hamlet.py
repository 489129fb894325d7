"""A hillside hamlet as it is first blocked out: everything at any height."""

import numpy as np

from .roads import curve, house, paved, strip
from .scenes import grid_object


def hillside(x, y):
    return 0.16 * y + 2.2 * np.sin(x / 17 + 1) * np.cos(y / 21) + 0.35 * np.sin(x / 4.3 + y / 5.1)


def hamlet():
    """The terrain; a main road and two side roads; four houses; and a stream."""
    terrain = grid_object(height=hillside, size=(140, 120), samples=(141, 121))
    main = curve([(-68, -14, 30), (-25, -2, 30), (20, -8, 30), (68, 6, 30)], "Main")
    upper = curve([(-25, -2, 30), (-21, 16, 30), (-6, 31, 30)], "Upper")
    lower = strip([(20 + 0.012 * s**2, -8 - s, 30) for s in range(0, 31, 2)], 3, "Lower")
    roads = [paved(main, 5.5, thickness=0), paved(upper, 3.5, thickness=0), lower]
    houses = [
        house((-3.4, 33.2, 30), "Top", (7, 8), 0.7),
        house((32.5, -40.4, 30), "Bottom", (8, 6), 0.6),
        house((-42, 6, 30), "West", (9, 6), 0.25),
        house((2, 5, 30), "Middle", (10, 7), -0.2),
    ]
    stream = strip([(50 + 4 * np.sin(y / 11), y, 30) for y in range(-58, 59, 2)], 2.5, "Stream")
    return terrain, roads, houses, stream
