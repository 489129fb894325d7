"""Between Blender data and arrays. Nothing here looks at the selection or needs a viewport."""
