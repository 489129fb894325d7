"""The processes that open Blender files, and what they do there."""
