"""Tests in a real Blender window, and the means to drive it."""
