"""From arrays back into Blender's data, so that it can be undone exactly."""
