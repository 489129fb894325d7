"""From files to one grid of heights."""
