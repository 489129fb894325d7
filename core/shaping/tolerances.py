"""The thresholds of drape and grade. All lengths in this package are in metres."""

import math

# Points closer than this are one point. It is a few float32 steps on a level a kilometre wide.
WELD = 1e-4
# The edges of tiles, each placed by a float32 matrix of its own, can be this far apart.
SEAM = 1e-3
# Ground that departs less from a plane is not cut along: a quarter of what a drape may be off.
FLAT = 5e-4
# How far a draped underside may be from its offset.
DRAPE_ERROR = 2e-3
# At a step in the ground, a draped face rises within this distance.
RISER = 2e-3
# How far graded ground may come through a road or a floor.
PIERCING = 1e-3
# A wider gap under a road or a floor shows, so the report mentions it.
VISIBLE_GAP = 0.05

# Heights that differ by more than this are different layers.
HEADROOM = 0.25
# Between two layers, a thing is buried in the upper by at most this share of its way to the lower.
BURIED_SHARE = 1 / 3

# A steeper face is a side of a thing, and no part of its underside.
STEEPEST_UNDERSIDE = math.tan(math.radians(40))

# A thin thing that is longer than this is more likely a road or a wall than a rigid prop.
LONG = 10.0
