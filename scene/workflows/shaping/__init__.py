"""Drape, grade and restore."""
