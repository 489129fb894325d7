"""Terrain as a surface, with its paint and its scatter."""
