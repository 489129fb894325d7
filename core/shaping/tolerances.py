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

# A road with no thickness lies this far above its bed, so that the two do not flicker.
ROAD_LIFT = 0.01
# For the same reason, the smaller of two roads that meet lies this much lower.
STAGGER = 0.005
# A road ends on whatever lies this near in front of its end.
END_REACH = 1.0
# Roads meet if they are this near in height.
JUNCTION_STEP = 0.02
# A road that keeps its height and is this far above the ground is a bridge, for others to go under.
BRIDGE_HEIGHT = 3.0
# Only this last stretch of a road rises or falls to suit the building that it ends at.
APPROACH = 15.0
# A thing whose underside is on average this near to the ground was put at that height on purpose.
NEAR_THE_GROUND = 1.0
