"""Height tables: from a surface to files that an engine reads, and back."""
