"""Grading a terrain: whose beds it has, where they lie, and writing them to its tiles."""
