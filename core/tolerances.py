"""The thresholds by which the solver tells parts of props, floors, walls and joints.

Lengths are in metres; `Site.metre` turns them into Blender units. Numbers that only steer a search,
or guard against rounding, are beside their code.
"""

import math

# Which parts of a prop meet the ground.

# The base, under which Sink leaves no gap, is within this share of its height and this distance.
BASE_SHARE = 0.1
BASE_HEIGHT = 0.35
# Its faces look down at least this squarely, or are nearly level and only reach into that band.
STEEPEST_UNDERSIDE = 0.5  # cosine of 60 degrees
NEARLY_LEVEL = 0.996  # cosine of 5 degrees
# The very bottom of a base will do, if that spans this much of it: a plinth, but not a doorstep.
BASE_SPAN = 0.6
BOTTOM_SHARE = 0.03  # of the shape's height or width, whichever is less: the depth of that bottom
FLUSH_SHARE = 1e-3  # of the base's height: this near the lowest point is as low
# The foot, which alone can carry it, is at least this share of its height or this high: so a car's
# floor counts with its wheels. From there it goes up to where the shape flares, as at a crown.
FOOT_SHARE = 0.25
FOOT_HEIGHT = 0.5
FLARE_SHARE = 0.25  # of its width: sticking out by more than this, beyond its own taper, is a flare
# The footing is the rectangle around this lowest share: a trunk, but most of a rock.
FOOTING_SHARE = 0.1
NARROWEST_FOOTING = (
    0.05  # of the shape's width: a spike has none down there, and a plane needs some
)
ASKEW_SHARE = 0.7  # the rectangle leaves the shape's own axes if that shrinks it to this
# With no ground under its footing, a prop tries this many times that: rocks overhang their soles.
OVERHANG = 2
# The bulk is this share of the footing's length and width. Ground outside it is only at the rim.
BULK_SHARE = 0.48
# Ledges under both ends of the footing, this far out, carry a prop as a bridge is carried.
END_SHARE = 0.95

# Which ground is a floor.

# A prop may be sunk this far, or this share of its height, and still belong on that floor.
SUNK_DEPTH = 0.5
SUNK_SHARE = 0.6
LEG_REACHES = (
    2  # at rest, its legs may go this many times as far down, past the floor under its middle
)
# If it has gone right through, that floor must be this many times nearer than the one below.
THROUGH_HANDICAP = 2
# A top that cuts through this lowest share of a prop covers the floor under it, as a road does.
COVER_SHARE = 0.5
LEAST_COVER = 0.15
MOST_COVER = 0.5
MARKER_HEIGHT = 0.5  # what a prop that is seated by its origin is taken to be
# A wall rises by this gradient, 60 degrees, plus this many times that of the floor beside it. So a
# mountainside is ground to what stands on it, and a wall to what stands at its foot.
WALL_GRADIENT = math.tan(math.radians(60))
WALL_OVER_FLOOR = 2
# Nothing is stacked on a side of another prop that is steeper than 45 degrees, such as a twig's.
SUPPORT_GRADIENT = 1.0
# A prop that is this many times wider than its footing, as a tree is, stands on another prop only
# where that is under this share of its whole bulk.
TOP_HEAVY = 2
PLATFORM_SHARE = 0.3
TWIG_WIDTH = 0.1  # a steep spike that is thinner carries nothing
# The share of the bulk that a ledge must be under to carry a prop. A step that the prop has to
# climb needs more.
LEDGE_SHARE = 0.15
STEP_SHARE = 0.38
WALLED_IN_SHARE = 0.7  # and it takes this much in a wall to send a prop to the top of that
BROAD_SHARE = 0.4  # of the footing: another prop that is on less of it is only a neighbour
# A closed shape that is this many times thicker than a prop may be sunk, so 2 m at the least, is a
# room, a fog volume or a sky dome. Only in a terrain that was named is it a rock.
ROOM_REACHES = 4

# Walls to put things on. They are steeper than `SUPPORT_GRADIENT`.

WALL_REACH = 10.0  # one that is further away is not looked for, unless `max_move` is more
# A prop whose middle is behind a face is sunk in that wall if this share of it is out in front, or
# the wall is no thicker than this. Otherwise it is in a room whose normals point outward.
POKING_SHARE = 0.1
THICKEST_WALL = 2.0
BROAD_BACK_SHARE = 0.5  # of its width: a thinner prop has a broad side for its back
AT_BACK_SHARE = 0.1  # of its depth: an origin this near to one side marks the back
ROUGH_WALL_TURN = math.radians(3)  # a prop that is this nearly flat on rough rock is not turned

# Fences. A piece is this many times as long as it is thick; one that Auto joins by itself, more.

PIECE_SLENDERNESS = 1.5
FENCE_SLENDERNESS = 3.5
JOINT_SHARE = 0.1  # of a piece's length, or else its thickness: ends this near in plan meet
SHARPEST_CORNER = math.radians(30)  # pieces at less of an angle lie side by side
# Ends that would stand further apart in height, or by this share of a piece, are on two terraces.
JOINT_STEP = 1.0
JOINT_STEP_SHARE = 0.5
LOOSE_RUN_SHARE = 1 / 3  # of its pieces: with so many astray, Auto seats a whole run anew
STEEPEST_PIECE = math.radians(44)  # past 45 degrees, its end would be taken for its bottom

# Which triangles are one piece of ground.

SEAM_WIDTH = 0.001  # a neighbour is looked for this far beyond an edge
SEAM_HEIGHT = 0.005  # and is at the same height if within this
SAME_GRADIENT = 0.05  # pieces that differ by less are parts of one slope
# Sink and Align follow the ground down a step that is small beside the prop: this share of its
# length, up to this height. So a house closes the gap beside a road, and a crate stays on a stair.
SMALL_STEP_SHARE = 0.02
SMALL_STEP = 0.25

# When a prop has arrived.

TOUCHING = 0.002
# Blender stores transforms in float32. Smaller changes are rounding, and are not made: that is why
# a second snap changes nothing.
LEAST_SHIFT = 4e-5
LEAST_INEXACT_SHIFT = 5e-4  # where the place went through several matrices
LEAST_TURNED_SHIFT = 2e-3  # against a cliff, the rounding of a turn is magnified in the height
LEAST_TURN = 1e-4  # radians
MOST_ROUNDING = 3e-3  # far from the origin, rounding must not hide real gaps
ARRIVED = 1e-3  # a written prop is this near to where it was sent
DEFAULT_TOLERANCE = 0.05  # of Check in the panel, and of the measure that Snap holds itself to

# What is worth telling.

FAR_MOVE = 1.0
OTHER_FLOOR = 0.5  # floors that are closer are a kerb or a stair, and no change of floor

# What kind of thing a shape is.

UPRIGHT = math.cos(math.radians(10))  # an axis this near to vertical stands upright
LEANING = math.cos(math.radians(30))  # and a tree or a house still does at this
LARGE_HEIGHT = 2.0
LARGE_WIDTH = 2.5  # both ways
SLENDER = 1.6  # times as tall as it is thick
BULKY_SIDE = 0.3  # all its sides are this long, or
BULKY_SHARE = 0.4  # this share of the longest
FLAT_SHARE = 0.005  # of its width: a decal or a sheet of water is no thicker
LEAF_SHARE = 0.14  # and a thing that floats on water is no thicker than this
CROWN_HEIGHT = 1.5  # a top-heavy thing that is taller, and has no level top, has a crown
TUFT_SIZE = 2.0  # a smaller thing with next to no volume and no level top is a tuft
TUFT_VOLUME = 0.03  # of its box
LEVEL_TOP_SHARE = 0.15  # of its outline from above

# What holds a thing.

CLIPPING = 0.015  # props that stack may go this far into each other
CONTACT = 0.003  # nearer than this, two things touch
FASTENING = 0.15  # pictures hang up to this far off their walls
FASTENER_SIZE = 1.3  # a wall belongs to something this many times larger
WALL_UPWARD = 0.35  # the most that a wall's unit normal points up or down
CEILING_UPWARD = -0.7
FLOOR_CLOSE = 0.8  # a bulky thing that is no higher over a floor was meant to stand on it
SHELF_CLOSE = 0.35  # and so was any thing this low over a floor, beside a mere prop
SET_IN_SHARE = 0.3  # of its height: what is cut this high up is set into something
BURIED_SHARE = 0.9  # of its height
BURIED_ORIGIN = 0.4  # an origin in its lower part is this far under the ground, and
BURIED_ORIGIN_SHARE = 0.2  # this share of its height
GROUND_LINE_SHARE = 0.2  # of its height: an origin that is no higher is the artist's ground line
WATER_DEPTH = 0.3
LANDSCAPE_WIDTH = 10.0  # the least of a lake's bed or a sky
VAST_WIDTH = 25.0  # with no terrain, a low thing so wide that others are over it is ground
SLAB_THICKNESS = 1.0  # a level floor that is thinner was built
ROOM_SIZES = 2  # a solid this many times larger than a prop, and than a metre, is a room

# Settling.

FRICTION = 1.0  # so a crate stays on slopes of up to 45 degrees
CLEARANCE = 5e-4  # between a settled prop and what it rests on
LEASH = 1.0  # on open ground a prop drifts no further sideways than this, or its own size
TOPPLED = math.cos(math.radians(50))
