"""Array helpers that know nothing of terrain."""
