"""Terrain that answers heights and rays."""
