"""A prop's geometry, and the parts of it that meet the ground."""
