"""From Blender's data to arrays."""
