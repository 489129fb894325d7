"""Draping things over the ground, and grading the ground to them."""
